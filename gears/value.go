package gears

import (
	"context"
	"reflect"
	"unsafe"

	meta "github.com/gogears/gogears/context"
)

// A Value is a data gear that holds one T. Copies of it are Go assignments: if T
// is a map, slice or pointer, they share what it refers to.
type Value[T any] struct {
	data
	value T
}

// NewValue makes a data gear that holds v.
func NewValue[T any](o Owner, v T) *Value[T] {
	d := &Value[T]{value: v}
	d.meta.InitValue(o.origin(), reflect.TypeFor[T](), unsafe.Pointer(&d.value))
	return d
}

// EmptyValue makes a data gear with no value yet. Gears that read it wait for
// its first writer, even if that is spawned later. The writer finds a zero T.
func EmptyValue[T any](o Owner) *Value[T] {
	var zero T
	d := NewValue(o, zero)
	d.meta.MarkEmpty()
	return d
}

// Named gives a new data gear a name for errors and logs, and returns it.
func (d *Value[T]) Named(name string) *Value[T] {
	d.meta.SetName(name)
	return d
}

// In declares that a gear reads the value.
func (d *Value[T]) In() Arg { return d.arg(meta.In) }

// Out declares that a gear overwrites the value. The old one may have failed, and
// what the gear finds in its place is unspecified, except that an empty one starts from zero.
func (d *Value[T]) Out() Arg { return d.arg(meta.Out) }

// InOut declares that a gear reads and writes the value.
func (d *Value[T]) InOut() Arg { return d.arg(meta.InOut) }

// arg does not touch d. The compiler's own test for nil would load from it, and take
// the cache line from the worker that is writing the value.
func (d *Value[T]) arg(mode meta.Mode) Arg {
	if d == nil {
		panic("gears: a nil *Value is given to a gear")
	}
	return Arg{Meta: &d.meta, Mode: mode}
}

// Read returns the value to a body.
func (d *Value[T]) Read(c *Context) T { return *(*T)(c.call().Read(&d.meta)) }

// Write lets a body change the value, until the body returns.
func (d *Value[T]) Write(c *Context) *T { return (*T)(c.call().Write(&d.meta)) }

func (d *Value[T]) whole() meta.Region { return meta.Region{Hi: int(unsafe.Sizeof(d.value))} }

// Get waits for the gears spawned so far to produce the value, and returns it.
func (d *Value[T]) Get(ctx context.Context) (v T, err error) {
	err = d.meta.Read(ctx, d.whole(), func(unsafe.Pointer) { v = d.value })
	return v, err
}

// Take is Get followed by Release. After an error the data gear is as it was.
func (d *Value[T]) Take(ctx context.Context) (v T, err error) {
	err = d.meta.Take(ctx, func(unsafe.Pointer) { v = d.value })
	return v, err
}

// Set replaces the value, once the gears spawned so far are done with the old one.
func (d *Value[T]) Set(ctx context.Context, v T) error {
	return d.store(ctx, d.Out(), d.whole(), func(unsafe.Pointer) { d.value = v }, func() func(unsafe.Pointer) {
		kept := v
		return func(unsafe.Pointer) { d.value = kept }
	})
}

// Promise makes the caller the first writer of an empty data gear.
func (d *Value[T]) Promise() *Promise[T] {
	return &Promise[T]{promise: d.meta.Promise(), fill: func(_ unsafe.Pointer, v T) { d.value = v }}
}
