package cudaworker

import (
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/gogears/gogears/internal/cuda"
)

// A transfer is one copy between host and device.
type transfer struct {
	crew
	stream  cuda.Stream
	upload  bool
	direct  bool // the host's memory is page-locked, and so needs no staging
	host    []byte
	address cuda.Pointer
	chunk   int
	claimed atomic.Int64 // bytes that have a lane
}

var transfers = sync.Pool{New: func() any { return new(transfer) }}

// Upload implements [context.Memory].
func (d *device) Upload(address uint64, src []byte) error { return d.move(true, src, address) }

// Download implements [context.Memory].
func (d *device) Download(dst []byte, address uint64) error { return d.move(false, dst, address) }

func (d *device) move(upload bool, host []byte, address uint64) error {
	t, _ := transfers.Get().(*transfer)
	defer transfers.Put(t)
	t.upload, t.host, t.address = upload, host, cuda.Pointer(address)
	t.claimed.Store(0)
	r := d.routeFor(upload, host, len(host))
	t.stream, t.direct, t.chunk, t.way = r.stream, r.direct, r.chunk, r.way
	err := t.run(d, r.lanes, t, r.most)
	t.host = nil
	return err
}

// A route is how a transfer crosses the bus.
type route struct {
	lanes       *lanes
	stream      cuda.Stream
	direct      bool
	chunk, most int           // bytes at a time, and lanes
	way         *atomic.Int32 // see [crew]
}

// routeFor is for so many bytes, which lie in host.
func (d *device) routeFor(upload bool, host []byte, bytes int) route {
	s := &d.staging
	r := route{lanes: &s.wide, stream: s.down}
	if bytes <= quickBytes {
		r.lanes, r.stream = &s.narrow, s.quick
	} else if upload {
		r.stream = s.up
	}
	if r.direct = bytes > quickBytes && d.locked.covers(host); r.direct {
		r.lanes, r.chunk, r.most = &s.bare, directChunk, 1
		if s.duplex.Load() > 0 {
			r.chunk = duplexChunk
		}
	} else {
		r.chunk, r.most = r.lanes.share(bytes)
	}
	if r.lanes == &s.wide && s.duplex.Load() > 0 {
		if r.way = &s.downloading; upload {
			r.way = &s.uploading
		}
	}
	return r
}

func (t *transfer) load(b *buffer) (last cuda.Stream, more bool, err error) {
	at := int(t.claimed.Add(int64(t.chunk))) - t.chunk
	if at >= len(t.host) {
		return 0, false, nil
	}
	part, room := t.host[at:min(at+t.chunk, len(t.host))], b.bytes
	if t.direct {
		room = nil
	}
	if t.upload {
		return t.stream, true, t.device.queueUpload(t.address+cuda.Pointer(at), part, room, t.stream)
	}
	return t.stream, true, t.device.queueDownload(b, part, t.address+cuda.Pointer(at), room, t.stream)
}

// queueUpload sends part by way of room, or directly if that is nil.
func (d *device) queueUpload(to cuda.Pointer, part, room []byte, s cuda.Stream) error {
	if room != nil {
		part = room[:copy(room, part)]
	}
	return d.driver.Upload(to, unsafe.Pointer(&part[0]), uint64(len(part)), s)
}

// queueDownload fetches part by way of room, which is in b, or directly if that is nil.
func (d *device) queueDownload(b *buffer, part []byte, from cuda.Pointer, room []byte, s cuda.Stream) error {
	if room != nil {
		b.parcels = append(b.parcels, parcel{part, room})
		part = room[:len(part)]
	}
	return d.driver.Download(unsafe.Pointer(&part[0]), from, uint64(len(part)), s)
}
