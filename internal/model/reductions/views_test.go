package reductions

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/gogears/gogears/gears"
	"github.com/gogears/gogears/internal/compiler/difftest"
)

func TestViewsReduceLikeArraysRealGPU(t *testing.T) {
	const width, height = 2051, 131
	values, cells := wobbly(width*height), make([]float64, 300*20)
	for i := range cells {
		cells[i] = float64(mix(mark(i), 1))
	}
	// The first range is long enough for wide loads, and is not aligned for them.
	ranges, tiles := [][2]int{{3, len(values) - 1}, {0, 700}, {1, 2}}, [][4]int{{1, 2, 290, 9}, {7, 11, 33, 5}}
	var want float32
	for _, r := range ranges {
		want = reduced(want, line(r[1]-r[0]), func(i gears.Index) float32 { return values[r[0]+i.X] }, gears.Sum)
	}
	difftest.EachDevice(t, func(t *testing.T, s *gears.Scope, device gears.Device) {
		a, grid, total := gears.FromSlice(s, slices.Clone(values)), gears.FromSlice(s, slices.Clone(cells), 300, 20), gears.NewValue[float32](s, 0)
		for _, r := range ranges {
			s.Go(sumGear(a.Range(r[0], r[1]), total).Iterate(r[1] - r[0]).On(device))
		}
		expect(t, total, want)
		for _, b := range tiles {
			top, extent := gears.NewValue(s, peak[float64]{}), gears.Index{X: b[2], Y: b[3], Z: 1}
			s.Go(highestGear(grid.Tile(b[0], b[1], b[0]+b[2], b[1]+b[3]), top).Iterate(b[2], b[3]).On(device))
			plain := gears.GridOf(cells[b[1]*300+b[0]:], b[2], b[3], 300)
			expect(t, top, reduced(peak[float64]{}, extent, func(i gears.Index) peak[float64] { return highest(i, plain) }, higher), b)
		}
	})
}

func TestGearsThatCommuteOnAViewPassOneThatWaits(t *testing.T) {
	rt := open(t)
	a := gears.NewArray[mark](rt, 8)
	half, first, second := a.Range(0, 4), gears.EmptyValue[mark](rt), gears.NewValue[mark](rt, 1)
	rt.Go(bumpGear(half, first).Iterate(4).Commute(half))
	rt.Go(bumpGear(a.Range(4, 8), second).Iterate(4))
	rt.Go(gears.Func("second", func(c *gears.Context) error {
		half.Write(c)[0], *first.Write(c) = 100, 10
		return nil
	}, half.InOut(), first.Out()).Commute(half))
	if got, err := a.Get(t.Context()); err != nil || !slices.Equal(got, []mark{110, 10, 10, 10, 1, 1, 1, 1}) {
		t.Fatalf("got %v, %v", got, err)
	}
}

// Additions commute, and any other step shows if it has been passed.
func TestCommutingOnOverlappingViews(t *testing.T) {
	const n = 12
	rapid.Check(t, func(t *rapid.T) {
		rt := start(t, workers(t))
		defer rt.Close()
		a, seen, want, wantSeen := gears.NewArray[mark](rt, n), gears.NewValue[mark](rt, 0), make([]mark, n), mark(0)
		ranges := [][2]int{{0, n}, {0, 6}, {0, 6}, {6, n}, {4, 8}}
		views := []*gears.Array[mark]{a}
		for _, r := range ranges[1:] {
			views = append(views, a.Range(r[0], r[1]))
		}
		for number := range rapid.IntRange(1, 40).Draw(t, "steps") {
			k, s := rapid.SampledFrom([]int{0, 0, 1, 1, 1, 1, 2, 3, 4}).Draw(t, "view"), step{Yields: rapid.SampledFrom([]int{0, 30}).Draw(t, "yields")}
			v, model := views[k], want[ranges[k][0]:ranges[k][1]]
			update := func(f func(mark) mark, more ...gears.Arg) gears.Gear {
				for i := range model {
					model[i] = f(model[i])
				}
				return gears.Func("update", func(c *gears.Context) error {
					old := slices.Clone(v.Read(c))
					err := s.work()
					for i := range old {
						v.Write(c)[i] = f(old[i])
					}
					return err
				}, append(more, v.InOut())...)
			}
			add := func(x mark) mark { return x + mark(number) }
			switch rapid.SampledFrom([]string{"add", "add", "add", "add", "add and hold", "mix", "read"}).Draw(t, "action") {
			case "add":
				rt.Go(update(add).Commute(v))
			case "add and hold":
				rt.Go(update(add, views[[...]int{0, 3, 3, 1, 4}[k]].In()).Commute(v)) // itself, or one apart
			case "mix":
				rt.Go(update(func(x mark) mark { return mix(x, 1) }))
			case "read":
				wantSeen = mix(wantSeen, model[0]^model[len(model)-1]<<1)
				rt.Go(gears.Reduce("read", seen, mix, func(c *gears.Context) (mark, error) {
					err := s.work()
					return v.Read(c)[0] ^ v.Read(c)[v.Len()-1]<<1, err
				}, v.In()))
			}
		}
		got, err := a.Get(t.Context())
		if gotSeen, _ := seen.Get(t.Context()); err != nil || !slices.Equal(got, want) || gotSeen != wantSeen {
			t.Fatalf("got %v, %v, %v; want %v, %v", got, gotSeen, err, want, wantSeen)
		}
	})
}

func TestCommuteTakesAnyViewOfTheSameRectangle(t *testing.T) {
	rt := open(t)
	a, one := gears.NewArray[mark](rt, 4), gears.NewValue[mark](rt, 1)
	spawn := func(o gears.Owner) {
		gears.Go(o, bumpGear(a.Range(0, 2), one).Iterate(2).Commute(a.Range(0, 2), a.Range(0, 2)))
		gears.Go(o, bumpGear(a, one).Iterate(4).Commute(a.Range(0, 4)))
	}
	spawn(rt)
	rt.Go(gears.Func("parent", func(c *gears.Context) error { spawn(c); return nil }, a.InOut(), one.In()))
	if got, err := a.Get(t.Context()); err != nil || !slices.Equal(got, []mark{4, 4, 2, 2}) {
		t.Fatalf("got %v, %v", got, err)
	}
}
