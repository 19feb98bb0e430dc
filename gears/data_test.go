package gears_test

import (
	"context"
	"math"
	"reflect"
	"runtime"
	"slices"
	"testing"
	"time"
	"weak"

	"github.com/gogears/gogears/gears"
)

func TestMetaDescribesTheData(t *testing.T) {
	rt, _ := start(t)
	a := gears.NewArray[float32](rt, 4, 3, 2).Named("cube")
	if got, want := a.Meta(), (gears.Meta{Name: "cube", Type: reflect.TypeFor[[]float32](), Len: 24, Bytes: 96}); got != want {
		t.Errorf("got %v, want %v", got, want)
	}
	if got, want := gears.NewValue(rt, int16(1)).Meta(), (gears.Meta{Type: reflect.TypeFor[int16](), Len: 1, Bytes: 2}); got != want {
		t.Errorf("got %v, want %v", got, want)
	}
	if got := gears.FromSlice(rt, make([]byte, 6), 3, 2).Shape(); got != (gears.Index{X: 3, Y: 2, Z: 1}) {
		t.Errorf("shape %v", got)
	}
}

func TestBadShapesAreRefused(t *testing.T) {
	rt, ctx := start(t)
	for word, a := range map[string]*gears.Array[int64]{
		"negative":     gears.NewArray[int64](rt, -2, -2),
		"overflows":    gears.EmptyArray[int64](rt, math.MaxInt, 2),
		"1 TiB":        gears.NewArray[int64](rt, 1<<60),
		"0 dimensions": gears.NewArray[int64](rt),
		"slice has 5":  gears.FromSlice(rt, make([]int64, 5), 2, 2),
	} {
		_, err := a.Take(ctx)
		wantErr(t, err, gears.ErrExtent, word)
		wantErr(t, a.CopyFrom(ctx, []int64{1}, 0), gears.ErrExtent, word)
	}
	a := gears.NewArray[int](rt, 4)
	wantErr(t, a.CopyTo(ctx, make([]int, 2), 3), gears.ErrExtent)
	wantErr(t, a.CopyFrom(ctx, nil, -1), gears.ErrExtent)
}

func TestEmptyArraysWork(t *testing.T) {
	rt, ctx := start(t)
	for _, a := range []*gears.Array[int]{gears.FromSlice[int](rt, nil), gears.FromSlice(rt, []int{}), gears.EmptyArray[int](rt, 3, 0)} {
		rt.Go(gears.Func("never", func(*gears.Context) error { return errPlanted }, a.InOut()).Iterate(a.Len()))
		if got, err := a.Take(ctx); len(got) != 0 || err != nil {
			t.Fatalf("got %v, %v", got, err)
		}
	}
}

func TestTakeReturnsTheSliceAndGetACopy(t *testing.T) {
	rt, ctx := start(t)
	mine := []int{1, 2, 3}
	a := gears.FromSlice(rt, mine)
	copied, err := a.Get(ctx)
	must(t, err)
	copied[0] = 9
	taken, err := a.Take(ctx)
	must(t, err)
	_, err = a.Get(ctx)
	wantErr(t, err, gears.ErrReleased)
	must(t, rt.Close())
	if &taken[0] != &mine[0] || !slices.Equal(taken, []int{1, 2, 3}) {
		t.Fatalf("took %v", taken)
	}
}

func TestAPartialWriteDoesNotMendAFailure(t *testing.T) {
	rt, ctx := start(t)
	a := gears.NewArray[int](rt, 2)
	rt.Go(fail(a.Out()))
	wantErr(t, a.CopyFrom(ctx, []int{1}, 0), errPlanted)
	must(t, a.CopyFrom(ctx, []int{1, 2}, 0))
	must(t, a.Wait(ctx))
}

func TestASliceHasOneOwnerAtATime(t *testing.T) {
	rt, ctx := start(t)
	other, _ := start(t)
	memory := make([]int32, 10)
	s := rt.NewScope(ctx)
	left, right := gears.FromSlice(rt, memory[:5]), gears.FromSlice(s, memory[5:])
	must(t, right.Wait(ctx))
	wantErr(t, gears.FromSlice(rt, memory[4:6]).Wait(ctx), gears.ErrOverlap)
	wantErr(t, gears.FromSlice(other, memory[:1]).Wait(ctx), gears.ErrOverlap)

	left.Release()
	must(t, s.Close())
	whole := gears.FromSlice(other, memory)
	_, err := whole.Take(ctx)
	must(t, err)
	must(t, gears.FromSlice(rt, memory).Wait(ctx))
	runtime.KeepAlive(right)
}

func TestADroppedDataGearIsCollected(t *testing.T) {
	rt, ctx := start(t)
	memory := weak.Make(func() *int {
		mine := make([]int, 1000)
		a := gears.FromSlice(rt, mine)
		for range 2000 {
			rt.Go(gears.Func("touch", func(c *gears.Context) error { a.Write(c)[0]++; return nil }, a.InOut()))
		}
		return &mine[0]
	}())
	must(t, rt.Wait(ctx))
	for memory.Value() != nil {
		must(t, ctx.Err())
		runtime.GC()
		time.Sleep(time.Millisecond)
	}
}

func TestATimedOutWaitAbandonsOnlyItself(t *testing.T) {
	rt, ctx := start(t)
	a, g := gears.FromSlice(rt, []int{1}), newGate()
	rt.Go(g.gear(a.InOut()))
	brief := func() context.Context {
		brief, cancel := context.WithTimeout(ctx, 2*time.Millisecond)
		t.Cleanup(cancel)
		return brief
	}
	buffer := []int{0}
	_, err := a.Take(brief())
	wantErr(t, err, context.DeadlineExceeded)
	wantErr(t, a.CopyTo(brief(), buffer, 0), context.DeadlineExceeded)
	wantErr(t, a.CopyFrom(brief(), []int{5}, 0), context.DeadlineExceeded)
	wantErr(t, rt.Wait(brief()), context.DeadlineExceeded)
	g.open()
	if got, err := a.Take(ctx); err != nil || got[0] != 1 || buffer[0] != 0 {
		t.Fatalf("took %v, %v; the abandoned read's buffer has %v", got, err, buffer)
	}
}

func TestAnAbandonedTakeHoldsUpNoReader(t *testing.T) {
	rt, ctx := start(t)
	v, late, seen := gears.NewValue(rt, 1), gears.EmptyValue[int](rt), gears.NewValue(rt, 0)
	rt.Go(gears.Func("look", func(c *gears.Context) error { *seen.Write(c) = v.Read(c); return nil }, v.In(), late.In(), seen.Out()))
	_, err := v.Take(ctx)
	wantErr(t, err, gears.ErrDeadlock)
	wantValue(t, ctx, v, 1)
	rt.Go(set(v, 2)) // this still has to wait for the reader
	rt.Go(set(late, 0))
	wantValue(t, ctx, seen, 1)
}

func TestANilDataGearIsNamedInThePanic(t *testing.T) {
	for kind, use := range map[string]func() gears.Arg{"*Array": (*gears.Array[int])(nil).In, "*Value": (*gears.Value[int])(nil).Out} {
		func() {
			defer func() {
				if got, want := recover(), "gears: a nil "+kind+" is given to a gear"; got != want {
					t.Errorf("the panic is %v, want %q", got, want)
				}
			}()
			use()
		}()
	}
}
