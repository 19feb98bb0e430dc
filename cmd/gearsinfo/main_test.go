package main

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
	"unsafe"

	"github.com/gogears/gogears/internal/cuda"
	"github.com/gogears/gogears/internal/gputest"
	"github.com/gogears/gogears/internal/simcuda"
)

// flawed is a simulated driver with a fault.
type flawed struct {
	cuda.Driver
	starting, compiling error
	major               int
	garbles             bool
}

func (f flawed) DeviceCount() (int, error) {
	if f.starting != nil {
		return 0, f.starting
	}
	return f.Driver.DeviceCount()
}

func (f flawed) Properties(ordinal int) (cuda.Properties, error) {
	p, err := f.Driver.Properties(ordinal)
	if f.major != 0 {
		p.Major = f.major
	}
	return p, err
}

func (f flawed) LoadModule(ptx string) (cuda.Module, error) {
	if f.compiling != nil {
		return 0, f.compiling
	}
	return f.Driver.LoadModule(ptx)
}

func (f flawed) Upload(dst cuda.Pointer, src unsafe.Pointer, bytes uint64, s cuda.Stream) error {
	if f.garbles {
		*(*byte)(src) ^= 1
	}
	return f.Driver.Upload(dst, src, bytes, s)
}

func wantReport(t *testing.T, load loader, args []string, status int, wants ...string) {
	t.Helper()
	var out strings.Builder
	if got := run(args, load, &out, &out); got != status {
		t.Errorf("exit status %d, want %d, after\n%s", got, status, &out)
	}
	for _, want := range wants {
		if !strings.Contains(out.String(), want) {
			t.Errorf("no %q in\n%s", want, &out)
		}
	}
}

func TestEachFaultOfAGPUHasItsRemedy(t *testing.T) {
	for name, c := range map[string]struct {
		driver flawed
		status int
		want   string
	}{
		"hidden":      {flawed{starting: cuda.NoDevice}, 0, "whether nvidia-smi lists"},
		"stub":        {flawed{starting: cuda.StubLibrary}, 1, "stubs folder"},
		"updated":     {flawed{starting: cuda.SystemDriverMismatch}, 1, "restart the machine"},
		"no compiler": {flawed{compiling: cuda.JITCompilerNotFound}, 1, "libnvidia-ptxjitcompiler"},
		"old":         {flawed{compiling: cuda.InvalidPTX, major: 6}, 1, "7.5 or later"},
		"garbling":    {flawed{garbles: true}, 1, "a wrong result: element 0"},
		"sound":       {flawed{}, 0, "ok: an upload"},
	} {
		t.Run(name, func(t *testing.T) {
			c.driver.Driver = simcuda.New(simcuda.Config{})
			wantReport(t, func() (cuda.Driver, error) { return c.driver, nil }, nil, c.status, c.want)
		})
	}
}

func TestNoDriverFailsOnlyIfAGPUIsAskedFor(t *testing.T) {
	none := func() (cuda.Driver, error) { return nil, cuda.ErrNoDriver }
	wantReport(t, none, nil, 0, fmt.Sprint("cores    ", runtime.NumCPU()), "ok: a kernel as portable code", "none: no NVIDIA driver")
	wantReport(t, none, []string{"-gpu"}, 1)
	wantReport(t, none, []string{"gpu"}, 2, "unexpected argument")
}

func TestTheRealGPU(t *testing.T) {
	driver, err := installedDriver()()
	if err == nil {
		_, err = driver.DeviceCount()
	}
	gputest.Need(t, err)
	wantReport(t, installedDriver(), []string{"-gpu"}, 0, "driver   for CUDA", "ok: an upload")
}
