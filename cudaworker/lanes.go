package cudaworker

import (
	"cmp"
	"errors"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/gogears/gogears/internal/cuda"
)

// The bus moves page-locked memory several times faster than one core can copy.
// So a transfer is cut into chunks, and several goroutines each take a lane: two
// page-locked buffers, one being copied by the core while the other is on the bus.
const (
	maxLanes   = 12
	chunkBytes = 2 << 20
	leastChunk = 256 << 10

	// A transfer up to quickBytes has lanes and a stream of its own, so that it
	// never waits behind a large one.
	quickBytes = 64 << 10
	quickLanes = 4
	// bareLanes only wait, so there can be more of them than cores.
	bareLanes = 12
)

type staging struct {
	up, down, quick cuda.Stream
	// The free lanes, as stacks so that few are ever given buffers.
	wide, narrow lanes
	bare         lanes // with no buffers, for memory that is page-locked
	// duplex is not zero while data is on its way out to make room for more.
	duplex atomic.Int32
	// uploading and downloading count the lanes of transfers that began then.
	uploading, downloading atomic.Int32
}

type lanes struct {
	bufferBytes int
	tokens      chan struct{} // one for each lane in use
	made        atomic.Int32
	mu          sync.Mutex
	free        []*lane
}

type lane struct {
	memory  unsafe.Pointer // nil until first used
	buffers [2]buffer
}

type buffer struct {
	bytes  []byte
	done   cuda.Event
	busy   bool // done has been recorded, on stream, and not awaited
	stream cuda.Stream
	// parcels are the downloads in it, to be delivered when they have arrived.
	parcels []parcel
}

type parcel struct{ to, from []byte }

func (s *staging) init() {
	s.wide.bufferBytes, s.wide.tokens = chunkBytes, make(chan struct{}, min(runtime.GOMAXPROCS(0), maxLanes))
	s.narrow.bufferBytes, s.narrow.tokens = quickBytes, make(chan struct{}, quickLanes)
	s.bare.tokens = make(chan struct{}, bareLanes)
}

func (s *staging) destroy(driver cuda.Driver) error {
	var errs []error
	for _, l := range slices.Concat(s.wide.free, s.narrow.free, s.bare.free) {
		if l.memory != nil {
			errs = append(errs, driver.FreeHost(l.memory))
		}
		for _, b := range l.buffers {
			if b.done != 0 {
				errs = append(errs, driver.DestroyEvent(b.done))
			}
		}
	}
	return errors.Join(errs...)
}

// take returns a lane to a caller that has put in a token.
func (ls *lanes) take() *lane {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	last := len(ls.free) - 1
	if last < 0 {
		ls.made.Add(1)
		return new(lane)
	}
	l := ls.free[last]
	ls.free = ls.free[:last]
	return l
}

func (ls *lanes) give(l *lane) {
	ls.mu.Lock()
	ls.free = append(ls.free, l)
	ls.mu.Unlock()
	<-ls.tokens
}

func (l *lane) equip(driver cuda.Driver, bufferBytes int) (err error) {
	if l.memory == nil && bufferBytes > 0 {
		if l.memory, err = driver.AllocHost(uint64(2 * bufferBytes)); err != nil {
			return err
		}
	}
	for i := range l.buffers {
		if b := &l.buffers[i]; b.done == 0 {
			b.bytes = unsafe.Slice((*byte)(unsafe.Add(l.memory, i*bufferBytes)), bufferBytes)
			if b.done, err = driver.CreateEvent(); err != nil {
				return err
			}
		}
	}
	return nil
}

// A cargo is work that lanes share out, a buffer's worth at a time.
type cargo interface {
	// load queues the next part, if there is one, and returns the stream whose
	// work so far ends it. After an error, none of the part is left on the bus.
	load(b *buffer) (last cuda.Stream, more bool, err error)
}

// A crew is the goroutines that carry one cargo.
type crew struct {
	device  *device
	lanes   *lanes
	cargo   cargo
	helpers sync.WaitGroup
	failure atomic.Pointer[error]
	help    func() // carry, as a func value that is made once

	// way, if set, counts the lanes that go in the crew's direction. They are kept to
	// half, so that the other direction has its share, and the crew takes on lanes
	// as they fall free, up to the number that it lacks.
	way   *atomic.Int32
	lacks atomic.Int32
}

// run carries the cargo on up to most lanes.
func (c *crew) run(d *device, ls *lanes, load cargo, most int) error {
	if c.help == nil {
		c.help = func() {
			defer c.helpers.Done()
			c.carry()
		}
	}
	c.device, c.lanes, c.cargo = d, ls, load
	ls.tokens <- struct{}{}
	if c.way != nil {
		c.way.Add(1)
	}
	c.lacks.Store(int32(most - 1))
	c.reinforce()
	c.carry()
	c.helpers.Wait()
	c.device, c.lanes, c.cargo = nil, nil, nil
	if failure := c.failure.Swap(nil); failure != nil {
		return *failure
	}
	return nil
}

// share is how to cut up a cargo of so many bytes: two chunks a lane or more, so that
// copying and the bus overlap.
func (ls *lanes) share(bytes int) (chunk, lanes int) {
	chunk = min(max(bytes/(2*cap(ls.tokens))&^4095, leastChunk), ls.bufferBytes)
	// Page-locking a lane takes as long as moving several times its size, so a
	// program earns its lanes by using them.
	earned := max(2*int(ls.made.Load()), bytes/(16*chunkBytes))
	return chunk, min(bytes/(2*chunk), earned)
}

// reinforce adds as many lanes as the crew lacks and may have.
func (c *crew) reinforce() {
	for c.lacks.Load() > 0 && (c.way == nil || int(c.way.Load()) < cap(c.lanes.tokens)/2) {
		select {
		case c.lanes.tokens <- struct{}{}:
		default:
			return
		}
		if c.lacks.Add(-1); c.way != nil {
			c.way.Add(1)
		}
		c.helpers.Add(1)
		go c.help()
	}
}

// carry moves parts through one lane until none is left.
func (c *crew) carry() {
	l := c.lanes.take()
	defer c.lanes.give(l)
	if c.way != nil {
		defer c.way.Add(-1)
	}
	err := c.device.use(func() error {
		err := l.equip(c.device.driver, c.lanes.bufferBytes)
		turn := 0
		for more := true; more && err == nil && c.failure.Load() == nil; turn ^= 1 {
			if more, err = c.step(&l.buffers[turn]); more && c.way != nil {
				c.reinforce()
			}
		}
		return cmp.Or(err, c.land(&l.buffers[turn]), c.land(&l.buffers[turn^1]))
	})
	if err != nil {
		c.fail(err)
	}
}

// fail is apart from carry so that only an error that happens is put on the heap.
func (c *crew) fail(err error) { c.failure.CompareAndSwap(nil, &err) }

func (c *crew) step(b *buffer) (more bool, err error) {
	if err := c.land(b); err != nil {
		return false, err
	}
	last, more, err := c.cargo.load(b)
	if err != nil || !more {
		b.forget()
		return false, err
	}
	if err := c.device.driver.RecordEvent(b.done, last); err != nil {
		b.forget()
		return false, c.device.abandon(last, err)
	}
	b.busy, b.stream = true, last
	return true, nil
}

// land waits for the buffer's part to end, and delivers its downloads.
func (c *crew) land(b *buffer) error {
	if !b.busy {
		return nil
	}
	defer b.forget()
	if err := c.device.driver.SyncEvent(b.done); err != nil {
		return c.device.abandon(b.stream, err)
	}
	for _, p := range b.parcels {
		copy(p.to, p.from)
	}
	return nil
}

func (b *buffer) forget() {
	clear(b.parcels)
	b.busy, b.parcels = false, b.parcels[:0]
}

// abandon makes sure that what a stream was doing when a call failed is off the bus.
func (d *device) abandon(s cuda.Stream, cause error) error {
	return cmp.Or(d.lose(d.driver.SyncStream(s)), cause)
}
