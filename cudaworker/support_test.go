package cudaworker_test

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gogears/gogears/cudaworker"
	"github.com/gogears/gogears/gears"
	"github.com/gogears/gogears/internal/gputest"
	"github.com/gogears/gogears/internal/simcuda"
)

// A rig is a runtime with a GPU, real or simulated.
type rig struct {
	testing.TB
	*gears.Runtime
	ctx context.Context
}

func newRig(tb testing.TB, options ...cudaworker.Option) *rig {
	tb.Helper()
	if len(options) == 0 {
		return realRig(tb)
	}
	rt, err := gears.New(gears.WithPreferred(gears.GPU), cudaworker.Required(options...), gears.WithCPUs(4))
	return rigOf(tb, rt, err)
}

func realRig(tb testing.TB, options ...cudaworker.Option) *rig {
	tb.Helper()
	rt, err := gears.New(gears.WithPreferred(gears.GPU), cudaworker.Required(options...), gears.WithCPUs(4))
	gputest.Need(tb, err)
	return rigOf(tb, rt, nil)
}

func rigOf(tb testing.TB, rt *gears.Runtime, err error) *rig {
	tb.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	r := &rig{tb, rt, ctx}
	r.must(err)
	tb.Cleanup(func() {
		cancel()
		_ = rt.Close() // some tests leave failures behind on purpose
		if held := rt.Stats().DeviceBytes; held != 0 {
			tb.Errorf("%d bytes of the GPU are held after Close", held)
		}
	})
	return r
}

// simulated returns a rig whose use of the driver is checked when the test ends.
func simulated(t *testing.T, config simcuda.Config, options ...cudaworker.Option) (*rig, *simcuda.Device) {
	t.Helper()
	special := config.Kernels
	config.Kernels = maps.Clone(twins)
	maps.Copy(config.Kernels, special)
	sim := simcuda.New(config)
	t.Cleanup(func() { checkDriver(t, sim) })
	return newRig(t, append(options, sim.Option())...), sim
}

func checkDriver(t *testing.T, sim *simcuda.Device) {
	t.Helper()
	if err := sim.Audit(); err != nil {
		t.Error(err)
	}
}

// onBoth runs a test on the simulated device and on the real one.
func onBoth(t *testing.T, test func(*rig)) {
	t.Helper()
	t.Run("simulated", func(t *testing.T) {
		r, _ := simulated(t, simcuda.Config{})
		test(r)
	})
	t.Run("gpu", func(t *testing.T) { test(newRig(t)) })
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) wantErr(err, kind error, words ...string) {
	r.Helper()
	if !errors.Is(err, kind) {
		r.Fatalf("got error %v, want %v", err, kind)
	}
	for _, word := range words {
		if !strings.Contains(err.Error(), word) {
			r.Fatalf("error %q does not mention %q", err, word)
		}
	}
}

func (r *rig) want(a array, want []int32) {
	r.Helper()
	got, err := a.Get(r.ctx)
	r.must(err)
	if !slices.Equal(got, want) {
		at := 0
		for got[at] == want[at] {
			at++
		}
		r.Fatalf("element %d of %d is %d, want %d", at, len(want), got[at], want[at])
	}
}

func (r *rig) wantMoved(up, down int64) {
	r.Helper()
	if s := r.Stats(); s.UploadBytes != up || s.DownloadBytes != down {
		r.Fatalf("%d bytes went up and %d down, want %d and %d", s.UploadBytes, s.DownloadBytes, up, down)
	}
}
