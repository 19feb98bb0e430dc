package gears

import (
	"context"
	"errors"
	"reflect"
	"unsafe"

	meta "github.com/gogears/gogears/context"
)

// Data is what every data gear can do, whatever its type. It is implemented by
// [*Array] and [*Value].
type Data interface {
	In() Arg
	Out() Arg
	InOut() Arg
	Meta() Meta
	Wait(context.Context) error
	Release()
	Prefetch(Device)
	Keep(Device)
	record() *meta.Meta
}

// Meta describes a data gear.
type Meta struct {
	Name  string       // as given to Named
	Type  reflect.Type // []T for an Array[T], T for a Value[T]
	Len   int          // elements; 1 for a Value
	Bytes int          // what a transfer of the whole moves
}

// data is the untyped part of a data gear.
type data struct{ meta meta.Meta }

func (d *data) record() *meta.Meta { return &d.meta }

// Meta describes the data gear.
func (d *data) Meta() Meta {
	m := &d.meta
	return Meta{Name: m.Name(), Type: m.Type(), Len: m.Len(), Bytes: m.Bytes()}
}

// Wait returns when the gears spawned so far have produced the value, or with
// the error that failed it. It moves no data.
func (d *data) Wait(ctx context.Context) error { return d.meta.Wait(ctx) }

// Release ends the data gear, and frees its GPU memory, as soon as the gears
// spawned so far are done with it. It does not wait for that. An array's views end
// with it; on a view, Release does nothing.
func (d *data) Release() { d.meta.Release() }

// store writes a region from outside. If that would mean waiting for a producer
// which the caller may be yet to spawn, it leaves the job to a gear: later
// returns a fill that has a copy of the source.
func (d *data) store(ctx context.Context, out Arg, region meta.Region, fill func(unsafe.Pointer), later func() func(unsafe.Pointer)) error {
	m := &d.meta
	if err := m.Write(ctx, region, fill); !errors.Is(err, meta.ErrParked) {
		return err
	}
	fillLater := later()
	if region.Hi-region.Lo < m.Bytes() {
		out.Mode = meta.InOut
	}
	(*Scope)(m.Scope()).Go(Func("write from outside", func(c *Context) error {
		fillLater(c.call().Write(m))
		return nil
	}, out))
	return nil
}

// A Promise lets any goroutine be the first writer of an empty data gear. While
// it is open, waits for that data go on. Cancelling or closing the data gear's
// scope fails it.
type Promise[V any] struct {
	promise *meta.Promise
	check   func(V) error
	fill    func(host unsafe.Pointer, v V)
}

// Set copies v into the data gear, and lets its readers run. It does not wait for
// any gear. A slice of the wrong length is refused and leaves the promise open.
func (p *Promise[V]) Set(v V) error {
	if p.check != nil {
		if err := p.check(v); err != nil {
			return err
		}
	}
	return p.promise.Set(func(host unsafe.Pointer) { p.fill(host, v) })
}

// Fail fails the data gear with the cause. After Set it does nothing, so it can
// be deferred.
func (p *Promise[V]) Fail(cause error) {
	if cause == nil {
		cause = errors.New("no cause given")
	}
	p.promise.Fail(cause)
}
