package model

import (
	"context"
	"unsafe"

	"github.com/gogears/gogears/gears"
)

// A handle is a real Array or Value, behind the methods of an Array.
type handle interface {
	gears.Data
	Read(*gears.Context) []int
	Write(*gears.Context) []int
	Get(context.Context) ([]int, error)
	Take(context.Context) ([]int, error)
	CopyTo(ctx context.Context, dst []int, offset int) error
	CopyFrom(ctx context.Context, src []int, offset int) error
	promise() promise
}

type promise struct {
	set  func([]int) error
	fail func(error)
}

func newHandle(o gears.Owner, d Datum, id int, name string) handle {
	shape := []int{d.Shape.X, d.Shape.Y, d.Shape.Z}
	switch {
	case d.Value && d.Start == Empty:
		return value{gears.EmptyValue[int](o).Named(name)}
	case d.Value:
		return value{gears.NewValue(o, d.fill(1, id)[0]).Named(name)}
	case d.Start == Empty:
		return array{gears.EmptyArray[int](o, shape...).Named(name)}
	case d.Start == Zeros:
		return array{gears.NewArray[int](o, shape...).Named(name)}
	}
	return array{gears.FromSlice(o, d.fill(d.len(), id), shape...).Named(name)}
}

type array struct{ *gears.Array[int] }

func (a array) promise() promise {
	p := a.Promise()
	return promise{p.Set, p.Fail}
}

type value struct{ *gears.Value[int] }

func one(v int, err error) ([]int, error) { return []int{v}, err }

func (v value) Read(c *gears.Context) []int  { return []int{v.Value.Read(c)} }
func (v value) Write(c *gears.Context) []int { return unsafe.Slice(v.Value.Write(c), 1) }

func (v value) Get(ctx context.Context) ([]int, error)  { return one(v.Value.Get(ctx)) }
func (v value) Take(ctx context.Context) ([]int, error) { return one(v.Value.Take(ctx)) }

func (v value) CopyTo(ctx context.Context, dst []int, _ int) (err error) {
	dst[0], err = v.Value.Get(ctx)
	return err
}

func (v value) CopyFrom(ctx context.Context, src []int, _ int) error { return v.Set(ctx, src[0]) }

func (v value) promise() promise {
	p := v.Promise()
	return promise{func(values []int) error { return p.Set(values[0]) }, p.Fail}
}
