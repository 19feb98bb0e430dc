package libcuda

import (
	"encoding/binary"
	"errors"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"
	"unsafe"

	"github.com/gogears/gogears/internal/cuda"
	"github.com/gogears/gogears/internal/gputest"
	"github.com/gogears/gogears/ptx"
)

// place adds base+i to out[i], where i numbers the blocks of a grid that is one block wide.
const source = `.version 7.0
.target sm_75
.address_size 64
.visible .entry place(.param .u32 base, .param .u64 out) {
	.reg .u32 i, z, n, v;
	.reg .u64 p;
	mov.u32 i, %ctaid.y;
	mov.u32 z, %ctaid.z;
	mov.u32 n, %nctaid.y;
	mad.lo.u32 i, z, n, i;
	ld.param.u64 p, [out];
	mad.wide.u32 p, i, 4, p;
	ld.param.u32 v, [base];
	add.u32 v, v, i;
	red.global.add.u32 [p], v;
	ret;
}
.visible .entry nothing() { ret; }
`

func must(tb testing.TB, err error) {
	if err != nil {
		tb.Helper()
		tb.Fatal(err)
	}
}

// A card is the first GPU, current on the test's thread.
type card struct {
	cuda.Driver
	tb     testing.TB
	stream cuda.Stream
	event  cuda.Event
}

// held checks a new resource and frees it when the test ends.
func held[T any](tb testing.TB, free func(T) error) func(T, error) T {
	return func(resource T, err error) T {
		tb.Helper()
		must(tb, err)
		tb.Cleanup(func() { must(tb, free(resource)) })
		return resource
	}
}

func openCard(tb testing.TB) *card {
	tb.Helper()
	d, err := Load()
	gputest.Need(tb, err)
	_, err = d.DeviceCount()
	gputest.Need(tb, err)
	runtime.LockOSThread()
	tb.Cleanup(runtime.UnlockOSThread)
	context := held(tb, func(cuda.Context) error { return d.ReleaseContext(0) })(d.RetainContext(0))
	must(tb, d.PushContext(context))
	tb.Cleanup(func() { must(tb, d.PopContext()) })
	return &card{d, tb, held(tb, d.DestroyStream)(d.CreateStream()), held(tb, d.DestroyEvent)(d.CreateEvent())}
}

func (c *card) launchOf(text, entry string) *cuda.Launch {
	f, err := c.Function(held(c.tb, c.UnloadModule)(c.LoadModule(text)), entry)
	must(c.tb, err)
	return &cuda.Launch{Function: f, Grid: [3]uint32{1, 1, 1}, Block: [3]uint32{1, 1, 1}, Stream: c.stream}
}

func placeParams(base uint32, out cuda.Pointer, slice ...uint32) []byte {
	params := binary.LittleEndian.AppendUint64(nil, uint64(base))
	params = binary.LittleEndian.AppendUint64(params, uint64(out))
	for _, n := range slice {
		params = binary.LittleEndian.AppendUint32(params, n)
	}
	return params
}

func TestGPUProperties(t *testing.T) {
	c := openCard(t)
	p, err := c.Properties(0)
	must(t, err)
	if p.Name == "" || p.Memory < 1<<28 || p.Major < 5 || p.Multiprocessors < 1 || p.MaxShared < 48<<10 || p.DriverVersion < 11020 {
		t.Errorf("properties are %+v", p)
	}
	if _, err := c.Properties(1000); !errors.Is(err, cuda.InvalidDevice) {
		t.Errorf("GPU 1000 gave %v", err)
	}
	launch := c.launchOf(source, "nothing")
	if limits, err := c.FunctionLimits(launch.Function); err != nil || limits != (cuda.FunctionLimits{MaxThreads: 1024}) {
		t.Errorf("limits are %+v, %v", limits, err)
	}
	launch.Shared = uint32(p.MaxShared)
	must(t, c.AllowShared(launch.Function, p.MaxShared))
	must(t, c.Launch(launch))
	must(t, c.SyncStream(c.stream))
}

func TestGPURoundTrip(t *testing.T) {
	const n, bytes = 1000, 4000
	c := openCard(t)
	copies := held(t, c.DestroyStream)(c.CreateStream())
	pool := held(t, c.DestroyPool)(c.CreatePool(0))
	host := held(t, c.FreeHost)(c.AllocHost(bytes))
	values := unsafe.Slice((*uint32)(host), n)
	for i := range values {
		values[i] = 5
	}
	launch := c.launchOf(source, "place")
	device, err := c.Alloc(pool, bytes, c.stream)
	must(t, err)
	launch.Grid[1], launch.Params = n, placeParams(7, device)
	must(t, errors.Join(c.Upload(device, host, bytes, c.stream), c.Zero(device, bytes/2, c.stream), c.Launch(launch),
		c.RecordEvent(c.event, c.stream), c.WaitEvent(copies, c.event), c.Download(host, device, bytes, copies),
		c.Free(device, copies), c.RecordEvent(c.event, copies), c.SyncEvent(c.event)))
	if done, err := c.QueryEvent(c.event); !done || err != nil {
		t.Errorf("after the wait, the event gave %v, %v", done, err)
	}
	for i, v := range values {
		if want := uint32(i + 7 + i/(n/2)*5); v != want {
			t.Fatalf("element %d is %d, want %d", i, v, want)
		}
	}
	must(t, c.TrimPool(pool))
	if _, err := c.Alloc(pool, 1<<42, c.stream); !errors.Is(err, cuda.OutOfMemory) {
		t.Errorf("4 TiB gave %v", err)
	}
}

func TestGPUSlicedGrid(t *testing.T) {
	const rows, layers, rowsPerLaunch = 70000, 2, 35000
	c := openCard(t)
	m, err := ptx.Parse("place.ptx", source)
	must(t, err)
	m, err = m.Sliced("place")
	must(t, err)
	host := held(t, c.FreeHost)(c.AllocHost(4 * rows * layers))
	values := unsafe.Slice((*uint32)(host), rows*layers)
	clear(values)
	launch := c.launchOf(m.Source(), "place")
	launch.Grid[1] = rowsPerLaunch
	for z := range uint32(layers) {
		for y := uint32(0); y < rows; y += rowsPerLaunch {
			launch.Params = placeParams(1, cuda.Pointer(uintptr(host)), 0, y, z, 1, rows, layers)
			must(t, c.Launch(launch))
		}
	}
	must(t, c.SyncStream(c.stream))
	for i, v := range values {
		if v != uint32(i+1) {
			t.Fatalf("block %d wrote %d", i, v)
		}
	}
}

func TestGPUCompilerLog(t *testing.T) {
	_, err := openCard(t).LoadModule(strings.Replace(source, "mad.lo", "frobnicate", 1))
	if !errors.Is(err, cuda.InvalidPTX) || !strings.Contains(err.Error(), "line 10") {
		t.Errorf("error is %v", err)
	}
}

// A fault spoils the process's context for good, so it happens in a child.
func TestGPUFaultIsFatal(t *testing.T) {
	const inChild = "LIBCUDA_TEST_CHILD"
	c := openCard(t)
	if os.Getenv(inChild) == "" {
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), inChild+"=1")
		if out, _ := child.CombinedOutput(); !strings.Contains(string(out), "fatal twice") {
			t.Errorf("the child wrote:\n%s", out)
		}
		return
	}
	launch := c.launchOf(source, "place")
	launch.Params = placeParams(0, 8)
	must(t, c.Launch(launch))
	var first, later cuda.Result
	if errors.As(c.SyncStream(c.stream), &first) && errors.As(c.Launch(launch), &later) && first.Fatal() && later.Fatal() {
		t.Fatal("fatal twice")
	}
	t.Fatalf("the fault gave %v, then %v", first, later)
}

func BenchmarkGPU(b *testing.B) {
	for name, after := range map[string]func(*card) error{
		"launch":            func(*card) error { return nil },
		"launch+record":     func(c *card) error { return c.RecordEvent(c.event, c.stream) },
		"launch+SyncStream": func(c *card) error { return c.SyncStream(c.stream) },
		"launch+SyncEvent":  func(c *card) error { return errors.Join(c.RecordEvent(c.event, c.stream), c.SyncEvent(c.event)) },
	} {
		b.Run(name, func(b *testing.B) {
			c := openCard(b)
			launch := c.launchOf(source, "nothing")
			for b.Loop() {
				must(b, errors.Join(c.Launch(launch), after(c)))
			}
			must(b, c.SyncStream(c.stream))
		})
	}
}
