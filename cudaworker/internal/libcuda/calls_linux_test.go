//go:build amd64 || arm64

package libcuda

import (
	"errors"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"
	"unsafe"

	"github.com/ebitengine/purego"

	"github.com/gogears/gogears/internal/cuda"
)

// standIn returns a driver whose every function is the given C function.
func standIn(tb testing.TB, function uintptr) cuda.Driver {
	tb.Helper()
	d, err := bind(func(string) (uintptr, error) { return function, nil })
	if err != nil {
		tb.Fatal(err)
	}
	return d
}

// succeeding uses a function of the C library that ignores arguments and returns 0.
func succeeding(tb testing.TB) cuda.Driver {
	tb.Helper()
	function, err := purego.Dlsym(purego.RTLD_DEFAULT, "pthread_getconcurrency")
	if err != nil {
		tb.Skip(err)
	}
	return standIn(tb, function)
}

func TestOldDriverIsNamed(t *testing.T) {
	_, err := bind(func(name string) (uintptr, error) {
		if name == "cuMemPoolCreate" {
			return 0, errors.New("undefined symbol")
		}
		return 1, nil
	})
	if !errors.Is(err, cuda.ErrNoDriver) || !strings.Contains(err.Error(), "lacks cuMemPoolCreate") {
		t.Errorf("error is %v", err)
	}
}

func TestAModuleIsUnloadedAsItWasLoaded(t *testing.T) {
	var calls []string
	var missing, failing string
	functions := map[string]uintptr{}
	for _, name := range []string{"cuLibraryLoadData", "cuLibraryGetModule", "cuLibraryUnload", "cuModuleLoadDataEx", "cuModuleUnload"} {
		functions[name] = purego.NewCallback(func() uintptr {
			if calls = append(calls, name); name == failing {
				return uintptr(cuda.InvalidPTX)
			}
			return 0
		})
	}
	for _, c := range [][3]string{
		{"none", "", "cuLibraryLoadData cuLibraryGetModule cuLibraryUnload"},
		{"cuLibrary", "", "cuModuleLoadDataEx cuModuleUnload"},
		{"none", "cuLibraryGetModule", "cuLibraryLoadData cuLibraryGetModule cuLibraryUnload cuModuleLoadDataEx cuModuleUnload"},
	} {
		calls, missing, failing = nil, c[0], c[1]
		d, err := bind(func(name string) (uintptr, error) {
			if strings.HasPrefix(name, missing) {
				return 0, errors.New("undefined symbol")
			}
			return functions[name], nil
		})
		if err != nil {
			t.Fatal(err)
		}
		m, err := d.LoadModule("")
		if err = errors.Join(err, d.UnloadModule(m)); err != nil || strings.Join(calls, " ") != c[2] {
			t.Errorf("%q: the calls were %v; error %v", c, calls, err)
		}
	}
}

func TestResultIsTheLow32Bits(t *testing.T) {
	d := standIn(t, purego.NewCallback(func(event uintptr) uintptr { return 0xbad<<32 | event }))
	if done, err := d.QueryEvent(0); !done || err != nil {
		t.Errorf("success gave %v, %v", done, err)
	}
	if done, err := d.QueryEvent(cuda.Event(cuda.NotReady)); done || err != nil {
		t.Errorf("not ready gave %v, %v", done, err)
	}
	done, err := d.QueryEvent(cuda.Event(cuda.IllegalAddress))
	if done || !errors.Is(err, cuda.IllegalAddress) || !strings.HasPrefix(err.Error(), "cuEventQuery: ") {
		t.Errorf("a fault gave %v, %v", done, err)
	}
}

func TestLaunchArguments(t *testing.T) {
	type extraList struct {
		pointerKey uintptr
		buffer     *byte
		sizeKey    uintptr
		size       *int
		end        uintptr
	}
	var got []uintptr
	var params string
	d := standIn(t, purego.NewCallback(func(f, gx, gy, gz, bx, by, bz, shared, stream, each uintptr, extra *extraList) uintptr {
		got = []uintptr{f, gx, gy, gz, bx, by, bz, shared, stream, each, extra.pointerKey, extra.sizeKey, extra.end}
		params = string(unsafe.Slice(extra.buffer, *extra.size))
		return 0
	}))
	for _, want := range []string{"abc", strings.Repeat("more than a frame holds", 100)} {
		err := d.Launch(&cuda.Launch{Function: 1, Grid: [3]uint32{2, 3, 4}, Block: [3]uint32{5, 6, 7}, Shared: 8, Stream: 9, Params: []byte(want)})
		if err != nil || params != want || !slices.Equal(got, []uintptr{1, 2, 3, 4, 5, 6, 7, 8, 9, 0, 1, 2, 0}) {
			t.Errorf("the driver got %v and %q; error %v", got, params, err)
		}
	}
}

//go:noinline
func growStack(depth int) byte {
	var filler [256]byte
	if depth > 0 {
		filler[depth%256] = growStack(depth - 1)
	}
	return filler[0]
}

func TestResultsSurviveAMovingStack(t *testing.T) {
	d := standIn(t, purego.NewCallback(func(out *uint64, bytes uintptr) uintptr {
		growStack(200)
		*out = uint64(bytes)
		return 0
	}))
	var wg sync.WaitGroup
	for i := range uint64(400) {
		wg.Go(func() {
			if p, err := d.Alloc(0, i, 0); uint64(p) != i || err != nil {
				t.Errorf("call %d gave %d, %v", i, p, err)
			}
		})
	}
	wg.Wait()
}

func TestHotCallsDoNotAllocate(t *testing.T) {
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("purego's pool drops items at random under the race detector")
	}
	d := succeeding(t)
	launch := &cuda.Launch{Params: make([]byte, 24)}
	allocations := testing.AllocsPerRun(100, func() {
		p, allocErr := d.Alloc(1, 8, 1)
		_, queryErr := d.QueryEvent(1)
		must(t, errors.Join(allocErr, queryErr, d.Launch(launch), d.Upload(p, nil, 8, 1), d.Download(nil, p, 8, 1),
			d.Zero(p, 8, 1), d.Free(p, 1), d.RecordEvent(1, 1), d.WaitEvent(1, 1), d.SyncEvent(1)))
	})
	if allocations != 0 {
		t.Errorf("%v allocations", allocations)
	}
}

// BenchmarkLaunchOverhead is the binding's share of a launch.
func BenchmarkLaunchOverhead(b *testing.B) {
	d := succeeding(b)
	launch := &cuda.Launch{Params: make([]byte, 24)}
	for b.Loop() {
		if err := d.Launch(launch); err != nil {
			b.Fatal(err)
		}
	}
}
