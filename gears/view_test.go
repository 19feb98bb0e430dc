package gears_test

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"testing"
	"weak"

	"github.com/gogears/gogears/gears"
)

func ExampleArray_Tile() {
	rt, ctx := newRuntime(), context.Background()
	defer rt.Close()
	a := gears.FromSlice(rt, []int{
		1, 2, 3, 4,
		5, 6, 7, 8,
	}, 4, 2)
	for _, half := range []*gears.Array[int]{a.Tile(0, 0, 2, 2), a.Tile(2, 0, 4, 2)} {
		rt.Go(gears.Func("swap columns", func(c *gears.Context) error {
			rows := half.WriteGrid(c)
			for y := range rows.Height() {
				slices.Reverse(rows.Row(y))
			}
			return nil
		}, half.InOut()))
	}
	fmt.Println(a.Tile(1, 0, 3, 2).Get(ctx))
	// Output: [1 4 5 8] <nil>
}

func counting(o gears.Owner, shape ...int) *gears.Array[int] {
	n := 1
	for _, side := range shape {
		n *= side
	}
	values := make([]int, n)
	for i := range values {
		values[i] = i
	}
	return gears.FromSlice(o, values, shape...)
}

func paint(a *gears.Array[int], v int) gears.Gear {
	return gears.Func("paint", func(c *gears.Context) error {
		g := a.WriteGrid(c)
		for y := range g.Height() {
			copy(g.Row(y), slices.Repeat([]int{v}, g.Width()))
		}
		return nil
	}, a.Out())
}

func wantElements(t *testing.T, ctx context.Context, a *gears.Array[int], want ...int) {
	t.Helper()
	if got, err := a.Get(ctx); err != nil || !slices.Equal(got, want) {
		t.Fatalf("got %v, %v; want %v", got, err, want)
	}
}

func TestViewsHaveTheirElements(t *testing.T) {
	rt, ctx := start(t)
	a := counting(rt, 5, 4)
	wantElements(t, ctx, counting(rt, 9).Range(2, 7).Range(1, 3).Halo(2), 2, 3, 4, 5, 6)
	wantElements(t, ctx, a.Tile(3, 2, 5, 4), 13, 14, 18, 19)
	wantElements(t, ctx, a.Tile(1, 1, 4, 2).Range(1, 3), 7, 8)
	wantElements(t, ctx, a.Tile(5, 4, 5, 4))
	wantElements(t, ctx, counting(rt, 2, 2, 2).Tile(1, 1, 2, 3), 3, 5)
	halo := a.Tile(4, 2, 5, 3).Halo(1)
	wantElements(t, ctx, halo, 8, 9, 13, 14, 18, 19)
	if halo.Origin() != (gears.Index{X: 3, Y: 1}) || halo.Shape() != (gears.Index{X: 2, Y: 3, Z: 1}) {
		t.Errorf("the halo is %v at %v", halo.Shape(), halo.Origin())
	}
	for _, shape := range [][]int{{0}, {0, 3}, {3, 0}} {
		none := gears.NewArray[int](rt, shape...)
		rt.Go(paint(none.Tile(0, 0, none.Shape().X, none.Shape().Y).Halo(1), 1))
		wantElements(t, ctx, none)
	}
}

func TestAViewIsNoCopy(t *testing.T) {
	rt, ctx := start(t)
	values := make([]int, 12)
	tile := gears.FromSlice(rt, values, 4, 3).Tile(1, 1, 3, 3)
	rt.Go(gears.Func("look", func(c *gears.Context) error {
		if data, stride := tile.ReadGrid(c).Strided(); &data[0] != &values[5] || len(data) != 6 || stride != 4 {
			t.Errorf("%d elements, with a stride of %d", len(data), stride)
		}
		return nil
	}, tile.In()))
	must(t, rt.Wait(ctx))
}

func TestOnlyOverlappingViewsWait(t *testing.T) {
	rt, ctx := start(t, gears.WithCPUs(2))
	a, g := counting(rt, 4, 2), newGate()
	left, right := a.Tile(0, 0, 2, 2), a.Tile(2, 0, 4, 2)
	rt.Go(g.gear(left.InOut()))
	rt.Go(paint(left, 1))
	rt.Go(paint(right, 2))
	<-g.entered
	wantElements(t, ctx, right, 2, 2, 2, 2)
	rt.Go(paint(a.Tile(1, 1, 3, 2), 3))
	g.open()
	wantElements(t, ctx, a, 1, 1, 2, 2, 1, 3, 3, 2)
}

func TestAFailureTaintsOnlyWhatWasToBeWritten(t *testing.T) {
	rt, ctx := start(t)
	a := counting(rt, 6)
	rt.Go(fail(a.Range(2, 4).Out()))
	wantElements(t, ctx, a.Range(0, 2), 0, 1)
	wantErr(t, a.Range(0, 3).Wait(ctx), errPlanted)
	rt.Go(paint(a.Range(1, 3), 7))
	wantElements(t, ctx, a.Range(0, 3), 0, 7, 7)
	wantErr(t, a.Wait(ctx), errPlanted)
	must(t, a.Range(3, 4).CopyFrom(ctx, []int{8}, 0))
	wantElements(t, ctx, a, 0, 7, 7, 8, 4, 5)
	must(t, rt.Close()) // the failure has been told
}

func TestViewsEndWithTheirArray(t *testing.T) {
	rt, ctx := start(t)
	a := counting(rt, 4)
	view := a.Range(1, 3)
	view.Release()
	rt.Go(paint(view, 9))
	if got, err := a.Take(ctx); err != nil || !slices.Equal(got, []int{0, 9, 9, 3}) {
		t.Fatal(got, err)
	}
	wantErr(t, view.Wait(ctx), gears.ErrReleased, "elements 1 to 3 of")
	rt.Go(paint(a.Range(0, 1), 1))
	wantErr(t, rt.Wait(ctx), gears.ErrReleased)

	s := rt.NewScope(ctx)
	view = counting(s, 4).Range(0, 2)
	must(t, s.Close())
	wantErr(t, view.Wait(ctx), gears.ErrClosed)
}

func TestWritingAViewThatDoesNotFitFailsItsSource(t *testing.T) {
	rt, ctx := start(t)
	replay := gears.Record(func(o gears.Owner, view *gears.Array[int]) { gears.Go(o, paint(view, 1)) })
	for name, spawn := range map[string]func(s *gears.Scope, source, misfit *gears.Array[int]){
		"plain":     func(s *gears.Scope, _, misfit *gears.Array[int]) { s.Go(paint(misfit, 1)) },
		"iterated":  func(s *gears.Scope, _, misfit *gears.Array[int]) { s.Go(paint(misfit, 1).Iterate(2)) },
		"replayed":  func(s *gears.Scope, _, misfit *gears.Array[int]) { replay.Replay(s, misfit) },
		"cut again": func(s *gears.Scope, _, misfit *gears.Array[int]) { s.Go(paint(misfit.Range(0, 1), 1)) },
		"child": func(s *gears.Scope, source, misfit *gears.Array[int]) {
			s.Go(gears.Func("parent", func(c *gears.Context) error { c.Go(paint(misfit, 1)); return nil }, source.InOut()))
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := rt.NewScope(ctx)
			whole, halved := counting(s, 4), counting(s, 4)
			for _, source := range []*gears.Array[int]{whole, halved.Range(0, 2)} {
				spawn(s, source, source.Range(1, 9))
				_, err := source.Get(ctx)
				wantErr(t, err, gears.ErrExtent, "from 1 up to 9")
			}
			must(t, halved.Range(2, 4).Wait(ctx))
			must(t, s.Close())
		})
	}
}

func TestMistakesWithViews(t *testing.T) {
	rt, ctx := start(t)
	a := counting(rt, 4, 4).Named("a")
	tile := a.Tile(1, 1, 3, 3)
	for _, bad := range []*gears.Array[int]{
		a.Tile(3, 0, 5, 1), a.Tile(-1, 0, 0, 1), a.Tile(1, 1, 2, 1<<63-1), a.Tile(2, 0, 1, 1), a.Tile(0, 2, 1, 1), tile.Tile(0, 0, 3, 1), tile.Halo(-1), a.Range(0, 1),
		counting(rt, 4).Range(3, 2), a.Tile(9, 9, 10, 10).Tile(0, 0, 1, 1), gears.NewArray[int](rt, -1).Range(0, 0),
	} {
		wantErr(t, bad.Wait(ctx), gears.ErrExtent, "data gear ([]int): ")
		rt.Go(gears.Func("read", func(*gears.Context) error { return nil }, bad.In()))
		wantErr(t, rt.Wait(ctx), gears.ErrExtent)
	}
	must(t, a.Wait(ctx))
	_, err := tile.Take(ctx)
	wantErr(t, err, gears.ErrInvalid, `the 2x2 tile at (1, 1) of data gear "a"`)
	wantErr(t, gears.EmptyArray[int](rt, 4).Range(0, 1).Promise().Set([]int{1}), gears.ErrInvalid, "view")

	body := func(use func(*gears.Context), args ...gears.Arg) error {
		rt.Go(gears.Func("misuse", func(c *gears.Context) error { use(c); return nil }, args...))
		return rt.Wait(ctx)
	}
	wantErr(t, body(func(c *gears.Context) { tile.Read(c) }, tile.In()), gears.ErrExtent, "ReadGrid")
	wantErr(t, body(func(c *gears.Context) { a.Read(c) }, tile.In()), gears.ErrUndeclared)
	wantErr(t, body(func(c *gears.Context) { tile.WriteGrid(c) }, a.In()), gears.ErrUndeclared)
	wantErr(t, body(func(c *gears.Context) { c.Go(paint(tile.Halo(1), 0)) }, tile.Out()), gears.ErrUndeclared)
	wantErr(t, body(func(c *gears.Context) { c.Go(paint(a.Tile(3, 3, 5, 5), 0)) }, a.Out()), gears.ErrExtent, "does not fit")
	wantErr(t, body(func(*gears.Context) {}, a.In(), tile.Out()), gears.ErrOverlap, "2x2 tile")

	many := []gears.Arg{}
	line := counting(rt, 40)
	for i := range 40 {
		many = append(many, line.Range(i, i+1).Out())
	}
	must(t, body(func(*gears.Context) {}, many...))
	wantErr(t, body(func(*gears.Context) {}, append(many, line.Range(20, 22).In())...), gears.ErrOverlap)
}

func TestViewsOfAnEmptyArray(t *testing.T) {
	rt, ctx := start(t)
	a, got := gears.EmptyArray[int](rt, 4), gears.EmptyValue[int](rt)
	consume := func(view *gears.Array[int]) {
		rt.Go(gears.Func("consume", func(c *gears.Context) error { *got.Write(c) = view.Read(c)[0]; return nil }, view.In(), got.Out()))
	}
	consume(a.Range(2, 4))
	rt.Go(gears.Func("produce", func(c *gears.Context) error {
		c.Go(paint(a.Range(0, 2), 1))
		c.Go(paint(a.Range(2, 4), 2))
		return nil
	}, a.Out()))
	wantValue(t, ctx, got, 2)

	a = gears.EmptyArray[int](rt, 4)
	rt.Go(gears.Func("first", func(*gears.Context) error { return nil }, a.Range(2, 3).In(), a.Range(3, 4).Out()))
	rt.Go(paint(a.Range(1, 2), 5))
	wantElements(t, ctx, a, 0, 5, 0, 0)

	// The consumer would find zeros where it expects the second part.
	a = gears.EmptyArray[int](rt, 4)
	consume(a.Range(2, 4))
	rt.Go(paint(a.Range(0, 2), 1))
	wantErr(t, got.Wait(ctx), gears.ErrInvalid, "only a part")
}

// A small scope reads an array with no edges, unless a part of it is being written.
func TestAScopeSeesWritesThroughViews(t *testing.T) {
	rt, ctx := start(t, gears.WithCPUs(3))
	a := counting(rt, 2)
	for i := range 200 {
		rt.Go(paint(a.Range(1, 2), i))
		s := rt.NewScope(ctx)
		got := gears.EmptyValue[int](s)
		s.Go(gears.Func("read", func(c *gears.Context) error { *got.Write(c) = a.Read(c)[1]; return nil }, a.In(), got.Out()))
		rt.Go(paint(a.Range(1, 2), -1))
		wantValue(t, ctx, got, i)
		must(t, s.Close())
	}
}

func TestDroppedViewsAreCollected(t *testing.T) {
	rt, ctx := start(t)
	const n = 5000
	a := counting(rt, n)
	var views []weak.Pointer[gears.Array[int]]
	for i := range n {
		view := a.Range(i, i+1)
		views = append(views, weak.Make(view))
		if rt.Go(paint(view, 1)); i%100 == 99 {
			must(t, rt.Wait(ctx))
		}
	}
	runtime.GC()
	if alive := len(slices.DeleteFunc(views, func(v weak.Pointer[gears.Array[int]]) bool { return v.Value() == nil })); alive > n/10 {
		t.Errorf("%d of %d views are alive", alive, n)
	}
	runtime.KeepAlive(a)
}

// BenchmarkViews is the cost of a gear that writes a new view and reads its halo in another array.
func BenchmarkViews(b *testing.B) {
	for name, side := range map[string]int{"16 tiles": 4, "65536 tiles": 256} {
		b.Run(name, func(b *testing.B) {
			rt, ctx := start(b)
			from, to := counting(rt, 4*side, 4*side), counting(rt, 4*side, 4*side)
			for i := 0; b.Loop(); i++ {
				if i%(side*side) == 0 {
					from, to = to, from
				}
				x, y := 4*(i%side), 4*(i/side%side)
				rt.Go(gears.Func("step", func(*gears.Context) error { return nil }, from.Tile(x, y, x+4, y+4).Halo(1).In(), to.Tile(x, y, x+4, y+4).Out()))
			}
			must(b, rt.Wait(ctx))
		})
	}
}
