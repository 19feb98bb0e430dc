// Package cuda describes the part of the CUDA driver that the worker uses, so
// that the real binding and the simulated device can stand in for each other.
package cuda

import (
	"time"
	"unsafe"
)

// Handles that the driver gives out.
//
//nolint:revive // one comment serves the group
type (
	Context  uintptr
	Stream   uintptr
	Event    uintptr
	Module   uintptr
	Function uintptr
	Pool     uintptr
	// Pointer is an address in device memory.
	Pointer uint64
)

// Properties describe one GPU.
type Properties struct {
	Name            string
	Memory          uint64 // bytes
	Major, Minor    int    // compute capability
	Multiprocessors int
	MaxShared       int // bytes of shared memory that a block may opt in to
	DriverVersion   int // 13000 is CUDA 13.0
}

// FunctionLimits describe one compiled entry.
type FunctionLimits struct {
	MaxThreads   int // in a block
	StaticShared int // bytes
}

// Launch is one kernel launch.
type Launch struct {
	Function    Function
	Grid, Block [3]uint32
	Shared      uint32 // bytes of dynamic shared memory
	Stream      Stream
	// Params holds every parameter at its offset in the entry's signature.
	// The driver copies it before Launch returns.
	Params []byte
}

// Rows are one end of a copy in two dimensions.
type Rows struct {
	Address Pointer
	Host    unsafe.Pointer // if set, it stands in place of Address
	Pitch   uint64         // at least the width, and at most MaxPitch
}

// MaxPitch is the limit of every GPU.
const MaxPitch = 1<<31 - 1

// A Chain is a CUDA graph of kernels in a row.
type Chain struct {
	Graph, Executable uintptr
	Nodes             []uintptr
}

// Driver is the CUDA driver. Any goroutine may call it. All methods after
// PushContext need a current context, and so a locked thread. A failed call
// returns an error that wraps a [Result]; a successful one does not allocate
// Go memory on the launch, copy and event paths.
type Driver interface {
	// DeviceCount initialises the driver and counts the GPUs.
	DeviceCount() (int, error)
	Properties(device int) (Properties, error)
	RetainContext(device int) (Context, error) // the primary context
	ReleaseContext(device int) error
	PushContext(Context) error
	PopContext() error

	CreateStream() (Stream, error) // does not synchronise with the default stream
	DestroyStream(Stream) error
	SyncStream(Stream) error
	WaitEvent(Stream, Event) error

	CreateEvent() (Event, error) // without timing
	DestroyEvent(Event) error
	RecordEvent(Event, Stream) error
	QueryEvent(Event) (done bool, err error)
	SyncEvent(Event) error
	CreateTimedEvent() (Event, error)
	// Elapsed is the time between two timed events that have passed. It may be negative.
	Elapsed(from, to Event) (time.Duration, error)

	// CreatePool makes a stream-ordered pool that keeps freed memory until TrimPool.
	CreatePool(device int) (Pool, error)
	DestroyPool(Pool) error
	TrimPool(Pool) error
	// PoolCapacity is what the pool has taken from the GPU, plus what is free there.
	PoolCapacity(Pool) (bytes uint64, err error)
	Alloc(pool Pool, bytes uint64, s Stream) (Pointer, error)
	Free(Pointer, Stream) error
	Zero(dst Pointer, bytes uint64, s Stream) error

	// AllocHost returns page-locked memory, which kernels can also address.
	AllocHost(bytes uint64) (unsafe.Pointer, error)
	FreeHost(unsafe.Pointer) error
	// LockHost page-locks the caller's memory in place, until UnlockHost.
	LockHost(p unsafe.Pointer, bytes uint64) error
	UnlockHost(unsafe.Pointer) error
	// Upload and Download queue a copy from or to page-locked memory.
	Upload(dst Pointer, src unsafe.Pointer, bytes uint64, s Stream) error
	Download(dst unsafe.Pointer, src Pointer, bytes uint64, s Stream) error

	// CopyRows queues a copy of rows. Either end, but not both, may be page-locked memory.
	CopyRows(dst, src Rows, width, count uint64, s Stream) error
	ZeroRows(dst Rows, width, count uint64, s Stream) error

	// LoadModule compiles PTX. The error carries the compiler's log.
	LoadModule(ptx string) (Module, error)
	UnloadModule(Module) error
	Function(m Module, entry string) (Function, error)
	FunctionLimits(Function) (FunctionLimits, error)
	AllowShared(f Function, bytes int) error // dynamic shared memory past 48 KB
	Launch(*Launch) error

	// CreateChain makes a graph of the launches, one after another.
	CreateChain([]Launch) (*Chain, error)
	// UpdateChain replaces its launches with as many others.
	UpdateChain(*Chain, []Launch) error
	// LaunchChain queues its launches, or none of them.
	LaunchChain(*Chain, Stream) error
	DestroyChain(*Chain) error
}

// Settings are what a worker is opened with.
type Settings struct {
	// Load finds the driver.
	Load func() (Driver, error)
	// Ordinal is the GPU's number in the driver's list.
	Ordinal int
	// MemoryLimit caps the bytes that data gears hold on the GPU; nil leaves them
	// what is free.
	MemoryLimit *int
	// StreamBytes lets a test have smaller data streamed, in smaller slabs.
	StreamBytes int
	// For tests too: Eager has gears fused and batched at first sight, Linger is
	// how long they wait for more, and MaxComposed how many such kernels are kept.
	Eager       bool
	Linger      time.Duration
	MaxComposed int
}
