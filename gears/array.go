package gears

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"unsafe"

	meta "github.com/gogears/gogears/context"
)

// An Array is a data gear that holds elements of type T in a shape of one to
// three dimensions. It has at most 1 TiB.
type Array[T any] struct {
	data
	shape Index
	view  *view // nil for a whole array
	// misfit marks a view that could not be made.
	misfit bool
}

// FromSlice makes a data gear of values, without copying them. The shape, x
// first, defaults to the length.
//
// The data gear owns the slice: leave it alone until Take has returned it, or
// the scope is closed. Only Take brings it up to date.
func FromSlice[T any](o Owner, values []T, shape ...int) *Array[T] {
	if len(shape) == 0 {
		shape = []int{len(values)}
	}
	a := new(Array[T])
	n, err := a.setShape(shape)
	if err == nil && n != len(values) {
		err = fmt.Errorf("%w: the shape has %d elements, but the slice has %d", ErrExtent, n, len(values))
	}
	if err != nil {
		return a.refused(o, err)
	}
	a.meta.InitWrapped(o.origin(), reflect.TypeFor[T](), unsafe.Pointer(unsafe.SliceData(values)), n)
	return a
}

// FromReadOnly is FromSlice for values that must not change. A gear or a CopyFrom that
// would write them fails with [ErrInvalid], and leaves the data gear good. Others may
// go on reading the slice. For a runtime, pass rt.Scope.
func FromReadOnly[T any](s *Scope, values []T, shape ...int) *Array[T] {
	a := FromSlice(s, values, shape...)
	a.meta.MarkReadOnly()
	return a
}

// NewArray makes a data gear of zeros with the given shape, x first. One that
// only GPU gears use takes no host memory.
func NewArray[T any](o Owner, shape ...int) *Array[T] {
	a := new(Array[T])
	n, err := a.setShape(shape)
	if err != nil {
		return a.refused(o, err)
	}
	a.meta.InitZeros(o.origin(), reflect.TypeFor[T](), n)
	return a
}

// EmptyArray makes a data gear with no value yet. Gears that read it wait for
// its first writer, even if that is spawned later. The writer finds zeros.
func EmptyArray[T any](o Owner, shape ...int) *Array[T] {
	a := NewArray[T](o, shape...)
	a.meta.MarkEmpty()
	return a
}

func (a *Array[T]) setShape(sides []int) (n int, err error) {
	shape, err := meta.ExtentOf(sides)
	if err != nil {
		return 0, err
	}
	a.shape = Index(shape)
	if n, err = shape.Volume(); n > shape.X {
		a.meta.SetRowLength(shape.X)
	}
	return n, err
}

func (a *Array[T]) refused(o Owner, cause error) *Array[T] {
	a.shape = Index{}
	a.meta.InitRefused(o.origin(), reflect.TypeFor[T](), cause)
	return a
}

// Named gives a new data gear a name for errors and logs, and returns it.
func (a *Array[T]) Named(name string) *Array[T] {
	a.meta.SetName(name)
	return a
}

// Len is the number of elements.
func (a *Array[T]) Len() int { return a.meta.Len() }

// Shape is the size in each dimension: 1 in those that were not given.
func (a *Array[T]) Shape() Index { return a.shape }

// In declares that a gear reads the array.
func (a *Array[T]) In() Arg { return a.arg(meta.In) }

// Out declares that a gear overwrites all of the array. The old value is not
// transferred, and may have failed; what the gear finds in its place is
// unspecified, except that a new array holds zeros. To change only some
// elements, use InOut or a view.
func (a *Array[T]) Out() Arg { return a.arg(meta.Out) }

// InOut declares that a gear reads and writes the array.
func (a *Array[T]) InOut() Arg { return a.arg(meta.InOut) }

func (a *Array[T]) arg(mode meta.Mode) Arg {
	if a == nil {
		panic("gears: a nil *Array is given to a gear")
	}
	if a.view != nil || a.misfit {
		return Arg{Meta: &a.meta, Mode: mode, Scalar: meta.Viewed}
	}
	return Arg{Meta: &a.meta, Mode: mode}
}

func (a *Array[T]) at(host unsafe.Pointer) []T { return unsafe.Slice((*T)(host), a.Len()) }

// Read lends the elements to a body, which must not change or keep them. A tile
// that is narrower than its array needs [Array.ReadGrid].
func (a *Array[T]) Read(c *Context) []T {
	if a.view != nil {
		c.call().NeedDense(&a.meta)
	}
	return a.at(c.call().Read(&a.meta))
}

// Write lends the elements to a body, which may change but not keep them.
func (a *Array[T]) Write(c *Context) []T {
	if a.view != nil {
		c.call().NeedDense(&a.meta)
	}
	return a.at(c.call().Write(&a.meta))
}

// Take waits for the gears spawned so far, ends the data gear and returns its
// elements uncopied: for one made by FromSlice, in that slice. After an error the
// data gear is as it was.
func (a *Array[T]) Take(ctx context.Context) (values []T, err error) {
	err = a.meta.Take(ctx, func(host unsafe.Pointer) { values = a.at(host) })
	return values, err
}

// Get waits for the gears spawned so far to produce the elements, and returns a
// copy of them.
func (a *Array[T]) Get(ctx context.Context) (values []T, err error) {
	err = a.meta.Read(ctx, meta.Region{Hi: a.meta.Bytes()}, func(host unsafe.Pointer) {
		if !a.meta.Gapped() {
			values = slices.Clone(a.at(host))
			return
		}
		values = make([]T, a.Len())
		a.copyOut(values, host, 0)
	})
	return values, err
}

// CopyTo is Get into the caller's buffer, for the len(dst) elements from offset
// on. It does not allocate, and only those elements leave the GPU.
func (a *Array[T]) CopyTo(ctx context.Context, dst []T, offset int) error {
	region, err := a.region(offset, len(dst))
	if err != nil {
		return err
	}
	return a.meta.Read(ctx, region, func(host unsafe.Pointer) { a.copyOut(dst, host, offset) })
}

// CopyFrom replaces the len(src) elements from offset on, once the gears spawned
// so far are done with the old ones. It does not allocate, and src is the
// caller's again when it returns.
func (a *Array[T]) CopyFrom(ctx context.Context, src []T, offset int) error {
	region, err := a.region(offset, len(src))
	if err != nil {
		return err
	}
	return a.store(ctx, a.Out(), region, func(host unsafe.Pointer) { a.copyIn(host, offset, src) }, func() func(unsafe.Pointer) {
		kept := slices.Clone(src)
		return func(host unsafe.Pointer) { a.copyIn(host, offset, kept) }
	})
}

func (a *Array[T]) copyOut(dst []T, host unsafe.Pointer, offset int) {
	for len(dst) > 0 {
		n := meta.Copy(dst, a.run(host, offset))
		dst, offset = dst[n:], offset+n
	}
}

func (a *Array[T]) copyIn(host unsafe.Pointer, offset int, src []T) {
	for len(src) > 0 {
		n := meta.Copy(a.run(host, offset), src)
		src, offset = src[n:], offset+n
	}
}

// run returns the elements from offset on that lie together.
func (a *Array[T]) run(host unsafe.Pointer, offset int) []T {
	if a.meta.Gapped() {
		return a.grid(host).Row(offset / a.shape.X)[offset%a.shape.X:]
	}
	return a.at(host)[offset:]
}

func (a *Array[T]) region(offset, n int) (meta.Region, error) {
	if offset < 0 || offset > a.Len()-n {
		if err := a.meta.Ended(); err != nil {
			return meta.Region{}, err
		}
		return meta.Region{}, fmt.Errorf("%w: %d elements from %d on are not all in %v", ErrExtent, n, offset, &a.meta)
	}
	size := int(reflect.TypeFor[T]().Size())
	return meta.Region{Lo: offset * size, Hi: (offset + n) * size}, nil
}

// Promise makes the caller the first writer of an empty data gear.
func (a *Array[T]) Promise() *Promise[[]T] {
	return &Promise[[]T]{
		promise: a.meta.Promise(),
		fill:    func(host unsafe.Pointer, values []T) { copy(a.at(host), values) },
		check: func(values []T) error {
			if len(values) != a.Len() {
				return fmt.Errorf("%w: %d elements for %v", ErrExtent, len(values), &a.meta)
			}
			return nil
		},
	}
}
