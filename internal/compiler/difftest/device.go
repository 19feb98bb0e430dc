package difftest

import (
	"sync"
	"testing"
	"time"

	"github.com/gogears/gogears/cudaworker"
	"github.com/gogears/gogears/gears"
	"github.com/gogears/gogears/gears/stub"
	"github.com/gogears/gogears/internal/cuda"
	"github.com/gogears/gogears/internal/gputest"
	"github.com/gogears/gogears/internal/simcuda"
)

// The runtimes are shared, which saves each test the start of a GPU.
var (
	cpuRuntime = sync.OnceValues(func() (*gears.Runtime, error) { return gears.New() })
	gpuRuntime = sync.OnceValues(func() (*gears.Runtime, error) {
		return gears.New(gears.WithPreferred(gears.GPU), cudaworker.Required(eager))
	})

	simulated        = simcuda.New(simcuda.Config{})
	simulatedRuntime = sync.OnceValues(func() (*gears.Runtime, error) {
		return gears.New(gears.WithPreferred(gears.GPU), cudaworker.Required(simulated.Option(), eager))
	})
)

func eager(s *cuda.Settings) { s.Eager, s.Linger = true, time.Second }

// EachCPU runs test with no GPU, once for each kind of CPU code that this machine can run.
// The choice holds for the whole process, so the test must not be parallel.
func EachCPU(t *testing.T, test func(*testing.T, *gears.Scope)) {
	t.Helper()
	rt, err := cpuRuntime()
	if err != nil {
		t.Fatal(err)
	}
	for _, level := range stub.Levels() {
		t.Run(level.String(), func(t *testing.T) {
			defer stub.SetLevel(stub.SetLevel(level))
			scope := rt.NewScope(t.Context())
			defer scope.Close()
			test(t, scope)
		})
	}
}

// EachDevice runs test as [EachCPU] does, and then on the GPU. Without one, the
// simulated device interprets the PTX.
func EachDevice(t *testing.T, test func(*testing.T, *gears.Scope, gears.Device)) {
	t.Helper()
	EachCPU(t, func(t *testing.T, s *gears.Scope) { test(t, s, gears.CPU) })
	t.Run("GPU", func(t *testing.T) {
		rt, err := gpuRuntime()
		if err != nil && !gputest.Required() {
			rt, err = simulatedRuntime()
			defer func() {
				if err := simulated.Check(); err != nil {
					t.Error(err)
				}
			}()
		}
		gputest.Need(t, err)
		scope := rt.NewScope(t.Context())
		defer scope.Close()
		test(t, scope, gears.GPU)
	})
}

// Fenced returns a data gear with a copy of values that ends, or else starts, at a page which
// faults when touched. The scope must close before the test ends.
func Fenced[T any](t *testing.T, s *gears.Scope, values []T, atEnd bool) *gears.Array[T] {
	t.Helper()
	return gears.FromSlice(s, fence(t, values, atEnd))
}
