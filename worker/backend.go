package worker

import (
	"errors"
	"sync"
	"sync/atomic"

	"github.com/gogears/gogears/context"
)

// A Backend is all that a new kind of device has to provide: a memory, and a way to run
// its own type of Code. Each call has taken effect when it returns. Run is called for
// one gear at a time, and the others from any goroutine, also meanwhile.
//
// Ordering, transfers, placement and eviction are done for it. Add one to a runtime with
// gears.WithBackend, and make its kernels with gears.BackendKernel.
type Backend[Code any] interface {
	Name() string
	// Alloc returns an address other than 0, to which offsets may be added. If the memory
	// is full, its error wraps gears.ErrOutOfMemory: the worker then moves other data out,
	// and tries again.
	Alloc(bytes int) (address uint64, err error)
	Free(address uint64)
	Upload(address uint64, src []byte) error
	Download(dst []byte, address uint64) error
	// Run runs a gear. Its error fails that gear alone.
	Run(Code, Job) error
	// Close is called when all gears have ended and all memory has been freed.
	Close() error
}

// A Job is a gear whose data is in the device's memory.
type Job struct {
	Extent [3]int // of its iterator, x first; ones without one
	// Args are the gear's arguments: a data gear's address, a scalar's bits, or a tile's
	// stride in elements. They are good until Run returns.
	Args []uint64
}

// Open is for gears.WithBackend.
func Open[Code any](start func() (Backend[Code], error)) Opener {
	return Opener{Open: func() (Device, error) {
		b, err := start()
		if err != nil {
			return nil, err
		}
		return &backend[Code]{Backend: b}, nil
	}}
}

// NewKernel is for gears.BackendKernel.
func NewKernel[Code any](name string, code Code) *Kernel {
	return &Kernel{Name: name, Code: backendCode[Code]{code}}
}

type backendCode[Code any] struct{ code Code }

// takesAddresses is code that has no way to ask for more than its arguments.
type takesAddresses interface{ takesAddresses() }

func (backendCode[Code]) takesAddresses() {}

// backend is the [Device] around a Backend. Its one goroutine lives while there is work.
type backend[Code any] struct {
	Backend[Code]
	graph  *context.Graph
	place  context.Place
	runner *context.Runner
	args   []uint64
	clock  uint64 // gears staged

	mu      sync.Mutex
	queue   []*context.Context
	busy    atomic.Bool // set under mu
	running sync.WaitGroup

	runs, bytes atomic.Int64
}

func (b *backend[Code]) Start(g *context.Graph, p context.Place) {
	b.graph, b.place, b.runner = g, p, g.NewRunner()
	b.runner.Device = b
}

func (b *backend[Code]) Takes(k context.Kernel) bool {
	_, ok := b.codeOf(k)
	return ok
}

func (b *backend[Code]) codeOf(kernel context.Kernel) (code Code, ok bool) {
	if k, _ := kernel.(*Kernel); k != nil {
		own, ok := k.Code.(backendCode[Code])
		return own.code, ok
	}
	return code, false
}

func (b *backend[Code]) Submit(c *context.Context) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.queue = append(b.queue, c); !b.busy.Swap(true) {
		b.running.Go(b.serve)
	}
}

func (b *backend[Code]) next() *context.Context {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.queue) == 0 {
		b.busy.Store(false)
		return nil
	}
	c := b.queue[0]
	b.queue[0], b.queue = nil, b.queue[1:]
	return c
}

// serve is the goroutine. If Run panics or exits, a new one takes over.
func (b *backend[Code]) serve() {
	r, c := b.runner, b.next()
	defer func() {
		if c != nil {
			c.Fail(c.Panicked(recover()), true, nil)
			r.End(c)
			r.Flush()
			b.running.Go(b.serve)
		}
	}()
	for ; c != nil; c = b.next() {
		if r.Admit(c) && !b.attempt(c) {
			r.Ready = append(r.Ready, c)
		} else {
			r.End(c)
		}
		r.Flush()
	}
}

// attempt runs or fails a gear, unless that does not fit and is to go to the CPU.
func (b *backend[Code]) attempt(c *context.Context) (taken bool) {
	points, err := c.Extent().Volume()
	if points > 0 {
		err = b.stage(c)
	}
	if errors.Is(err, context.ErrOutOfMemory) && c.CanRunOnCPU() {
		return false
	}
	b.runner.Begin(c)
	if b.runner.Started(); points > 0 && err == nil {
		err = b.run(c)
	}
	if err != nil {
		c.Fail(c.Failure(err), true, nil)
	}
	return true
}

func (b *backend[Code]) run(c *context.Context) error {
	extent := c.Extent()
	b.args = b.args[:0]
	for _, arg := range c.Args() {
		b.args = append(b.args, arg.At(b.place))
	}
	b.runs.Add(1)
	code, _ := b.codeOf(c.Kernel())
	if c.RunsOn(0); b.graph.Timed() {
		start := b.graph.Now()
		defer func() { c.Ran(start, b.graph.Now(), 1) }()
	}
	if err := b.Run(code, Job{[3]int{extent.X, extent.Y, extent.Z}, b.args}); err != nil {
		return err
	}
	for _, a := range c.Accesses() {
		if a.Mode.Writes() {
			a.Meta.Written(b.place)
		}
	}
	return nil
}

// stage brings c's data, and makes room for it by moving out what has been needed least
// recently.
func (b *backend[Code]) stage(c *context.Context) error {
	b.clock++
	for _, a := range c.Accesses() {
		if in := a.Instance(b.place); in != nil {
			in.Usage.Stamp = b.clock
		}
	}
	for _, a := range c.Accesses() {
		if a.Staged(b.place) {
			continue
		}
		for err := a.Stage(b.place); err != nil; err = a.Stage(b.place) {
			if errors.Is(err, context.ErrOutOfMemory) {
				err = b.evict(err)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// evict moves out one instance that the gear does not need, or returns full.
func (b *backend[Code]) evict(full error) error {
	var oldest *context.Instance
	for _, in := range b.graph.AppendInstances(nil, b.place) {
		if in.Usage.Stamp < b.clock && (oldest == nil || in.Usage.Stamp < oldest.Usage.Stamp) {
			oldest = in
		}
	}
	if oldest == nil {
		return full
	}
	return oldest.Evict()
}

func (b *backend[Code]) Alloc(bytes int) (uint64, error) {
	address, err := b.Backend.Alloc(bytes)
	if err == nil {
		b.bytes.Add(int64(bytes))
	}
	return address, err
}

func (b *backend[Code]) Free(address uint64, bytes int) {
	b.bytes.Add(-int64(bytes))
	b.Backend.Free(address)
}

var zeros [64 << 10]byte

func (b *backend[Code]) Zero(address uint64, bytes int) (err error) {
	for at := 0; at < bytes && err == nil; at += len(zeros) {
		err = b.Upload(address+uint64(at), zeros[:min(bytes-at, len(zeros))])
	}
	return err
}

func (b *backend[Code]) Count(stats *context.Stats) {
	stats.Launches += b.runs.Load()
	stats.DeviceBytes += b.bytes.Load()
}

func (b *backend[Code]) Close() error {
	b.running.Wait()
	return b.Backend.Close()
}

func (b *backend[Code]) Busy() bool       { return b.busy.Load() }
func (*backend[Code]) Assist(func() bool) {}
func (*backend[Code]) Err() error         { return nil }
func (*backend[Code]) Lock([]byte) bool   { return false }
func (*backend[Code]) Unlock([]byte)      {}
