package gears_test

import (
	"bytes"
	"context"
	"errors"
	"math"
	"runtime"
	"strings"
	"testing"

	"github.com/gogears/gogears/gears"
)

func TestAFailureSkipsOnlyWhatNeedsIt(t *testing.T) {
	eachWidth(t, func(t *testing.T, rt *gears.Runtime, ctx context.Context) {
		input, output, derived, other := gears.NewValue(rt, 1), gears.NewValue(rt, 0), gears.NewValue(rt, 0), gears.NewValue(rt, 0)
		failed := rt.Go(fail(input.In(), output.Out()))
		rt.Go(assign(derived, output))
		rt.Go(assign(other, input).After(failed))

		_, err := derived.Get(ctx)
		if named, ok := errors.AsType[*gears.Error](err); !ok || named.Gear != "fail" || !errors.Is(named.Cause, errPlanted) {
			t.Fatalf("got %v", err)
		}
		wantValue(t, ctx, other, 1)
		wantErr(t, rt.Wait(ctx), errPlanted)
		must(t, rt.Wait(ctx))

		rt.Go(add(output, 1))
		wantErr(t, rt.Wait(ctx), errPlanted)
		rt.Go(gears.Func("lazy", func(*gears.Context) error { return nil }, output.Out()))
		wantErr(t, output.Wait(ctx), errPlanted)
		rt.Go(set(output, 4))
		wantValue(t, ctx, output, 4)
	})
}

func TestPanicAndGoexitKeepTheirStack(t *testing.T) {
	rt, ctx := start(t, gears.WithCPUs(1))
	for word, misbehave := range map[string]func(){
		"index out of range": func() { _ = []int{}[rt.CPUs()] },
		"Goexit":             runtime.Goexit,
	} {
		rt.Go(gears.Func("wild", func(*gears.Context) error { misbehave(); return nil }))
		err := rt.Wait(ctx)
		wantErr(t, err, gears.ErrPanic, `"wild"`, word)
		if named, _ := errors.AsType[*gears.Error](err); !bytes.Contains(named.Stack, []byte("error_test.go")) {
			t.Fatalf("the stack lacks the body:\n%s", named.Stack)
		}
	}
}

func TestWaitListsFailuresInBoundedSpace(t *testing.T) {
	rt, ctx := start(t)
	for range 1000 {
		rt.Go(fail())
	}
	err := rt.Wait(ctx)
	if wantErr(t, err, errPlanted, "984 more"); strings.Count(err.Error(), "\n") != 16 {
		t.Fatal(err)
	}
}

func TestCloseReturnsWhatNoWaitHas(t *testing.T) {
	rt, ctx := start(t)
	seen, unseen := rt.NewScope(ctx), rt.NewScope(ctx)
	v := gears.NewValue(rt, 0)
	seen.Go(fail(v.Out()))
	wantErr(t, v.Wait(ctx), errPlanted)
	must(t, seen.Close())

	rt.Go(set(v, 1).After(unseen.Go(fail())))
	wantValue(t, ctx, v, 1)
	wantErr(t, rt.Close(), errPlanted)
	must(t, rt.Close())
}

func TestMisuseInABody(t *testing.T) {
	rt, ctx := start(t, gears.WithCPUs(1))
	in, stranger := gears.NewArray[int](rt, 4).Named("in"), gears.NewValue(rt, 0).Named("stranger")
	outside := rt.Go(gears.Func("nothing", func(*gears.Context) error { return nil }))
	nothing := func(args ...gears.Arg) gears.Gear {
		return gears.Func("child", func(*gears.Context) error { return nil }, args...)
	}
	for name, test := range map[string]struct {
		body func(*gears.Context) error
		want error
		word string
	}{
		"undeclared read":   {func(c *gears.Context) error { stranger.Read(c); return nil }, gears.ErrUndeclared, "stranger"},
		"write to an input": {func(c *gears.Context) error { in.Write(c); return nil }, gears.ErrUndeclared, `"in"`},
		"recovered": {func(c *gears.Context) error {
			defer func() { _ = recover() }()
			in.Write(c)
			return nil
		}, gears.ErrUndeclared, `"in"`},
		"child's data":      {func(c *gears.Context) error { c.Go(nothing(stranger.In())); return nil }, gears.ErrUndeclared, "stranger"},
		"child's mode":      {func(c *gears.Context) error { c.Goto(nothing(in.Out())); return nil }, gears.ErrUndeclared, "only as an input"},
		"foreign release":   {func(c *gears.Context) error { c.Release(in); return nil }, gears.ErrUndeclared, "did not create"},
		"two gotos":         {func(c *gears.Context) error { c.Goto(nothing()); c.Goto(nothing()); return nil }, gears.ErrInvalid, "twice"},
		"after no sibling":  {func(c *gears.Context) error { c.Go(nothing().After(outside)); return nil }, gears.ErrInvalid, "sibling"},
		"wait for data":     {func(*gears.Context) error { return stranger.Wait(ctx) }, gears.ErrWaitInGear, "stranger"},
		"wait for all":      {func(*gears.Context) error { return rt.Wait(ctx) }, gears.ErrWaitInGear, "Goto"},
		"close":             {func(*gears.Context) error { return rt.Close() }, gears.ErrWaitInGear, "Close"},
		"wait, deep inside": {func(*gears.Context) error { return deep(100, func() error { return rt.Wait(ctx) }) }, gears.ErrWaitInGear, "Goto"},
		"wrapping an argument": {func(c *gears.Context) error {
			gears.FromSlice(c, in.Read(c)[1:]).Read(c)
			return nil
		}, gears.ErrOverlap, "owns"},
		"wrapping its own array": {func(c *gears.Context) error {
			gears.FromSlice(c, gears.NewArray[int](c, 8).Write(c)[:4]).Read(c)
			return nil
		}, gears.ErrOverlap, "owns"},
		"promising its own": {func(c *gears.Context) error { return gears.EmptyValue[int](c).Promise().Set(1) }, gears.ErrInvalid, "pass it in"},
		"goto in an iterator": {func(c *gears.Context) error {
			c.Go(gears.Func("culprit", func(c *gears.Context) error { c.Goto(nothing()); return nil }).Iterate(1))
			return nil
		}, gears.ErrInvalid, "iterator"},
	} {
		t.Run(name, func(t *testing.T) {
			rt.Go(gears.Func("culprit", test.body, in.In()))
			wantErr(t, rt.Wait(ctx), test.want, `"culprit"`, test.word)
		})
	}
}

func deep(n int, f func() error) error {
	if n == 0 {
		return f()
	}
	return deep(n-1, f)
}

func TestAGearMayWaitForAnotherRuntime(t *testing.T) {
	rt, ctx := start(t, gears.WithCPUs(1))
	other, _ := start(t, gears.WithCPUs(1))
	v := gears.NewValue(rt, 0)
	rt.Go(gears.Func("library", func(c *gears.Context) (err error) {
		inner := gears.NewValue(other, 1)
		other.Go(add(inner, 1))
		*v.Write(c), err = inner.Take(c.Context())
		return err
	}, v.Out()))
	wantValue(t, ctx, v, 2)
}

func TestMisuseAtASpawn(t *testing.T) {
	rt, ctx := start(t)
	other, _ := start(t)
	released, closed := gears.NewValue(rt, 0), rt.NewScope(ctx)
	released.Release()
	ofClosed := gears.NewValue(closed, 0)
	must(t, closed.Close())
	elsewhere := other.Go(add(gears.NewValue(other, 0), 1))

	out := gears.NewValue(rt, 0)
	gear := func(args ...gears.Arg) gears.Gear {
		return gears.Func("culprit", func(*gears.Context) error { return errPlanted }, append(args, out.Out())...)
	}
	for name, test := range map[string]struct {
		gear gears.Gear
		want error
		word string
	}{
		"another runtime":   {gear(gears.NewValue(other, 0).In()), gears.ErrForeign, "another runtime"},
		"an inner scope":    {gear(gears.NewValue(rt.NewScope(ctx), 0).In()), gears.ErrForeign, "enclose"},
		"a closed scope":    {gear(ofClosed.In()), gears.ErrClosed, "closed"},
		"released":          {gear(released.Out()), gears.ErrReleased, "(int)"},
		"a zero data gear":  {gear(new(gears.Array[int]).In()), gears.ErrInvalid, "constructor"},
		"a bad array":       {gear(gears.NewArray[int](rt, -1).In()), gears.ErrExtent, "negative"},
		"negative extent":   {gear().Iterate(3, -1), gears.ErrExtent, "negative"},
		"huge extent":       {gear().Iterate(math.MaxInt/2, 4), gears.ErrExtent, "overflows"},
		"four dimensions":   {gear().Iterate(1, 1, 1, 1), gears.ErrExtent, "4 dimensions"},
		"no counts":         {gear().IterateBy(), gears.ErrExtent, "0 dimensions"},
		"a foreign task":    {gear().After(elsewhere), gears.ErrInvalid, "After"},
		"no GPU body":       {gear().On(gears.GPU), gears.ErrInvalid, "no GPU body"},
		"a nil kernel":      {gear().GPU(nil), gears.ErrInvalid, "nil"},
		"no body":           {gears.Func("culprit", nil, out.Out()), gears.ErrInvalid, "no CPU body"},
		"PTX that is not":   {gear().GPU(gears.PTX("notes.txt", "hello").Kernel("k")), gears.ErrCompile, "notes.txt"},
		"a missing entry":   {gear().GPU(module.Kernel("other")), gears.ErrCompile, "fill"},
		"too few arguments": {gear().GPU(fillKernel), gears.ErrArguments, "entry fill in fill.ptx takes 2"},
		"a wide scalar":     {gear(gears.Scalar(1.5)).GPU(fillKernel), gears.ErrArguments, "argument 1 is a float of 8 bytes"},
		"an integer":        {gear(gears.Scalar[int32](1)).GPU(fillKernel), gears.ErrArguments, ".f32"},
		"a huge block":      {gear().GPU(fillKernel.Block(64, 64)), gears.ErrArguments, "4096"},
		"no GPU":            {gear(gears.Scalar[float32](1)).GPU(fillKernel).On(gears.GPU), gears.ErrNoGPU, "cudaworker.IfPresent"},
	} {
		t.Run(name, func(t *testing.T) {
			must(t, out.Set(ctx, 0))
			rt.Go(test.gear)
			wantErr(t, out.Wait(ctx), test.want, `"culprit"`, test.word)
			wantErr(t, rt.Wait(ctx), test.want)
		})
	}
	rt.Go(gears.Gear{})
	wantErr(t, rt.Wait(ctx), gears.ErrInvalid)
}

var (
	module = gears.PTX("fill.ptx", `
.version 7.0
.target sm_75
.address_size 64
.visible .entry fill(.param .f32 value, .param .u64 out) { ret; }`)
	fillKernel = module.Kernel("fill")
)

func TestPointersAreRefusedForAGPUGear(t *testing.T) {
	rt, ctx := start(t)
	type row struct {
		Weights [2]float32
		Label   [1]string
	}
	rows := gears.NewArray[row](rt, 1).Named("rows")
	both := gears.Func("both", func(*gears.Context) error { return nil }, gears.Scalar[float32](1), rows.In()).GPU(fillKernel)
	rt.Go(both)
	wantErr(t, rt.Wait(ctx), gears.ErrPointers, `"rows"`, "argument 2")
	rt.Go(both.On(gears.CPU))
	must(t, rt.Wait(ctx))
}

func TestABadOptionIsRefused(t *testing.T) {
	_, err := gears.New(gears.WithCPUs(-1))
	wantErr(t, err, gears.ErrInvalid, "-1")
}

func TestCloseFindsAnUnseenFailureAmongManySeen(t *testing.T) {
	rt, ctx := start(t)
	v := gears.NewValue(rt, 0)
	for range 40 {
		rt.Go(fail(v.Out()))
		wantErr(t, v.Wait(ctx), errPlanted)
	}
	rt.Go(gears.Func("unseen", func(*gears.Context) error { return errPlanted }, v.Out()))
	rt.Go(set(v, 1))
	wantValue(t, ctx, v, 1)
	wantErr(t, rt.Close(), errPlanted, `"unseen"`)
}

func TestAChildThatUsesItsParentsContextFails(t *testing.T) {
	eachWidth(t, func(t *testing.T, rt *gears.Runtime, ctx context.Context) {
		rt.Go(gears.Func("parent", func(parent *gears.Context) error {
			parent.Go(gears.Func("child", func(*gears.Context) error { parent.Chunk(); return nil }).Iterate(100))
			return nil
		}))
		wantErr(t, rt.Wait(ctx), gears.ErrInvalid, `"child"`, "has its own")
	})
}
