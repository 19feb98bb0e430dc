package gears_test

import (
	"context"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/gogears/gogears/gears"
)

func TestConsumersMayComeFirst(t *testing.T) {
	eachWidth(t, func(t *testing.T, rt *gears.Runtime, ctx context.Context) {
		// More than back-pressure allows, all spawned backwards.
		const n = 40_000
		links := make([]*gears.Value[int], n+1)
		for i := range links {
			links[i] = gears.EmptyValue[int](rt)
		}
		for i := n; i > 0; i-- {
			rt.Go(assign(links[i], links[i-1]))
		}
		rt.Go(add(links[0], 7))
		rt.Go(add(links[0], 1)) // only the first writer passes the readers
		wantValue(t, ctx, links[n], 7)
		wantValue(t, ctx, links[0], 8)
		must(t, rt.Wait(ctx))
	})
}

func TestAMissingProducerIsNamed(t *testing.T) {
	rt, ctx := start(t)
	source, result := gears.EmptyValue[int](rt).Named("source"), gears.NewValue(rt, 0).Named("result")
	rt.Go(assign(result, source))
	_, err := result.Take(ctx)
	wantErr(t, err, gears.ErrDeadlock, `"result"`, `gear "assign" waits for data gear "source"`, "nothing writes")
	wantErr(t, rt.Wait(ctx), gears.ErrDeadlock, `"source"`)
	_, err = source.Take(ctx)
	wantErr(t, err, gears.ErrDeadlock, `"source"`)

	// The waits have harmed nothing.
	rt.Go(set(source, 3))
	wantValue(t, ctx, result, 3)
	must(t, rt.Wait(ctx))
}

func TestACycleIsNamed(t *testing.T) {
	rt, ctx := start(t)
	a, b := gears.EmptyValue[int](rt).Named("a"), gears.EmptyValue[int](rt).Named("b")
	rt.Go(assign(a, b))
	rt.Go(assign(b, a))
	wantErr(t, rt.Wait(ctx), gears.ErrDeadlock, `"a"`, `"b"`)
	must(t, rt.Close())
}

func TestADeadlockIsFoundWhileOtherScopesAreBusy(t *testing.T) {
	rt, ctx := start(t, gears.WithCPUs(2))
	busy, stuck := rt.NewScope(ctx), rt.NewScope(ctx)
	g := newGate()
	defer g.open()
	defer busy.Spawner()()
	busy.Go(g.gear())
	wantErr(t, gears.EmptyValue[int](stuck).Wait(ctx), gears.ErrDeadlock)
}

func TestAPromiseIsAProducer(t *testing.T) {
	rt, ctx := start(t)
	a, sum := gears.EmptyArray[int](rt, 3), gears.NewValue(rt, 0)
	rt.Go(gears.Func("sum", func(c *gears.Context) error {
		for _, x := range a.Read(c) {
			*sum.Write(c) += x
		}
		return nil
	}, a.In(), sum.InOut()))
	promise := a.Promise()
	a.Release() // after the promise and the reader
	wantErr(t, promise.Set([]int{1}), gears.ErrExtent)
	time.AfterFunc(5*time.Millisecond, func() {
		if err := promise.Set([]int{1, 2, 3}); err != nil {
			t.Error(err)
		}
	})
	wantValue(t, ctx, sum, 6)
	wantErr(t, promise.Set([]int{1, 2, 3}), gears.ErrInvalid, "already")
	wantErr(t, sum.Promise().Set(1), gears.ErrInvalid, "empty")
}

func TestAFailedPromiseFailsItsReaders(t *testing.T) {
	rt, ctx := start(t)
	source, result := gears.EmptyValue[int](rt), gears.NewValue(rt, 0)
	promise := source.Promise()
	rt.Go(assign(result, source))
	go promise.Fail(errPlanted)
	wantErr(t, result.Wait(ctx), errPlanted)
	wantErr(t, rt.Wait(ctx), errPlanted)
}

func TestADroppedPromiseDoesNotHangAWait(t *testing.T) {
	rt, ctx := start(t)
	v := gears.EmptyValue[int](rt)
	v.Promise()
	runtime.GC()
	wantErr(t, v.Wait(ctx), gears.ErrDeadlock, "dropped")
}

func TestADeclaredSpawnerDefersTheVerdict(t *testing.T) {
	rt, ctx := start(t)
	kept, forgotten := gears.EmptyValue[int](rt), gears.EmptyValue[int](rt)
	done := rt.Spawner()
	go func() {
		defer done()
		time.Sleep(5 * time.Millisecond)
		rt.Go(set(kept, 1))
		time.Sleep(5 * time.Millisecond)
	}()
	wantValue(t, ctx, kept, 1)
	wantErr(t, forgotten.Wait(ctx), gears.ErrDeadlock)
}

func TestAWriteBehindAnEarlyConsumerKeepsItsPlace(t *testing.T) {
	rt, ctx := start(t)
	late, a := gears.EmptyValue[int](rt), gears.FromSlice(rt, []int{1, 2})
	seen := gears.NewValue[[]int](rt, nil)
	rt.Go(gears.Func("look", func(c *gears.Context) error {
		*seen.Write(c) = slices.Clone(a.Read(c))
		return nil
	}, late.In(), a.In(), seen.Out()))
	src := []int{9}
	must(t, a.CopyFrom(ctx, src, 1))
	src[0] = -1
	must(t, late.Set(ctx, 0))
	before, err := seen.Get(ctx)
	must(t, err)
	after, err := a.Take(ctx)
	must(t, err)
	if !slices.Equal(before, []int{1, 2}) || !slices.Equal(after, []int{1, 9}) {
		t.Fatalf("before %v, after %v", before, after)
	}
}

func TestReleasingAnEmptyDataGearFailsItsReaders(t *testing.T) {
	rt, ctx := start(t)
	source, result := gears.EmptyValue[int](rt), gears.NewValue(rt, 0)
	rt.Go(assign(result, source))
	source.Release()
	wantErr(t, result.Wait(ctx), gears.ErrReleased)
}
