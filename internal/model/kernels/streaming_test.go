package kernels

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"
	"unsafe"

	"github.com/gogears/gogears/cudaworker"
	"github.com/gogears/gogears/gears"
	"github.com/gogears/gogears/internal/cuda"
	"github.com/gogears/gogears/internal/gputest"
	"github.com/gogears/gogears/internal/simcuda"
)

// bus is a driver that notes the direction of each copy, and can hold up uploads.
type bus struct {
	cuda.Driver
	mu       sync.Mutex
	copies   []byte // 'u' or 'd'
	onUpload func()
}

func (b *bus) note(direction byte) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.copies = append(b.copies, direction)
}

func (b *bus) Upload(dst cuda.Pointer, src unsafe.Pointer, bytes uint64, s cuda.Stream) error {
	if b.note('u'); b.onUpload != nil {
		b.onUpload()
	}
	return b.Driver.Upload(dst, src, bytes, s)
}

func (b *bus) Download(dst unsafe.Pointer, src cuda.Pointer, bytes uint64, s cuda.Stream) error {
	b.note('d')
	return b.Driver.Download(dst, src, bytes, s)
}

// overlapped reports whether a download came before an upload, since the last call.
func (b *bus) overlapped() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	copies := b.copies
	b.copies = nil
	first := slices.Index(copies, 'd')
	return first >= 0 && slices.Contains(copies[first:], 'u')
}

// watched starts a runtime that streams in slabs of 2 KiB, on a device that is
// audited when the test ends.
func watched(t *testing.T) (*gears.Runtime, *bus, *simcuda.Device) {
	t.Helper()
	sim := simcuda.New(simcuda.Config{})
	b := &bus{Driver: sim}
	rt := start(t, gears.WithCPUs(2), gears.WithPreferred(gears.GPU), cudaworker.Required(func(s *cuda.Settings) {
		s.Load, s.StreamBytes = func() (cuda.Driver, error) { return b, nil }, 512
	}))
	t.Cleanup(func() {
		_ = rt.Close() // some tests leave failures behind on purpose
		must(t, sim.Audit())
	})
	return rt, b, sim
}

// together spawns a stretch that does not start until all of it is linked.
func together(rt *gears.Runtime, a *gears.Array[uint32], stretch func()) {
	open := make(chan struct{})
	defer close(open)
	rt.Go(gears.Func("gate", func(*gears.Context) error { <-open; return nil }, a.InOut()))
	stretch()
	_ = gears.NewValue(rt, 0).Wait(context.Background()) // which links all before it
}

func scaled(values []uint32, ks ...uint32) []uint32 {
	values = slices.Clone(values)
	for _, k := range ks {
		each(gears.Index{X: len(values), Y: 1}, func(i gears.Index) { scale(i, k, values) })
	}
	return values
}

// roundTrip scales a twice on the GPU, and has a gear read the result.
func roundTrip(ctx context.Context, rt *gears.Runtime, a *gears.Array[uint32], input []uint32) (got []uint32, err error) {
	if err := a.CopyFrom(ctx, input, 0); err != nil {
		return nil, err
	}
	together(rt, a, func() {
		rt.Go(scaleGear(1, a).Iterate(a.Len()))
		rt.Go(scaleGear(2, a).Iterate(a.Len()))
		rt.Go(gears.Func("look", func(c *gears.Context) error { got = slices.Clone(a.Read(c)); return nil }, a.In()))
	})
	err = rt.Wait(ctx)
	return got, err
}

func TestAReusedArrayIsStreamedBothWaysAndLocked(t *testing.T) {
	rt, bus, sim := watched(t)
	const n = 40_000
	a := gears.NewArray[uint32](rt, n)
	for round := range 4 {
		input := pattern(n, round)
		got, err := roundTrip(t.Context(), rt, a, input)
		must(t, compare(got, err, scaled(input, 1, 2), nil))
		// The first time, nothing says that the body is going to read.
		if overlapped := bus.overlapped(); overlapped != (round > 0) {
			t.Errorf("round %d: uploads and downloads overlapped: %v", round, overlapped)
		}
		if locks, want := sim.Calls("LockHost"), min(round/2, 1); locks != want {
			t.Errorf("round %d: %d arrays were page-locked, want %d", round, locks, want)
		}
	}
	if s := rt.Stats(); s.UploadBytes != 4*4*n || s.DownloadBytes != 4*4*n {
		t.Errorf("%d bytes went up and %d down, want %d each way", s.UploadBytes, s.DownloadBytes, 4*4*n)
	}
	if _, err := a.Take(t.Context()); err != nil || sim.Calls("UnlockHost") != 1 {
		t.Errorf("Take returned %v, and unlocked %d arrays", err, sim.Calls("UnlockHost"))
	}
}

func TestAResultThatNobodyReadsStaysOnTheGPU(t *testing.T) {
	rt, _, _ := watched(t)
	a := gears.FromSlice(rt, pattern(9000, 1))
	together(rt, a, func() {
		rt.Go(scaleGear(1, a).Iterate(a.Len()))
		rt.Go(gears.Func("hand on", func(c *gears.Context) error {
			c.Go(scaleGear(2, a).Iterate(a.Len()))
			return nil
		}, a.InOut()))
	})
	var last [1]uint32
	must(t, a.CopyTo(t.Context(), last[:], a.Len()-1))
	if s := rt.Stats(); s.DownloadBytes != 4 || last[0] != scaled(pattern(9000, 1), 1, 2)[8999] {
		t.Errorf("got %d, for which %d bytes were downloaded", last[0], s.DownloadBytes)
	}
}

func TestCancellingStopsAStream(t *testing.T) {
	rt, bus, sim := watched(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	bus.onUpload = cancel
	s := rt.NewScope(ctx)
	input, out := gears.FromSlice(rt, pattern(90_000, 1)), gears.NewArray[uint32](rt, 90_000)
	s.Go(addGear(input, input, out).Iterate(out.Len()))
	if err := out.Wait(t.Context()); !errors.Is(err, context.Canceled) || sim.Calls("Launch") > 12 {
		t.Errorf("the output has the error %v after %d launches", err, sim.Calls("Launch"))
	}
	must(t, s.Close())
	rt.Go(scaleGear(3, input).Iterate(input.Len()))
	got, err := input.Get(t.Context())
	must(t, compare(got, err, scaled(pattern(90_000, 1), 3), nil))
}

// A stream overwrites the host's copy as it goes, so one that is cut short must
// never pass for good, nor be run again on the CPU.
func TestADriverFailureInAStreamGivesNoWrongResult(t *testing.T) {
	input := pattern(5000, 1)
	want := scaled(input, 1, 2)
	for _, method := range []string{"Alloc", "LoadModule", "AllocHost", "Upload", "RecordEvent", "WaitEvent", "Launch", "Download", "SyncEvent"} {
		for _, result := range []cuda.Result{cuda.Unknown, cuda.IllegalAddress} {
			for _, call := range []int{1, 2, 5} {
				t.Run(method, func(t *testing.T) {
					rt, _, sim := watched(t)
					a := gears.NewArray[uint32](rt, len(input))
					if method != "Alloc" && method != "LoadModule" && method != "AllocHost" {
						_, err := roundTrip(t.Context(), rt, a, input)
						must(t, err)
					}
					sim.FailCall(method, call, result)
					if got, err := roundTrip(t.Context(), rt, a, input); err == nil {
						must(t, compare(got, nil, want, nil))
					}
					if got, err := a.Get(t.Context()); err == nil {
						must(t, compare(got, nil, want, nil))
					}
				})
			}
		}
	}
}

// Large enough for every lane, and repeated until the arrays are page-locked.
func TestStreamingOnARealGPU(t *testing.T) {
	rt, err := gears.New(gears.WithPreferred(gears.GPU), cudaworker.Required())
	gputest.Need(t, err)
	defer finish(t, rt, new(gears.Stats))
	const n = 20_000_003
	// These two share a page.
	both := make([]uint32, 2*n)
	a, out := gears.FromSlice(rt, both[:n]), gears.FromSlice(rt, both[n:])
	for round := range 7 {
		input := pattern(n, round)
		must(t, a.CopyFrom(t.Context(), input, 0))
		rt.Go(scaleGear(1, a).Iterate(n))
		rt.Go(addGear(a, a, out).Iterate(n))
		want := scaled(input, 1)
		each(gears.Index{X: n, Y: 1}, func(i gears.Index) { add(i, want, want, want) })
		got, err := out.Get(t.Context())
		must(t, compare(got, err, want, nil))
	}
}
