package cudaworker_test

import (
	"errors"
	"runtime"
	"strings"
	"testing"

	"github.com/gogears/gogears/cudaworker"
	"github.com/gogears/gogears/cudaworker/internal/libcuda"
	"github.com/gogears/gogears/gears"
	"github.com/gogears/gogears/internal/cuda"
	"github.com/gogears/gogears/internal/simcuda"
)

// withDriver runs a test on both devices, with the driver standing in for a library.
func withDriver(t *testing.T, test func(*rig, cuda.Driver)) {
	t.Helper()
	t.Run("simulated", func(t *testing.T) { test(simulated(t, simcuda.Config{})) })
	t.Run("RealGPU", func(t *testing.T) {
		r := newRig(t)
		driver, err := libcuda.Load()
		r.must(err)
		test(r, driver)
	})
}

func TestALibraryCallHasItsPlaceInTheOrder(t *testing.T) {
	withDriver(t, func(r *rig, driver cuda.Driver) {
		created, destroyed := 0, 0
		handles := &cudaworker.PerStream[uintptr]{
			Create:  func(c *cudaworker.Call) (uintptr, error) { created++; return c.Stream(), nil },
			Destroy: func(uintptr) error { destroyed++; return nil },
		}
		clearFirst := func(a array, n int) gears.Gear {
			return cudaworker.Library("clear", func(c *cudaworker.Call) error {
				stream, err := handles.Get(c)
				if err != nil || stream != c.Stream() {
					return errors.New("another stream's handle")
				}
				room, err := c.Scratch(64 * n)
				return errors.Join(err,
					driver.Zero(cuda.Pointer(room), uint64(64*n), cuda.Stream(stream)),
					driver.Zero(cuda.Pointer(c.Write(a)), uint64(4*n), cuda.Stream(stream)))
			}).With(a.InOut())
		}
		var arrays []array
		for range 6 {
			arrays = append(arrays, gears.FromSlice(r, []int32{10, 20, 30, 40}))
		}
		for n := 3; n > 0; n-- {
			for _, a := range arrays {
				r.Go(add(a, a, 1))
				r.Go(clearFirst(a, n))
			}
		}
		for _, a := range arrays {
			r.Go(clearFirst(a, 1))
			r.want(a, []int32{0, 1, 2, 43})
		}
		if r.must(r.Close()); created == 0 || created > 4 || destroyed != created {
			r.Errorf("%d handles were created and %d destroyed", created, destroyed)
		}
	})
}

func TestALibraryFunctionFailsOnlyItsGear(t *testing.T) {
	withDriver(t, func(r *rig, _ cuda.Driver) {
		planted, input := errors.New("planted"), gears.FromSlice(r, []int32{1})
		var kept *cudaworker.Call
		for _, c := range []struct {
			kind    error
			enqueue func(*cudaworker.Call) error
		}{
			{planted, func(c *cudaworker.Call) error { kept = c; return planted }},
			{gears.ErrPanic, func(*cudaworker.Call) error { panic("planted") }},
			{gears.ErrPanic, func(*cudaworker.Call) error { runtime.Goexit(); return nil }},
			{gears.ErrUndeclared, func(c *cudaworker.Call) error { c.Write(input); return nil }},
			{gears.ErrUndeclared, func(c *cudaworker.Call) error { c.Read(gears.NewValue(r, 0)); return nil }},
			{gears.ErrExtent, func(c *cudaworker.Call) error { c.Read(input.Range(0, 2)); return nil }},
			{gears.ErrWaitInGear, func(*cudaworker.Call) error { return input.Wait(r.ctx) }},
			{gears.ErrInvalid, func(*cudaworker.Call) error { kept.Stream(); return nil }},
			{gears.ErrOutOfMemory, func(c *cudaworker.Call) error { _, err := c.Scratch(1 << 42); return err }},
			{gears.ErrInvalid, nil},
		} {
			out, next := gears.NewArray[int32](r, 1), gears.NewArray[int32](r, 1)
			r.Go(cudaworker.Library("library", c.enqueue).With(input.In(), out.Out()))
			r.Go(add(next, out, 1))
			r.wantErr(next.Wait(r.ctx), c.kind, `"library"`)
			r.Go(add(out, input, 1))
			r.want(out, []int32{2})
		}
	})
}

const scaleSource = `
extern "C" __global__ void scale(int* a, int k, size_t n) {
  size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) a[i] *= k + OFFSET; // größer
}`

func compiled(t *testing.T, source string) *gears.Module {
	t.Helper()
	module, err := cudaworker.Compile("scale.cu", source, "-DOFFSET=1")
	if errors.Is(err, libcuda.ErrNoNVRTC) && errors.Is(err, gears.ErrCompile) {
		t.Skip(err)
	} else if err != nil {
		t.Fatal(err)
	}
	return module
}

func TestCompiledCIsCheckedLikePTX(t *testing.T) {
	for _, source := range []string{scaleSource, "\ufeff" + strings.ReplaceAll(scaleSource, "\n", "\r\n")} {
		k := compiled(t, source).Kernel("scale")
		r, _ := simulated(t, simcuda.Config{})
		r.Go(k.With(gears.NewArray[int32](r, 1).InOut(), gears.Scalar(2.5), gears.Scalar(1)))
		r.wantErr(r.Wait(r.ctx), gears.ErrArguments, "argument 2", "scale.cu")
	}
	for words, options := range map[string][]string{`scale.cu(4): error: identifier "OFFSET"`: nil, "--nonsense": {"--nonsense"}, "NUL": {"\x00"}} {
		if _, err := cudaworker.Compile("scale.cu", scaleSource, options...); !errors.Is(err, gears.ErrCompile) || !strings.Contains(err.Error(), words) {
			t.Errorf("got %v, want a mention of %s", err, words)
		}
	}
}

func TestCompiledCRunsOnARealGPU(t *testing.T) {
	r := newRig(t)
	a := gears.FromSlice(r, []int32{1, 2, 3})
	r.Go(compiled(t, scaleSource).Kernel("scale").With(a.InOut(), gears.Scalar[int32](9), gears.Scalar(a.Len())).Iterate(a.Len()))
	r.want(a, []int32{10, 20, 30})
}
