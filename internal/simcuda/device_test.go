package simcuda_test

import (
	"encoding/binary"
	"errors"
	"runtime"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"github.com/gogears/gogears/internal/cuda"
	"github.com/gogears/gogears/internal/simcuda"
	"github.com/gogears/gogears/ptx"
)

const (
	size   = 8
	source = ".version 7.0\n.entry count(.param .u64 a) {}\n.entry fault(.param .u64 a) {}\n"
)

var kernels = map[string]simcuda.Kernel{
	"count": func(k *simcuda.Launch) {
		a := simcuda.Write[byte](k, 0, k.Grid[1])
		for thread := range k.Threads() {
			a[thread[1]] += byte(thread[1])
		}
	},
	"fault": (*simcuda.Launch).Fault,
}

// A rig is a device with one of everything, and all earlier work seen to end.
type rig struct {
	*simcuda.Device
	t      *testing.T
	a, b   cuda.Stream
	event  cuda.Event
	pool   cuda.Pool
	module cuda.Module
	device cuda.Pointer
	host   unsafe.Pointer
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func newRig(t *testing.T, seed uint64) *rig {
	t.Helper()
	runtime.LockOSThread()
	t.Cleanup(runtime.UnlockOSThread)
	d := simcuda.New(simcuda.Config{Seed: seed, Memory: 100, Kernels: kernels})
	must(d.DeviceCount())
	r := &rig{Device: d, t: t}
	r.ok(d.PushContext(must(d.RetainContext(0))))
	r.a, r.b, r.event = must(d.CreateStream()), must(d.CreateStream()), must(d.CreateEvent())
	r.pool, r.module, r.host = must(d.CreatePool(0)), must(d.LoadModule(source)), must(d.AllocHost(size))
	r.device = must(d.Alloc(r.pool, size, r.a))
	r.ok(d.SyncStream(r.a))
	return r
}

func (r *rig) ok(errs ...error) {
	r.t.Helper()
	if err := errors.Join(errs...); err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) fails(err error, want cuda.Result) {
	r.t.Helper()
	if !errors.Is(err, want) {
		r.t.Fatalf("error is %v, want %v", err, want)
	}
}

func (r *rig) bytes() []byte { return unsafe.Slice((*byte)(r.host), size) }

func (r *rig) launchOf(entry string) *cuda.Launch {
	return &cuda.Launch{
		Function: must(r.Function(r.module, entry)), Grid: [3]uint32{1, size, 1}, Block: [3]uint32{1, 1, 1}, Stream: r.a,
		Params: binary.LittleEndian.AppendUint64(nil, uint64(r.device)),
	}
}

func (r *rig) close() error {
	return errors.Join(r.Free(r.device, r.a), r.FreeHost(r.host), r.UnloadModule(r.module), r.DestroyPool(r.pool),
		r.DestroyEvent(r.event), r.DestroyStream(r.a), r.DestroyStream(r.b), r.PopContext(), r.ReleaseContext(0))
}

func TestOrderedWorkIsClean(t *testing.T) {
	for seed := range uint64(50) {
		r := newRig(t, seed)
		copy(r.bytes(), "aaaaaaaa")
		r.ok(r.Upload(r.device, r.host, size, r.a), r.Zero(r.device+6, 2, r.a), r.Launch(r.launchOf("count")),
			r.RecordEvent(r.event, r.a), r.WaitEvent(r.b, r.event), r.Download(r.host, r.device, size, r.b),
			r.RecordEvent(r.event, r.b), r.SyncEvent(r.event))
		if got := string(r.bytes()); got != "abcdef\x06\x07" {
			t.Fatalf("got %q", got)
		}
		if live := r.Live(); live != (simcuda.Resources{DeviceBytes: size, HostBytes: size, Streams: 2, Events: 1, Pools: 1, Modules: 1, Contexts: 1}) {
			t.Fatalf("live: %+v", live)
		}
		r.ok(r.close(), r.Check())
		if r.Live() != (simcuda.Resources{}) || r.Calls("RecordEvent") != 2 {
			t.Fatalf("live: %+v; %d records", r.Live(), r.Calls("RecordEvent"))
		}
	}
}

func TestWorkIsAsynchronousAndMemoryPoisoned(t *testing.T) {
	r := newRig(t, 0)
	clear(r.bytes())
	resume := r.Pause()
	if !must(r.QueryEvent(r.event)) {
		t.Error("an event that was never recorded is not done")
	}
	r.ok(r.Download(r.host, r.device, size, r.a), r.RecordEvent(r.event, r.a))
	if must(r.QueryEvent(r.event)) || r.bytes()[0] != 0 {
		t.Error("the copy ran in the call")
	}
	resume()
	r.ok(r.SyncEvent(r.event))
	if !slices.Equal(r.bytes(), slices.Repeat([]byte{simcuda.Poison}, size)) {
		t.Errorf("fresh memory holds %v", r.bytes())
	}
}

func TestSlicedLaunchesShareAGrid(t *testing.T) {
	r := newRig(t, 0)
	r.module = must(r.LoadModule(must(must(ptx.Parse("k", source)).Sliced("count")).Source()))
	l := r.launchOf("count")
	l.Grid[1], l.Params = 2, must(binary.Append(l.Params, binary.LittleEndian, []uint32{0, 3, 0, 1, size, 1}))
	r.ok(r.Zero(r.device, size, r.a), r.Launch(l), r.Download(r.host, r.device, size, r.a), r.SyncStream(r.a), r.Check())
	if !slices.Equal(r.bytes(), []byte{0, 0, 0, 3, 4, 0, 0, 0}) {
		t.Errorf("got %v", r.bytes())
	}
}

func TestEachMisuseIsAViolation(t *testing.T) {
	launch := func(change func(*cuda.Launch)) func(*rig) error {
		return func(r *rig) error {
			l := r.launchOf("count")
			change(l)
			return r.Launch(l)
		}
	}
	for _, c := range []struct {
		want   string
		misuse func(*rig) error
	}{
		{"unordered", func(r *rig) error {
			return errors.Join(r.Zero(r.device, size, r.a), r.Download(r.host, r.device, size, r.b))
		}},
		{"unordered", func(r *rig) error { // the wait came before the record
			return errors.Join(r.Zero(r.device, size, r.a), r.WaitEvent(r.b, r.event), r.RecordEvent(r.event, r.a), r.Zero(r.device, 1, r.b))
		}},
		{"unordered", func(r *rig) error { return r.Zero(must(r.Alloc(r.pool, 1, r.a)), 1, r.b) }},
		{"is freed", func(r *rig) error { return errors.Join(r.Free(r.device, r.a), r.Launch(r.launchOf("count"))) }},
		{"is freed", func(r *rig) error { return errors.Join(r.Download(r.host, r.device, size, r.a), r.FreeHost(r.host)) }},
		{"freed twice", func(r *rig) error { return errors.Join(r.Free(r.device, r.a), r.Free(r.device, r.a)) }},
		{"out of range", func(r *rig) error { return r.Upload(r.device+1, r.host, size, r.a) }},
		{"not page-locked", func(r *rig) error { return r.Upload(r.device, unsafe.Pointer(new(uint64)), size, r.a) }},
		{"changed while", func(r *rig) error { defer clear(r.bytes()); return r.Upload(r.device, r.host, size, r.a) }},
		{"is destroyed", func(r *rig) error { return errors.Join(r.DestroyEvent(r.event), r.SyncEvent(r.event)) }},
		{"no current context", func(r *rig) error { return errors.Join(r.PopContext(), r.SyncStream(r.a)) }},
		{"out of range", launch(func(l *cuda.Launch) { l.Grid[1]++ })},
		{"panicked", launch(func(l *cuda.Launch) { l.Block[1]++ })},
		{"past its limit", launch(func(l *cuda.Launch) { l.Grid[2] = 65536 })},
		{"too many threads", launch(func(l *cuda.Launch) { l.Block = [3]uint32{64, 32, 1} })},
		{"shared memory", launch(func(l *cuda.Launch) { l.Shared = 48<<10 + 1 })},
		{"bytes of parameters", launch(func(l *cuda.Launch) { l.Params = nil })},
	} {
		r := newRig(t, 0)
		resume := r.Pause()
		returned := c.misuse(r)
		resume()
		if err := r.Check(); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("want %q; Check gave %v, and the calls %v", c.want, err, returned)
		}
	}
}

func TestContextBelongsToAThread(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("threads are told apart only on Linux")
	}
	r := newRig(t, 0)
	result := make(chan error)
	go func() { result <- r.SyncStream(r.a) }()
	r.fails(<-result, cuda.InvalidContext)
}

func TestInjectedFailures(t *testing.T) {
	r := newRig(t, 0)
	r.FailCall("Zero", 2, cuda.Unknown)
	r.FailCall(simcuda.AnyMethod, 4, cuda.OperatingSystem)
	r.ok(r.Zero(r.device, 1, r.a))
	r.fails(r.Zero(r.device, 1, r.a), cuda.Unknown)
	r.ok(r.Zero(r.device, 1, r.a))
	r.fails(r.Free(r.device, r.a), cuda.OperatingSystem)
	must(r.Alloc(r.pool, 100, r.a))
	_, err := r.Alloc(r.pool, 1, r.a)
	r.fails(err, cuda.OutOfMemory)
	r.ok(r.Check())

	_, err = simcuda.New(simcuda.Config{NoGPU: true}).DeviceCount()
	r.fails(err, cuda.NoDevice)
}

func TestDeathIsSticky(t *testing.T) {
	for _, kill := range []func(*rig){
		(*rig).Kill,
		func(r *rig) { r.ok(r.Launch(r.launchOf("fault"))) },
		func(r *rig) { r.FailCall("SyncStream", 1, cuda.IllegalAddress) },
	} {
		r := newRig(t, 0)
		kill(r)
		r.fails(r.SyncStream(r.a), cuda.IllegalAddress)
		r.fails(r.Zero(r.device, 1, r.b), cuda.IllegalAddress)
		r.fails(r.close(), cuda.IllegalAddress)
		r.ok(r.Check())
		if r.Live() != (simcuda.Resources{}) {
			t.Errorf("live: %+v", r.Live())
		}
	}
}
