package gearstest

import (
	"bytes"
	"fmt"
	"sync"

	meta "github.com/gogears/gogears/context"
)

// A device is the simulated GPU's memory. The run's worker does the rest.
type device struct {
	run   *run
	place meta.Place

	mu       sync.Mutex
	blocks   map[uint64][]byte // by the high part of their addresses
	last     uint64
	held     int64
	launches int64
	full     bool
	lost     error
}

const blockBits = 40

func (d *device) Start(g *meta.Graph, p meta.Place) {
	d.place = p
	d.run.attach(g)
}

func (d *device) Alloc(size int) (uint64, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.full {
		return 0, fmt.Errorf("%w: %w", meta.ErrOutOfMemory, ErrInjected)
	}
	if d.lost != nil {
		return 0, d.lost
	}
	d.last++
	d.blocks[d.last], d.held = bytes.Repeat([]byte{0xa5}, size), d.held+int64(size)
	return d.last << blockBits, nil
}

func (d *device) Free(address uint64, size int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	delete(d.blocks, address>>blockBits)
	d.held -= int64(size)
}

func (d *device) with(address uint64, size int, use func([]byte)) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.lost == nil {
		use(d.blocks[address>>blockBits][address&(1<<blockBits-1):][:size])
	}
	return d.lost
}

func (d *device) Zero(address uint64, size int) error {
	return d.with(address, size, func(b []byte) { clear(b) })
}

func (d *device) Upload(address uint64, src []byte) error {
	return d.with(address, len(src), func(b []byte) { copy(b, src) })
}

func (d *device) Download(dst []byte, address uint64) error {
	return d.with(address, len(dst), func(b []byte) { copy(dst, b) })
}

// eachRow calls a transfer for the rows of a staged data gear, and of a copy without gaps.
func (d *device) eachRow(c *meta.Context, m *meta.Meta, dense []byte, transfer func(address uint64, row []byte) error) (err error) {
	address, stride := c.Locate(m, d.place)
	width, height := m.Sides()
	size := int(m.Elem().Size())
	for y := 0; y < height && len(dense) > 0 && err == nil; y++ {
		err = transfer(address+uint64(y*stride*size), dense[y*width*size:][:width*size])
	}
	return err
}

func (d *device) change(f func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	f()
}

func (d *device) lose() {
	d.change(func() { d.lost = fmt.Errorf("%w: %w", meta.ErrDeviceLost, ErrInjected) })
}

func (d *device) Err() (err error) {
	d.change(func() { err = d.lost })
	return err
}

func (d *device) Count(stats *meta.Stats) {
	d.change(func() { stats.Launches, stats.DeviceBytes = stats.Launches+d.launches, stats.DeviceBytes+d.held })
}

func (d *device) Submit(c *meta.Context) { d.run.SubmitOne(c) }
func (d *device) Close() error           { return d.Err() }
func (*device) Name() string             { return "gearstest's simulated GPU" }
func (*device) Busy() bool               { return false }
func (*device) Assist(func() bool)       {}
func (*device) Lock([]byte) bool         { return false }
func (*device) Unlock([]byte)            {}
