package views

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/gogears/gogears/gears"
)

const replays, commuters = 2, 3

// actual runs a program on a runtime, beside its model.
type actual[L lane, T element[L]] struct {
	ctx    context.Context
	rt     *gears.Runtime
	model  *sequential[L, T]
	whole  [arrays]tile
	arrays [arrays]*gears.Array[T]
	kept   sync.Map // by tile
}

func check[L lane, T element[L]](rt *gears.Runtime, p program, model *sequential[L, T]) error {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	a := &actual[L, T]{ctx: ctx, rt: rt, model: model}
	for i := range arrays {
		a.whole[i] = tile{Array: i, W: p.Width, H: p.Height}
		if a.arrays[i] = gears.NewArray[T](rt, p.Width, p.Height); p.Wrapped[i] {
			a.arrays[i] = gears.FromSlice(rt, ramp[L, T](p.Width*p.Height, i), p.Width, p.Height)
		}
		a.kept.Store(a.whole[i], a.arrays[i])
	}
	for i, s := range p.Steps {
		if err := a.step(s); err != nil {
			return fmt.Errorf("step %d, %+v: %w", i, s, err)
		}
	}
	for _, whole := range a.whole {
		if err := a.checkAll(whole); err != nil {
			return fmt.Errorf("at the end: %w", err)
		}
		a.arrays[whole.Array].Release()
	}
	_ = rt.Wait(ctx) // the failures have been checked where they lie
	return ctx.Err()
}

// checkAll halves a tile that has failed, to see just which elements have.
func (a *actual[L, T]) checkAll(t tile) error {
	want := a.model.blame(t)
	got, err := a.view(t).Get(a.ctx)
	if err := want.check(err); err != nil {
		return fmt.Errorf("%+v: %w", t, err)
	}
	sound := false
	each(t, func(i gears.Index) { sound = sound || a.model.blame(tile{t.Array, t.X + i.X, t.Y + i.Y, 1, 1, 0}) == 0 })
	switch first, second := t, t; {
	case want == 0:
		return compare(t, got, a.model.elements(t))
	case !sound:
		return want.check(a.view(tile{t.Array, t.X + t.W/2, t.Y + t.H/2, 1, 1, fresh}).Wait(a.ctx))
	case t.W > t.H:
		first.W /= 2
		second.X, second.W = t.X+first.W, t.W-first.W
		return a.checkBoth(first, second)
	default:
		first.H /= 2
		second.Y, second.H = t.Y+first.H, t.H-first.H
		return a.checkBoth(first, second)
	}
}

func (a *actual[L, T]) checkBoth(first, second tile) error {
	if err := a.checkAll(first); err != nil {
		return err
	}
	return a.checkAll(second)
}

func compare[T comparable](t tile, got, want []T) error {
	if slices.Equal(got, want) {
		return nil
	}
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			return fmt.Errorf("wrong value: element %d of %+v is %v, want %v", i, t, got[i], want[i])
		}
	}
	return fmt.Errorf("%+v has %d elements, want %d", t, len(got), len(want))
}

func (a *actual[L, T]) view(t tile) *gears.Array[T] {
	array := a.arrays[t.Array]
	switch t.Via {
	case fresh:
		return array.Tile(t.X, t.Y, t.X+t.W, t.Y+t.H)
	case nested:
		outer := array.Tile(t.X, t.Y, t.X+t.W, t.Y+t.H).Halo(2)
		x, y := t.X-outer.Origin().X, t.Y-outer.Origin().Y
		return outer.Tile(x, y, x+t.W, y+t.H)
	}
	found, _ := a.kept.LoadOrStore(t, array.Tile(t.X, t.Y, t.X+t.W, t.Y+t.H))
	view, _ := found.(*gears.Array[T])
	return view
}

func (a *actual[L, T]) step(s step) error {
	view, n := a.view(s.Out), s.Out.W*s.Out.H
	offset := s.K % n * (s.K % 2)
	count := n - offset - s.K%3*(n-offset)/4
	switch s.Action {
	case waiting:
		return a.model.blame(s.Out).check(view.Wait(a.ctx))
	case prefetching:
		view.Prefetch([]gears.Device{gears.GPU, gears.CPU}[s.K%2])
		return nil
	case copyingTo:
		got := make([]T, count)
		want := a.model.blame(s.Out)
		if err := want.check(view.CopyTo(a.ctx, got, offset)); err != nil || want != 0 {
			return err
		}
		return compare(s.Out, got, a.model.elements(s.Out)[offset:][:count])
	case copyingFrom:
		values := ramp[L, T](count, s.K)
		return a.model.copyFrom(s.Out, values, offset).check(view.CopyFrom(a.ctx, values, offset))
	case replaying:
		recording := gears.Record(func(o gears.Owner, _ int) { a.spawn(o, s.Steps...) })
		for range replays {
			recording.Replay(a.rt, 0)
		}
	case scoping:
		a.spawn(a.rt.NewScope(a.ctx), s.Steps...)
	default:
		a.spawn(a.rt, s)
	}
	a.model.run(s)
	return nil
}

func (a *actual[L, T]) spawn(o gears.Owner, steps ...step) {
	for _, s := range steps {
		in, out := a.view(s.In), a.view(s.Out)
		switch s.Action {
		case filling:
			gears.Go(o, fillGear[L](s.K, out).Iterate(s.Out.W, s.Out.H).On(s.Device))
		case blending:
			gears.Go(o, blendGear[L](s.K, in, out).Iterate(s.Out.W, s.Out.H).On(s.Device))
		case gathering:
			gears.Go(o, gatherGear[L](in, out).Iterate(s.Out.W, s.Out.H).On(s.Device))
		case stirring:
			gears.Go(o, stirGear[L](s.K, out).Iterate(out.Len()).On(s.Device))
		case byHand:
			gears.Go(o, gears.Func("by hand", func(c *gears.Context) error {
				to := out.WriteGrid(c)
				from := in.ReadGrid(c)
				each(s.Out, func(i gears.Index) { handWork[L](i, from, to) })
				return nil
			}, in.In(), out.Out()))
		case commuting:
			for range commuters {
				gears.Go(o, gears.Func("commute", func(c *gears.Context) error {
					to := out.WriteGrid(c)
					each(s.Out, func(i gears.Index) { addTo[L](i, s.K, to) })
					return nil
				}, out.InOut()).Commute(out))
			}
		case failing:
			gears.Go(o, gears.Func("fail", func(*gears.Context) error { return errPlanted }, out.Out()))
		case parenting:
			gears.Go(o, gears.Func("parent", func(c *gears.Context) error {
				a.spawn(c, s.Steps...)
				return nil
			}, out.InOut()))
		}
	}
}
