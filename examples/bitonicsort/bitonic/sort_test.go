package bitonic_test

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/gogears/gogears/cudaworker"
	"github.com/gogears/gogears/examples/bitonicsort/bitonic"
	"github.com/gogears/gogears/examples/internal/clitest"
	"github.com/gogears/gogears/gears"
	"github.com/gogears/gogears/internal/compiler/difftest"
)

// A keyType converts between keys and their bits.
type keyType[T bitonic.Key] struct {
	from func(uint64) T
	bits func(T) uint64
}

func integers[T int32 | uint32 | int64]() keyType[T] {
	return keyType[T]{func(b uint64) T { return T(b) }, func(k T) uint64 { return uint64(k) }}
}

var (
	float32s = keyType[float32]{
		func(b uint64) float32 { return math.Float32frombits(uint32(b)) },
		func(k float32) uint64 { return uint64(math.Float32bits(k)) },
	}
	float64s = keyType[float64]{math.Float64frombits, math.Float64bits}
)

// edges has, for both widths and signs, the extreme integers, zero, infinity and
// the first and last NaN.
var edges = func() (bits []uint64) {
	for _, b := range []uint64{0, 1, 0x7f800000, 0x7f800001, math.MaxInt32, 0x7ff << 52, 0x7ff<<52 + 1, math.MaxInt64} {
		bits = append(bits, b, b|1<<31, b|1<<63)
	}
	return bits
}()

// draw makes n keys, of which about edgesInTen in ten are edges.
func (kt keyType[T]) draw(n int, seed uint64, edgesInTen int) []T {
	random := rand.New(rand.NewPCG(seed, 0))
	keys := make([]T, n)
	for i := range keys {
		keys[i] = kt.from(random.Uint64())
		if random.IntN(10) < edgesInTen {
			keys[i] = kt.from(edges[random.IntN(len(edges))])
		}
	}
	return keys
}

func (kt keyType[T]) patterns(keys []T) []uint64 {
	bits := make([]uint64, len(keys))
	for i, k := range keys {
		bits[i] = kt.bits(k)
	}
	slices.Sort(bits)
	return bits
}

func (kt keyType[T]) check(rt gears.Owner, keys []T) error {
	want := kt.patterns(keys)
	a := gears.FromSlice(rt, keys)
	bitonic.Sort(rt, a)
	switch got, err := a.Take(context.Background()); {
	case err != nil:
		return err
	case !slices.IsSortedFunc(got, cmp.Compare):
		return errors.New("out of order")
	case !slices.Equal(kt.patterns(got), want):
		return errors.New("bit patterns changed")
	}
	return nil
}

func (kt keyType[T]) property(rt *gears.Runtime) func(*testing.T) {
	return rapid.MakeCheck(func(t *rapid.T) {
		n := rapid.IntRange(0, 1<<rapid.IntRange(0, 15).Draw(t, "bits")+1).Draw(t, "n")
		keys := kt.draw(n, rapid.Uint64().Draw(t, "seed"), rapid.IntRange(0, 10).Draw(t, "edges"))
		if err := kt.check(rt, keys); err != nil {
			t.Fatal(err)
		}
	})
}

func TestEveryType(t *testing.T) {
	clitest.EachDevice(t, func(t *testing.T, _ string, rt *gears.Runtime) {
		t.Run("int32", integers[int32]().property(rt))
		t.Run("uint32", integers[uint32]().property(rt))
		t.Run("int64", integers[int64]().property(rt))
		t.Run("float32", float32s.property(rt))
		t.Run("float64", float64s.property(rt))
	})
}

func TestLengths(t *testing.T) {
	clitest.EachDevice(t, func(t *testing.T, device string, rt *gears.Runtime) {
		lengths := []int{4095, 4096, 4097, 8191, 8192, 8193, 1 << 16, 150001}
		if device == "gpu" && !testing.Short() {
			lengths = append(lengths, 1<<23+54321)
		}
		for _, n := range lengths {
			if err := errors.Join(
				float32s.check(rt, float32s.draw(n, 1, 1)),
				integers[int64]().check(rt, integers[int64]().draw(n, 1, 1)),
			); err != nil {
				t.Errorf("%d keys: %v", n, err)
			}
		}
	})
}

func TestEveryKindOfCPUCode(t *testing.T) {
	difftest.EachCPU(t, func(t *testing.T, s *gears.Scope) {
		for _, n := range []int{1, 17, 1000, 1024, 1025, 8192, 8207, 1 << 16, 150001} {
			for _, atEnd := range []bool{false, true} {
				sortFenced(t, s, integers[int32]().draw(n, 2, 1), atEnd)
				sortFenced(t, s, integers[int64]().draw(n, 2, 1), atEnd)
			}
		}
	})
}

func TestVectorCodeMovesWholeVectors(t *testing.T) {
	difftest.Vectorised(t, "sortTiles_int32_0", "sortTiles_int64_0", "descend_int32_0", "descend_int64_0", "turn_int32_0", "turn_int64_0")
	if assembly, err := os.ReadFile("gears_gen_amd64.s"); err != nil || bytes.Contains(assembly, []byte("GATHER")) {
		t.Errorf("some keys are gathered, or %v", err)
	}
}

func sortFenced[K int32 | int64](t *testing.T, s *gears.Scope, keys []K, atEnd bool) {
	t.Helper()
	a := difftest.Fenced(t, s, keys, atEnd)
	bitonic.Sort(s, a)
	slices.Sort(keys)
	if got, err := a.Take(t.Context()); err != nil || !slices.Equal(got, keys) {
		t.Errorf("%d keys of %T are not sorted: %v", len(keys), keys[0], err)
	}
}

func TestInsideAGear(t *testing.T) {
	clitest.EachDevice(t, func(t *testing.T, _ string, rt *gears.Runtime) {
		a := gears.FromSlice(rt, float32s.draw(20000, 1, 1))
		rt.Go(gears.Func("parent", func(c *gears.Context) error {
			bitonic.Sort(c, a)
			return nil
		}, a.InOut()))
		if got, err := a.Take(t.Context()); err != nil || !slices.IsSorted(got) {
			t.Errorf("not sorted: %v", err)
		}
	})
}

func TestOnlyTheKeysMove(t *testing.T) {
	clitest.EachDevice(t, func(t *testing.T, device string, rt *gears.Runtime) {
		const n = 20000
		if err := errors.Join(float64s.check(rt, float64s.draw(n, 1, 1)), rt.Wait(t.Context())); err != nil {
			t.Fatal(err)
		}
		want := map[string]int64{"gpu": 8 * n}[device]
		if s := rt.Stats(); s.UploadBytes != want || s.DownloadBytes != want || s.DeviceBytes != 0 {
			t.Errorf("got %+v, want %d bytes each way and none held", s, want)
		}
	})
}

func TestPinnedToAMissingGPU(t *testing.T) {
	rt, err := gears.New()
	if err != nil {
		t.Fatal(err)
	}
	defer rt.Close()
	a := gears.FromSlice(rt, []float32{2, 1})
	bitonic.SortOn(rt, a, gears.GPU)
	if err := a.Wait(t.Context()); !errors.Is(err, gears.ErrNoGPU) {
		t.Errorf("got %v", err)
	}
}

func ExampleSort() {
	rt, err := gears.New()
	if err != nil {
		panic(err)
	}
	defer rt.Close()

	a := gears.FromSlice(rt, []float64{2.5, math.NaN(), -1})
	bitonic.Sort(rt, a)
	fmt.Println(a.Take(context.Background()))
	// Output: [NaN -1 2.5] <nil>
}

func BenchmarkSort(b *testing.B) {
	b.Run("int32", integers[int32]().benchmark)
	b.Run("int64", integers[int64]().benchmark)
	b.Run("float32", float32s.benchmark)
}

func (kt keyType[T]) benchmark(b *testing.B) {
	rt, err := gears.New(gears.WithPreferred(gears.GPU), cudaworker.IfPresent())
	if err != nil {
		b.Fatal(err)
	}
	defer rt.Close()
	// The network does the same work on keys that are already sorted.
	a := gears.FromSlice(rt, kt.draw(1<<24, 1, 0))
	sort := func() {
		bitonic.Sort(rt, a)
		if err := a.Wait(b.Context()); err != nil {
			b.Fatal(err)
		}
	}
	sort()
	for b.Loop() {
		sort()
	}
}
