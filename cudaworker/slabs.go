package cudaworker

import (
	"cmp"
	"sync/atomic"

	"github.com/gogears/gogears/context"
	"github.com/gogears/gogears/internal/cuda"
)

// slabs is the cargo of a streamed chain. A slab's uploads, kernels and downloads
// go to three streams, so that each overlaps those of other slabs. What is staged
// shares the lane's buffer on the way up, and again on the way down.
type slabs struct {
	crew
	*streamer
	passages []*context.Passage

	side      int // of the extent, on its axis
	thickness int // indices on the axis
	claimed   atomic.Int64
	cancelled atomic.Bool
}

const (
	// directLanes keep enough slabs in flight when no core has to copy them.
	directLanes = 3
	// leastSlabs bounds the share of the first upload and the last download, which
	// overlap nothing.
	leastSlabs = 8
	// rowAlignment keeps the slabs of a single row on whole cache lines and vectors.
	rowAlignment = 256
)

// run reports whether it went through every slab.
func (s *slabs) run(d *device, st *streamer, passages []*context.Passage) (complete bool, err error) {
	s.streamer, s.passages = st, passages
	defer func() { s.passages = nil }()
	_, s.side = st.job.Extent().Axis()
	s.claimed.Store(0)
	s.cancelled.Store(false)
	// An array may be longer than the extent, and has to arrive whole.
	var up, down int
	direct := true
	for _, p := range passages {
		s.side = max(s.side, ceilDiv(p.Bytes(), p.Pitch))
		if p.Upload {
			up += p.Pitch
		}
		if p.Written() {
			down += p.Pitch
		}
		direct = direct && (!p.Upload && !p.Wanted() || d.locked.covers(p.Host(context.Region{Hi: p.Bytes()})))
	}
	pitch := max(up, down, 1)
	chunk, lanes := d.staging.wide.share(s.side * pitch)
	if direct {
		chunk, lanes = min(max(s.side*pitch/leastSlabs, leastChunk), directChunk), directLanes
	}
	if s.thickness = max(min(chunk, st.leastBytes*(directChunk/streamBytes))/pitch, 1); s.thickness > rowAlignment {
		s.thickness -= s.thickness % rowAlignment
	}
	if len(passages) == 0 {
		s.thickness = s.side
	}
	err = s.crew.run(d, &d.staging.wide, s, min(lanes, ceilDiv(s.side, 2*s.thickness)))
	return err == nil && !s.cancelled.Load(), err
}

func (s *slabs) load(b *buffer) (last cuda.Stream, more bool, err error) {
	lo := int(s.claimed.Add(int64(s.thickness))) - s.thickness
	if lo >= s.side {
		return 0, false, nil
	}
	if s.job.Cancelled() {
		s.cancelled.Store(true)
		return 0, false, nil
	}
	hi, d := lo+s.thickness, s.device
	up, down := d.staging.up, d.staging.down
	for _, stage := range [...]func() error{
		func() error { return s.upload(b, lo, hi) },
		func() error { return s.follow(s.kernels, up, b) },
		func() error { return s.launch(d, lo, hi, nil) },
		func() error { return s.follow(down, s.kernels, b) },
		func() error { return s.download(b, lo, hi) },
	} {
		if err := stage(); err != nil {
			return 0, false, cmp.Or(d.abandon(up, nil), d.abandon(s.kernels, nil), d.abandon(down, err))
		}
	}
	return down, true, nil
}

// follow makes a stream wait for what another has been given so far.
func (s *slabs) follow(second, first cuda.Stream, b *buffer) error {
	if err := s.device.driver.RecordEvent(b.done, first); err != nil {
		return err
	}
	return s.device.driver.WaitEvent(second, b.done)
}

func partOf(p *context.Passage, lo, hi int) context.Region {
	return context.Region{Lo: min(lo*p.Pitch, p.Bytes()), Hi: min(hi*p.Pitch, p.Bytes())}
}

// carve takes room for a part from what is left of a buffer. A part that is
// page-locked needs none, and ok is false if there is too little.
func (s *slabs) carve(left *[]byte, part []byte) (room []byte, ok bool) {
	if s.device.locked.covers(part) {
		return nil, true
	}
	if len(part) > len(*left) {
		return nil, false
	}
	room, *left = (*left)[:len(part)], (*left)[len(part):]
	return room, true
}

func (s *slabs) upload(b *buffer, lo, hi int) error {
	left := b.bytes
	for _, p := range s.passages {
		if r := partOf(p, lo, hi); p.Upload && r.Lo < r.Hi {
			room, _ := s.carve(&left, p.Host(r)) // the thickness leaves enough
			if err := s.device.queueUpload(cuda.Pointer(p.Address+uint64(r.Lo)), p.Host(r), room, s.device.staging.up); err != nil {
				return err
			}
		}
	}
	return nil
}

// download leaves to its reader what was not yet wanted when the slabs were cut,
// and does not fit.
func (s *slabs) download(b *buffer, lo, hi int) error {
	left := b.bytes
	for _, p := range s.passages {
		r := partOf(p, lo, hi)
		if r.Lo == r.Hi || !p.Wanted() {
			continue
		}
		if room, ok := s.carve(&left, p.Host(r)); ok {
			if err := s.device.queueDownload(b, p.Host(r), cuda.Pointer(p.Address+uint64(r.Lo)), room, s.device.staging.down); err != nil {
				return err
			}
			p.Downloading(r)
		}
	}
	return nil
}
