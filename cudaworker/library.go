package cudaworker

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/gogears/gogears/context"
	"github.com/gogears/gogears/gears"
	"github.com/gogears/gogears/worker"
)

// library is the code of a kernel that [Library] made.
type library func(*Call) error

// Library makes a GPU body of a function that calls a library such as cuBLAS. Give it
// to a gear with [gears.Gear.GPU], or make a gear of it with [gears.Kernel.With].
//
// The function is called once, when the gear's data is on the GPU, with that GPU's
// primary context current. It queues its work on [Call.Stream] and returns without
// waiting for it: no other gear is launched on that GPU meanwhile.
func Library(name string, enqueue func(*Call) error) *gears.Kernel {
	k := &worker.Kernel{Name: name}
	if enqueue != nil {
		k.Code = library(enqueue)
	}
	return (*gears.Kernel)(k)
}

// A Call is a [Library] function's link to its gear. It is good until the function
// returns. A misuse ends the function on the spot and fails the gear.
type Call struct {
	loop   *loop
	stream *stream
	gear   *context.Context // nil once the function has returned
}

// Stream is the CUstream, or cudaStream_t, on which all the work has to be queued.
func (c *Call) Stream() uintptr { return uintptr(c.running().stream.handle) }

// Read returns the device address of a data gear that the gear holds.
func (c *Call) Read(d gears.Data) uintptr { return c.address(d.In()) }

// Write is Read for one that it holds as an output.
func (c *Call) Write(d gears.Data) uintptr { return c.address(d.Out()) }

func (c *Call) address(arg gears.Arg) uintptr {
	if err := c.running().gear.Allows(arg); err != nil {
		panic(context.Misuse{Err: err})
	}
	address, _ := c.gear.Locate(arg.Meta, c.loop.place)
	return uintptr(address)
}

// Rows is a [gears.Array] of any type.
type Rows interface {
	gears.Data
	Stride() gears.Arg
}

// Stride returns how many elements apart the rows of an array or a tile start on this
// GPU: the leading dimension. For a tile that may be less than on the host.
func (c *Call) Stride(a Rows) int {
	c.address(a.In())
	_, stride := c.gear.Locate(a.In().Meta, c.loop.place)
	return cmp.Or(stride, int(a.Stride().Word))
}

func (c *Call) running() *Call {
	if c.gear == nil {
		panic(fmt.Errorf("%w: a Call is used after its function has returned", gears.ErrInvalid))
	}
	return c
}

// Scratch returns the address of device memory that the queued work may use as it
// likes. The next call of Scratch on the same stream may give the same memory.
func (c *Call) Scratch(bytes int) (uintptr, error) {
	l, room := c.running().loop, &c.stream.scratch
	if bytes < 0 {
		return 0, fmt.Errorf("%w: %d bytes of scratch memory", gears.ErrExtent, bytes)
	}
	if bytes <= room.bytes {
		return uintptr(room.address), nil
	}
	if err := l.lose(l.driver.SyncStream(c.stream.handle)); err != nil {
		return 0, err
	}
	room.free(l.device)
	address, err := l.allocateNow(c.gear, bytes)
	if err == nil {
		*room = scratch{address, bytes}
	}
	return uintptr(address), err
}

type scratch struct {
	address uint64
	bytes   int
}

func (s *scratch) free(d *device) {
	if s.bytes > 0 {
		d.Free(s.address, s.bytes)
	}
	*s = scratch{}
}

// A PerStream is a value that each stream of each GPU needs its own of, such as a
// library's handle. Keep it in a package-level variable.
type PerStream[T any] struct {
	// Create is called at a stream's first Get, and again after an error.
	Create func(*Call) (T, error)
	// Destroy, if set, is called when the runtime closes and the stream is idle.
	Destroy func(T) error
}

// Get returns the value for the call's stream.
func (p *PerStream[T]) Get(c *Call) (T, error) {
	s := c.running().stream
	for _, v := range s.values {
		if own, ok := v.(*streamValue[T]); ok && own.of == p {
			return own.value, nil
		}
	}
	value, err := p.Create(c)
	if err == nil {
		s.values = append(s.values, &streamValue[T]{p, value})
	}
	return value, err
}

type destroyer interface{ destroy() error }

type streamValue[T any] struct {
	of    *PerStream[T]
	value T
}

func (v *streamValue[T]) destroy() error {
	if v.of.Destroy == nil {
		return nil
	}
	return v.of.Destroy(v.value)
}

// dropLibraries gives back what library functions have kept on an idle stream.
func (s *stream) dropLibraries(d *device) (err error) {
	for _, v := range slices.Backward(s.values) {
		err = errors.Join(err, v.destroy())
	}
	s.scratch.free(d)
	return err
}

// needsThread reports whether the next job runs a user's code, which a goroutine
// that only waits must not.
func (l *loop) needsThread() bool {
	return l.assisted && len(l.ready) > 0 && kernelOf(l.ready[0].gear).Code != nil
}

// callLibrary is launch for a library function. If that exits the goroutine, the
// flight still departs, and the loop starts again on another.
func (l *loop) callLibrary(c *context.Context, enqueue library) {
	f := l.board(c)
	f.kernel = kernelOf(c)
	// Libraries' kernels are long and uneven, and so are spread over all streams.
	s := l.pickBeside(&f.needs)
	l.flush(s)
	l.assign(f, s, false)
	l.disband(s)
	l.runner.Started()

	call, timed := &Call{l, s, c}, l.beginLap(s)
	returned, err := false, l.Err()
	defer func() {
		call.gear = nil
		l.endLap(s, timed, true, []*context.Context{c})
		var failure *context.Failure
		if !returned {
			failure = c.Panicked(recover())
		} else if err != nil {
			failure = c.Failure(err)
		}
		if f.reported = failure != nil; f.reported {
			c.Fail(failure, true, nil)
		} else {
			l.written(c)
		}
		l.depart(f, s)
	}()
	if err == nil {
		err = enqueue(call)
	}
	returned = true
}
