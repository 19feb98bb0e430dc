package cudaworker

import (
	"cmp"
	"errors"
	"runtime"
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
)

type staging struct {
	up, down, quick cuda.Stream
	// The free lanes, as stacks so that few are ever given buffers.
	wide, narrow lanes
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
	bytes []byte
	done  cuda.Event
	busy  bool   // done has been recorded and not awaited
	dst   []byte // where a download goes when it has arrived
}

func (s *staging) init() {
	s.wide.bufferBytes, s.wide.tokens = chunkBytes, make(chan struct{}, min(runtime.GOMAXPROCS(0), maxLanes))
	s.narrow.bufferBytes, s.narrow.tokens = quickBytes, make(chan struct{}, quickLanes)
}

func (s *staging) destroy(driver cuda.Driver) error {
	var errs []error
	for _, l := range append(s.wide.free, s.narrow.free...) {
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
	if l.memory == nil {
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

// A transfer is one copy between host and device.
type transfer struct {
	device  *device
	lanes   *lanes
	stream  cuda.Stream
	upload  bool
	host    []byte
	address cuda.Pointer
	chunk   int

	claimed atomic.Int64 // bytes that have a lane
	helpers sync.WaitGroup
	failure atomic.Pointer[error]
	help    func() // carry, as a func value that is made once
}

var transfers = sync.Pool{New: func() any {
	t := new(transfer)
	t.help = func() {
		defer t.helpers.Done()
		t.carry()
	}
	return t
}}

// Upload implements [context.Memory].
func (d *device) Upload(address uint64, src []byte) error { return d.move(true, src, address) }

// Download implements [context.Memory].
func (d *device) Download(dst []byte, address uint64) error { return d.move(false, dst, address) }

func (d *device) move(upload bool, host []byte, address uint64) error {
	t, _ := transfers.Get().(*transfer)
	t.device, t.upload, t.host, t.address = d, upload, host, cuda.Pointer(address)
	t.claimed.Store(0)
	switch s := &d.staging; {
	case len(host) <= quickBytes:
		t.lanes, t.stream = &s.narrow, s.quick
	case upload:
		t.lanes, t.stream = &s.wide, s.up
	default:
		t.lanes, t.stream = &s.wide, s.down
	}
	// Several chunks a lane, so that copying and the bus overlap.
	t.chunk = min(max(len(host)/(4*cap(t.lanes.tokens))&^4095, leastChunk), t.lanes.bufferBytes)

	t.lanes.tokens <- struct{}{}
	// Page-locking a lane takes as long as moving several times its size, so a
	// program earns its lanes by using them.
	earned := max(2*int(t.lanes.made.Load()), len(host)/(16*chunkBytes))
	for range min(len(host)/(2*t.chunk), earned) - 1 {
		if !t.recruit() {
			break
		}
	}
	t.carry()
	t.helpers.Wait()

	failure := t.failure.Swap(nil)
	t.device, t.lanes, t.host = nil, nil, nil
	transfers.Put(t)
	if failure != nil {
		return *failure
	}
	return nil
}

func (t *transfer) recruit() bool {
	select {
	case t.lanes.tokens <- struct{}{}:
		t.helpers.Add(1)
		go t.help()
		return true
	default:
		return false
	}
}

// carry moves chunks through one lane until none is left.
func (t *transfer) carry() {
	l := t.lanes.take()
	defer t.lanes.give(l)
	err := t.device.use(func() error {
		err := l.equip(t.device.driver, t.lanes.bufferBytes)
		turn := 0
		for more := true; more && err == nil; turn ^= 1 {
			more, err = t.step(&l.buffers[turn])
		}
		return cmp.Or(err, t.land(&l.buffers[turn]), t.land(&l.buffers[turn^1]))
	})
	if err != nil {
		t.fail(err)
	}
}

func (t *transfer) fail(err error) {
	t.claimed.Store(int64(len(t.host)))
	t.failure.CompareAndSwap(nil, &err)
}

// step puts the next chunk on the bus, if there is one.
func (t *transfer) step(b *buffer) (more bool, err error) {
	if err := t.land(b); err != nil {
		return false, err
	}
	at := int(t.claimed.Add(int64(t.chunk))) - t.chunk
	if at >= len(t.host) {
		return false, nil
	}
	d, part := t.device, t.host[at:min(at+t.chunk, len(t.host))]
	address, staged := t.address+cuda.Pointer(at), unsafe.Pointer(&b.bytes[0])
	if t.upload {
		copy(b.bytes, part)
		err = d.driver.Upload(address, staged, uint64(len(part)), t.stream)
	} else {
		err = d.driver.Download(staged, address, uint64(len(part)), t.stream)
	}
	if err != nil {
		return false, err
	}
	if err := d.driver.RecordEvent(b.done, t.stream); err != nil {
		return false, t.abandon(err)
	}
	if b.busy = true; !t.upload {
		b.dst = part
	}
	return true, nil
}

// land waits for the buffer's chunk to arrive, and delivers a download.
func (t *transfer) land(b *buffer) error {
	if !b.busy {
		return nil
	}
	dst := b.dst
	b.busy, b.dst = false, nil
	if err := t.device.driver.SyncEvent(b.done); err != nil {
		return t.abandon(err)
	}
	copy(dst, b.bytes)
	return nil
}

// abandon makes sure that a buffer whose event failed is off the bus.
func (t *transfer) abandon(cause error) error {
	return cmp.Or(t.device.lose(t.device.driver.SyncStream(t.stream)), cause)
}
