package worker_test

import (
	"errors"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/gogears/gogears/cudaworker"
	"github.com/gogears/gogears/gears"
	"github.com/gogears/gogears/internal/audit"
	"github.com/gogears/gogears/internal/simcuda"
	"github.com/gogears/gogears/worker"
)

func withBoard(t rapid.TB, options ...gears.Option) *gears.Runtime {
	rt, err := audit.Start(t, append(options, gears.WithBackend(func() (worker.Backend[instruction], error) { return new(board), nil }))...)
	if err != nil {
		t.Fatal(err)
	}
	return rt
}

var addOnce = gears.BackendKernel("add", instruction{1})

// There are more arrays than the board has blocks, and some gears work on halves.
func TestABackendKeepsSpawnOrder(t *testing.T) {
	var evictions int64
	rapid.Check(t, func(t *rapid.T) {
		rt := withBoard(t, cudaworker.Required(simcuda.New(simcuda.Config{}).Option()))
		defer rt.Close()
		var arrays [6]*gears.Array[byte]
		var want [len(arrays)][]byte
		for i := range arrays {
			want[i] = []byte{byte(i), 3, 5, 7}
			arrays[i] = gears.FromSlice(rt, slices.Clone(want[i]))
		}
		pick := rapid.IntRange(0, len(arrays)-1)
		for range rapid.IntRange(1, 60).Draw(t, "gears") {
			i, j := pick.Draw(t, "to"), pick.Draw(t, "from")
			to, from, lo := arrays[i], arrays[j], 2*rapid.IntRange(0, 1).Draw(t, "half")
			if lo > 0 {
				to, from = to.Range(lo, 4), from.Range(lo, 4)
			}
			both := gears.Func("add", func(c *gears.Context) error {
				for x := range c.Indices() {
					to.Write(c)[x.X] += from.Read(c)[x.X]
				}
				return nil
			}, to.InOut(), from.In()).GPU(addOnce).Iterate(to.Len())
			rt.Go(both.On(rapid.SampledFrom([]gears.Device{gears.GPU, gears.CPU, gears.Anywhere}).Draw(t, "pin")))
			for x := lo; x < 4; x++ {
				want[i][x] += want[j][x]
			}
		}
		for i, a := range arrays {
			if got, err := a.Get(t.Context()); err != nil || !slices.Equal(got, want[i]) {
				t.Fatalf("array %d is %v, %v; want %v", i, got, err, want[i])
			}
		}
		if err := rt.Close(); err != nil || rt.Stats().DeviceBytes != 0 {
			t.Fatalf("Close returned %v, and left %d bytes", err, rt.Stats().DeviceBytes)
		}
		evictions += rt.Stats().Evictions
	})
	if evictions == 0 {
		t.Error("nothing was evicted")
	}
}

func TestABackendFailsOneGearAtATime(t *testing.T) {
	rt := withBoard(t)
	defer rt.Close()
	fresh := func() gears.Arg { return gears.NewArray[byte](rt, 1).InOut() }
	for kind, gear := range map[error]gears.Gear{
		gears.ErrPanic:       addOnce.With(fresh(), fresh()).Iterate(2),
		gears.ErrOutOfMemory: addOnce.With(fresh(), fresh(), fresh(), fresh()),
		gears.ErrNoGPU:       gears.BackendKernel("other", 7).With(fresh()),
	} {
		rt.Go(gear)
		if err := rt.Wait(t.Context()); !errors.Is(err, kind) {
			t.Errorf("got %v, want %v", err, kind)
		}
		rt.Go(addOnce.With(fresh(), fresh()))
		if err := rt.Wait(t.Context()); err != nil {
			t.Errorf("after %v: %v", kind, err)
		}
	}
}

// A smallBoard has blocks of up to 16 bytes, and cannot be sent a 99.
type smallBoard struct{ board }

func (b *smallBoard) Alloc(bytes int) (uint64, error) {
	if bytes > 16 {
		return 0, gears.ErrOutOfMemory
	}
	return b.board.Alloc(bytes)
}

func (b *smallBoard) Upload(address uint64, src []byte) error {
	if src[0] == 99 {
		panic("planted")
	}
	return b.board.Upload(address, src)
}

func TestABackendWithViewsAndLittleMemory(t *testing.T) {
	rt, err := gears.New(gears.WithPreferred(gears.GPU),
		gears.WithBackend(func() (worker.Backend[instruction], error) { return new(smallBoard), nil }))
	if err != nil {
		t.Fatal(err)
	}
	defer rt.Close()
	ones := gears.FromSlice(rt, []byte{1, 1})
	check := func(what string, a *gears.Array[byte], want []byte, kind error) {
		t.Helper()
		if got, err := a.Get(t.Context()); !errors.Is(err, kind) || !slices.Equal(got, want) {
			t.Errorf("%s: got %v, %v; want %v, %v", what, got, err, want, kind)
		}
	}

	large := gears.NewArray[byte](rt, 100)
	rt.Go(addOnce.With(large.Range(1, 3).InOut(), ones.In()).Iterate(2))
	check("a part of a large array", large.Range(0, 4), []byte{0, 1, 1, 0}, nil)

	both := gears.Func("both", func(c *gears.Context) error { large.Write(c)[0]++; return nil }, large.InOut(), ones.In()).GPU(addOnce)
	rt.Go(both)
	rt.Go(both)
	rt.Go(addOnce.With(large.Range(0, 2).InOut(), ones.In()).Iterate(2))
	check("a gear that fits only the CPU", large.Range(0, 4), []byte{3, 2, 1, 0}, nil)
	rt.Go(both.On(gears.GPU))
	check("the same, pinned", large, nil, gears.ErrOutOfMemory)

	column := gears.NewArray[byte](rt, 4, 2).Tile(0, 0, 1, 2)
	rt.Go(addOnce.With(column.InOut(), ones.In(), column.Stride()))
	check("a tile with its stride", column, []byte{1, 0}, nil)
	rt.Go(addOnce.With(column.InOut(), ones.In()).Iterate(2))
	check("a tile without", column, nil, gears.ErrArguments)

	rt.Go(addOnce.With(ones.InOut(), gears.FromSlice(rt, []byte{99}).In()))
	check("a panic in a transfer", ones, nil, gears.ErrPanic)
}
