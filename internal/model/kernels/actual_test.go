package kernels

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/gogears/gogears/gears"
)

// data are the data gears of a run.
type data struct {
	arrays [arrays]*gears.Array[uint32]
	bytes  *gears.Array[uint8]
	sum    *gears.Value[uint32]
}

func (p program) spawn(o gears.Owner, d *data, c call, after ...gears.Task) {
	a, b, out := d.arrays[c.A], d.arrays[c.B], d.arrays[c.Out]
	var g gears.Gear
	switch c.Kernel {
	case "reverse":
		gears.Go(o, gears.Func(c.Kernel, func(body *gears.Context) error { slices.Reverse(out.Write(body)); return nil }, out.InOut()))
		return
	case "nested":
		gears.Go(o, gears.Func(c.Kernel, func(body *gears.Context) error {
			body.Go(scaleGear(c.K, out).Iterate(p.len()).On(c.Pin))
			body.Go(scaleGear(c.K+1, out).Iterate(p.len()).On(c.Pin))
			return nil
		}, out.InOut()))
		return
	case "temporary":
		zeros := gears.NewArray[uint32](o, p.len())
		gears.Go(o, scaleGear(c.K, zeros).Iterate(p.len()).On(c.Pin))
		gears.Go(o, addGear(zeros, out, out).Iterate(p.len()).On(c.Pin))
		o.Release(zeros)
		return
	case "scale":
		g = scaleGear(c.K, out)
	case "fill":
		g = fillGear(c.K, out)
	case "add":
		g = addGear(a, b, out)
	case "keepOdd":
		g = keepOddGear(a, out)
	case "rotate":
		g = rotateGear(a, out)
	case "trip":
		g = tripGear(p.tripAt(c), a, out)
	case "divide":
		g = divideGear(c.K, a, out)
	case "narrow":
		g = narrowGear(a, d.bytes)
	case "widen":
		g = widenGear(d.bytes, out)
	case "tally":
		g = tallyGear(a, d.sum)
	case "bias":
		g = biasGear(d.sum, out)
	case "blend":
		g = blendGear(a, out)
	case "blur":
		g = blurGear(a, out)
	}
	extent := p.extent(c)
	if g = g.Iterate(extent.X, extent.Y).On(c.Pin); after != nil {
		g = g.After(after...)
	}
	gears.Go(o, g)
}

// parameters are what a recorded stretch is given.
type parameters struct {
	data
	binding
}

// A trial runs a program on a runtime, and on the model beside it.
type trial struct {
	program
	data
	ctx        context.Context
	rt         *gears.Runtime
	model      *sequential
	recordings []*gears.Recording[parameters]
}

// check returns the first way in which a run differs from the model.
func (p program) check(rt *gears.Runtime, model *sequential) error {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	defer cancel()
	t := &trial{program: p, ctx: ctx, rt: rt, model: model}
	t.bytes, t.sum = gears.NewArray[uint8](rt, p.len()), gears.NewValue(rt, uint32(0))
	for i := range t.arrays {
		t.arrays[i] = gears.NewArray[uint32](rt, p.Width, p.Height)
		if i%2 == 0 {
			t.arrays[i] = gears.FromSlice(rt, pattern(p.len(), i), p.Width, p.Height)
		}
	}
	for _, calls := range p.Stretches {
		t.recordings = append(t.recordings, gears.Record(func(o gears.Owner, with parameters) {
			for _, c := range calls {
				p.spawn(o, &with.data, c.bound(with.binding))
			}
		}))
	}
	before := rt.Stats()
	steps := slices.Clone(p.Steps)
	for slot := range slots {
		steps = append(steps, step{Action: read, Slot: slot})
	}
	for i, s := range append(steps, step{Action: wait}) {
		if err := t.step(s); err != nil {
			return fmt.Errorf("step %d, %v: %w", i, s, err)
		}
	}
	for _, d := range []gears.Data{t.arrays[0], t.arrays[1], t.arrays[2], t.arrays[3], t.bytes, t.sum} {
		d.Release()
	}
	after := rt.Stats()
	if failed, skipped := after.Failed-before.Failed, after.Skipped-before.Skipped; failed != model.failed || skipped != model.skipped {
		return fmt.Errorf("%d gears failed and %d were skipped, want %d and %d", failed, skipped, model.failed, model.skipped)
	}
	return nil
}

func (t *trial) step(s step) error {
	m := t.model
	switch s.Action {
	case spawn, gated:
		var after []gears.Task
		if s.Action == gated {
			open := make(chan struct{})
			defer close(open)
			after = append(after, t.rt.Go(gears.Func("gate", func(*gears.Context) error { <-open; return nil })))
		}
		for _, c := range s.Calls {
			t.spawn(t.rt, &t.data, c, after...)
			after = nil
		}
		for _, c := range s.Calls {
			m.call(c)
		}
	case replay:
		for _, b := range s.Bindings {
			t.recordings[s.Stretch].Replay(t.rt, parameters{t.data, b})
		}
		for _, b := range s.Bindings {
			for _, c := range t.Stretches[s.Stretch] {
				m.call(c.bound(b))
			}
		}
	case read:
		return t.read(s.Slot)
	case write:
		m.arrays[s.Slot], m.blamed[s.Slot] = pattern(t.len(), s.Slot+9), nil
		return t.arrays[s.Slot].CopyFrom(t.ctx, m.arrays[s.Slot], 0)
	case take:
		got, err := t.arrays[s.Slot].Take(t.ctx)
		verdict := compare(got, err, m.arrays[s.Slot], m.blamed[s.Slot])
		if err == nil {
			t.arrays[s.Slot] = gears.FromSlice(t.rt, got, t.Width, t.Height)
		}
		return verdict
	case release:
		t.arrays[s.Slot].Release()
		t.arrays[s.Slot] = gears.NewArray[uint32](t.rt, t.Width, t.Height)
		m.arrays[s.Slot], m.blamed[s.Slot] = make([]uint32, t.len()), nil
	case wait:
		if err := t.rt.Wait(t.ctx); (err != nil) != m.unreported || t.ctx.Err() != nil {
			return fmt.Errorf("the wait returned %v, and the model has failures: %v", err, m.unreported) //nolint:errorlint // it may be nil
		}
		m.unreported = false
	}
	return nil
}

func (t *trial) read(slot int) error {
	m := t.model
	switch slot {
	case bytesSlot:
		got, err := t.bytes.Get(t.ctx)
		return compare(got, err, m.bytes, m.blamed[slot])
	case sumSlot:
		got, err := t.sum.Get(t.ctx)
		return compare([]uint32{got}, err, []uint32{m.sum}, m.blamed[slot])
	}
	got, err := t.arrays[slot].Get(t.ctx)
	return compare(got, err, m.arrays[slot], m.blamed[slot])
}

func compare[T comparable](got []T, err error, want []T, blamed []string) error {
	if blamed != nil {
		if failed, ok := errors.AsType[*gears.Error](err); !ok || !slices.Contains(blamed, failed.Gear) {
			return fmt.Errorf("got the error %v, want one that names one of %v", err, blamed) //nolint:errorlint // it may be nil
		}
		return nil
	}
	if err != nil {
		return err
	}
	for i := range want {
		if got[i] != want[i] {
			return fmt.Errorf("element %d is %v, want %v", i, got[i], want[i])
		}
	}
	return nil
}
