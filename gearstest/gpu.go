package gearstest

import (
	"errors"
	"fmt"
	"reflect"

	meta "github.com/gogears/gogears/context"
	"github.com/gogears/gogears/gearstest/internal/deep"
)

func (e *execution) placeOnGPU() bool {
	switch {
	case e.kernel == nil || e.points == 0 || e.pin == meta.OnCPU:
		return false
	case e.launch == nil:
		return e.gear.body == nil
	case !e.c.CanRunOnCPU():
		return true
	}
	return e.device.Err() == nil && e.ask(place, 2) == 1
}

// What may befall the GPU.
const (
	noRoom = iota + 1
	lostDuring
	lostAfter
	deviceFaults
)

var faultNames = [deviceFaults]string{noRoom: "the GPU has no room for ", lostDuring: "the GPU is lost during ", lostAfter: "the GPU is lost after "}

// runOnGPU reports whether it has ended the gear, which may not have fitted.
func (e *execution) runOnGPU() bool {
	fault := 0
	if e.mayFail() {
		if fault = e.ask(deviceFault, deviceFaults); fault != 0 {
			e.injected, e.remarks = fmt.Sprint(faultNames[fault], e.actor), append(e.remarks, faultNames[fault]+"it")
		}
	}
	e.device.change(func() { e.device.full = fault == noRoom })
	err := e.stage()
	e.device.change(func() { e.device.full = false })
	if errors.Is(err, meta.ErrOutOfMemory) && e.c.CanRunOnCPU() {
		return false
	}
	e.onGPU = true
	e.runner.Started()
	e.runner.Begin(e.c)
	if fault == lostDuring {
		e.device.lose()
	}
	if err == nil {
		err = e.commit()
	}
	if err != nil {
		e.fail(err)
		return true
	}
	if e.runner.End(e.c); fault == lostAfter {
		e.device.lose()
	}
	return true
}

// stage brings the data to the GPU, and sees that it has there what the host has.
func (e *execution) stage() error {
	for _, d := range e.data {
		if !d.Staged(e.device.place) {
			if err := d.Stage(e.device.place); err != nil {
				return err
			}
		}
		if d.Mode&meta.In == 0 {
			continue
		}
		there := reflect.MakeSlice(d.before.Type(), d.before.Len(), d.before.Len())
		if err := e.device.eachRow(e.c, d.Meta, deep.Bytes(there), func(address uint64, row []byte) error { return e.device.Download(row, address) }); err != nil {
			return err
		}
		if diff := deep.Diff(deep.Of(d.before), deep.Of(there), 0); diff != nil {
			e.find(staleCopy, "a data gear is changed behind the runtime's back",
				fmt.Sprintf("%s of %v is %s on the host, but %s on the GPU, where %v is about to read it.", element(d.Meta, diff.Path), d.Meta, diff.A, diff.B, e.gear),
				"Something has kept a slice that it gave to FromSlice or had from Read or Write. Use CopyFrom, or a gear that holds the data gear.")
		}
	}
	return nil
}

// commit leaves on the GPU what the kernel has computed.
func (e *execution) commit() error {
	if e.launch == nil {
		return errNotSimulated
	}
	e.device.change(func() { e.device.launches++ })
	if err := errors.Join(e.device.Err(), e.launch.fault); err != nil {
		return err
	}
	for i, d := range e.data {
		if d.Mode.Writes() {
			d.after = e.launch.outputs[i]
			if err := e.device.eachRow(e.c, d.Meta, deep.Bytes(d.after), e.device.Upload); err != nil {
				return err
			}
			d.Meta.Written(e.device.place)
		}
	}
	e.inspectOutputs()
	return nil
}
