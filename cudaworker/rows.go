package cudaworker

import (
	"sync/atomic"
	"unsafe"

	"github.com/gogears/gogears/context"
	"github.com/gogears/gogears/internal/cuda"
)

// This file moves tiles. On the bus, their rows are packed into the lanes' buffers.

// Capacity implements [context.Tiler].
func (d *device) Capacity() int { return int(d.memory.most.Load()) }

// Move implements [context.Tiler].
func (d *device) Move(to, from context.Rows, width, count int) error {
	switch {
	case to.Host != nil:
		return d.moveTile(false, to, from, width, count)
	case from.Host != nil:
		return d.moveTile(true, from, to, width, count)
	}
	return d.use(func() error {
		s := d.memory.stream
		if err := d.queueWithin(to, from, width, count, s); err != nil {
			return d.abandon(s, err)
		}
		return d.lose(d.driver.SyncStream(s))
	})
}

// queueWithin queues a copy or a fill on the device.
func (d *device) queueWithin(to, from context.Rows, width, count int, s cuda.Stream) (err error) {
	if count > 1 && max(to.Pitch, from.Pitch) <= cuda.MaxPitch {
		return d.queueRows(onDevice(to, 0), onDevice(from, 0), width, count, s)
	}
	for y := range count {
		for x := 0; x < width && err == nil; x += longestRow {
			dst, src, n := onDevice(to, y*to.Pitch+x), onDevice(from, y*from.Pitch+x), min(width-x, longestRow)
			dst.Pitch, src.Pitch = uint64(n), uint64(n)
			err = d.queueRows(dst, src, n, 1, s)
		}
	}
	return err
}

const longestRow = 1 << 30

func (d *device) queueRows(to, from cuda.Rows, width, count int, s cuda.Stream) error {
	if from.Address == 0 {
		return d.driver.ZeroRows(to, uint64(width), uint64(count), s)
	}
	return d.driver.CopyRows(to, from, uint64(width), uint64(count), s)
}

// onDevice starts so many bytes into r, unless that stands for zeros.
func onDevice(r context.Rows, skip int) cuda.Rows {
	if r.Address == 0 {
		return cuda.Rows{}
	}
	return cuda.Rows{Address: cuda.Pointer(r.Address + uint64(skip)), Pitch: uint64(r.Pitch)}
}

// A tileTransfer is a [transfer] of rows.
type tileTransfer struct {
	crew
	stream       cuda.Stream
	upload       bool
	direct       bool
	host, card   context.Rows
	width, count int
	chunk        int // rows
	claimed      atomic.Int64
}

func (d *device) moveTile(upload bool, host, card context.Rows, width, count int) (err error) {
	if width > chunkBytes || max(host.Pitch, card.Pitch) > cuda.MaxPitch {
		for y := 0; y < count && err == nil; y++ {
			err = d.move(upload, host.Host[y*host.Pitch:][:width], card.Address+uint64(y*card.Pitch))
		}
		return err
	}
	t := &tileTransfer{upload: upload, host: host, card: card, width: width, count: count}
	r := d.routeFor(upload, host.Host, width*count)
	t.stream, t.direct, t.chunk, t.way = r.stream, r.direct, max(r.chunk/width, 1), r.way
	return t.run(d, r.lanes, t, r.most)
}

func (t *tileTransfer) load(b *buffer) (last cuda.Stream, more bool, err error) {
	first := int(t.claimed.Add(int64(t.chunk))) - t.chunk
	if first >= t.count {
		return 0, false, nil
	}
	rows, own := min(t.chunk, t.count-first), t.host.Host[first*t.host.Pitch:]
	host, card := cuda.Rows{Host: unsafe.Pointer(&own[0]), Pitch: uint64(t.host.Pitch)}, onDevice(t.card, first*t.card.Pitch)
	if !t.direct {
		host = cuda.Rows{Host: unsafe.Pointer(&b.bytes[0]), Pitch: uint64(t.width)}
		for y := range rows {
			if row, room := own[y*t.host.Pitch:][:t.width], b.bytes[y*t.width:][:t.width]; t.upload {
				copy(room, row)
			} else {
				b.parcels = append(b.parcels, parcel{row, room})
			}
		}
	}
	if t.upload {
		return t.stream, true, t.device.driver.CopyRows(card, host, uint64(t.width), uint64(rows), t.stream)
	}
	return t.stream, true, t.device.driver.CopyRows(host, card, uint64(t.width), uint64(rows), t.stream)
}
