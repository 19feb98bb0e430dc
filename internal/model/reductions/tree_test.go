package reductions

import (
	"fmt"
	"math/bits"
	"testing"

	"github.com/gogears/gogears/gears"
	"github.com/gogears/gogears/internal/compiler/difftest"
)

// reduced is the order of a kernel's reduction as the manual states it. It shares no
// code with the runtime or the compiler, so a change in either shows.
func reduced[T any](total T, extent gears.Index, at func(gears.Index) T, op func(T, T) T) T {
	n := extent.X * extent.Y * extent.Z
	if n == 0 {
		return total
	}
	span := max(256, 1<<((bits.Len(uint(n))+1)/2))
	rows, planes := max(span/extent.X, 1), max(span/(extent.X*extent.Y), 1)
	type part = map[int]T
	add := func(p part, lane int, v T) {
		if old, ok := p[lane]; ok {
			v = op(old, v)
		}
		p[lane] = v
	}
	halved := func(p part) T {
		for half := 128; half > 0; half /= 2 {
			for lane := range half {
				if v, ok := p[lane+half]; ok {
					add(p, lane, v)
				}
			}
		}
		return p[0]
	}
	var parts []part
	byCorner := map[gears.Index]part{}
	for number := range n {
		i := gears.Index{X: number % extent.X, Y: number / extent.X % extent.Y, Z: number / extent.X / extent.Y}
		corner := gears.Index{X: i.X / span, Y: i.Y / rows, Z: i.Z / planes}
		if byCorner[corner] == nil {
			byCorner[corner] = part{}
			parts = append(parts, byCorner[corner])
		}
		add(byCorner[corner], i.X%256, at(i))
	}
	all := part{}
	for number, p := range parts {
		add(all, number%256, halved(p))
	}
	return op(total, halved(all))
}

func expect[T any](t *testing.T, total *gears.Value[T], want T, about ...any) {
	t.Helper()
	if got, err := total.Take(t.Context()); err != nil || !difftest.Same(got, want) {
		t.Errorf("%s: got %v, %v; want %v", fmt.Sprint(about...), got, err, want)
	}
}

func line(n int) gears.Index { return gears.Index{X: n, Y: 1, Z: 1} }

// wobbly values have sums that depend on the order.
func wobbly(n int) []float32 {
	values := make([]float32, n)
	for i := range values {
		values[i] = float32(int32(mix(mark(i), mark(i)))) / 3
	}
	return values
}

func TestTheTreeDependsOnTheExtentAloneRealGPU(t *testing.T) {
	difftest.Vectorised(t)
	extents := []gears.Index{
		line(0), line(1), line(2), line(129), line(255), line(256), line(257), line(70_001),
		{X: 5, Y: 0, Z: 2}, {X: 3, Y: 200, Z: 1}, {X: 300, Y: 7, Z: 2}, {X: 2, Y: 3, Z: 100}, {X: 1, Y: 1, Z: 300},
	}
	difftest.EachDevice(t, func(t *testing.T, s *gears.Scope, device gears.Device) {
		for _, e := range extents {
			total := gears.NewValue[mark](s, 7)
			s.Go(traceGear(3, total).Iterate(e.X, e.Y, e.Z).On(device))
			expect(t, total, reduced(7, e, func(i gears.Index) mark { return trace(i, 3) }, mix), e)
		}
	})
}

// From 2^18 indices on, a part is long enough for the unrolled phase.
func TestFloatsHaveTheSameBitsEverywhereRealGPU(t *testing.T) {
	values := wobbly(1<<18 + 1024 + 300)
	want, inOrder := reduced(0.5, line(len(values)), func(i gears.Index) float32 { return values[i.X] }, gears.Sum), float32(0.5)
	for _, v := range values {
		inOrder += v
	}
	if inOrder == want {
		t.Fatal("these values cannot tell one order from another")
	}
	difftest.EachDevice(t, func(t *testing.T, s *gears.Scope, device gears.Device) {
		total := gears.NewValue[float32](s, 0.5)
		s.Go(sumGear(difftest.Fenced(t, s, values, true), total).Iterate(len(values)).On(device))
		expect(t, total, want)
	})
}

// So many parts reach the unrolled phase of a GPU's fold.
func TestAFoldOfManyPartsRealGPU(t *testing.T) {
	e := gears.Index{X: 1025, Y: 2100, Z: 1}
	want := reduced(0, e, func(i gears.Index) mark { return trace(i, 1) }, mix)
	difftest.EachDevice(t, func(t *testing.T, s *gears.Scope, device gears.Device) {
		total := gears.NewValue[mark](s, 0)
		s.Go(traceGear(1, total).Iterate(e.X, e.Y).On(device))
		expect(t, total, want)
	})
}

func TestOperatorsOfTheUsersRealGPU(t *testing.T) {
	const width, height = 301, 23
	cells, multiples, longs := make([]float64, width*height), make([]uint32, 700), make([]int64, 1500)
	for i := range cells {
		cells[i] = -float64(1 + i%977)
	}
	cells[4000], cells[6000] = -0.5, -0.5
	for i := range multiples {
		multiples[i] = 21 * uint32(i+5)
	}
	for i := range longs {
		longs[i] = int64(i) << 33
	}
	difftest.EachDevice(t, func(t *testing.T, s *gears.Scope, device gears.Device) {
		top, common, long := gears.NewValue(s, peak[float64]{-9, -1}), gears.NewValue[uint32](s, 21*64), gears.NewValue[int64](s, 1)
		s.Go(highestGear(gears.FromSlice(s, append([]float64(nil), cells...), width, height), top).Iterate(width, height).On(device))
		s.Go(divisorGear(difftest.Fenced(t, s, multiples, true), common).Iterate(len(multiples)).On(device))
		s.Go(sumGear(difftest.Fenced(t, s, longs, true), long).Iterate(len(longs)).On(device))
		expect(t, top, peak[float64]{-0.5, 4000}, "a struct")
		expect(t, common, 21, "an operator with no identity")
		expect(t, long, 1+1499*750<<33, "int64")
	})
}
