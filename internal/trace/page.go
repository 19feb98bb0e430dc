package trace

import (
	"slices"
	"time"
	"unsafe"

	"github.com/gogears/gogears/context"
)

// A page is some events of one pen. What a plain gear does not need is kept apart, so that
// it costs a cache line, with no pointer for the collector to follow. Nothing here
// keeps a gear or its data alive.
type page struct {
	records []record
	names   []string
	recent  [64]uint16 // places in names, by a hash of where the name is
	uses    []use
	details []detail
	parts   []part
	bytes   int
	latest  time.Duration // of its reports
}

type record struct {
	id, parent         uint64
	start, end         time.Duration
	nameAt, usesEnd    uint16
	detailAt           uint16 // from 1; 0 for none
	lane               int16
	kind               context.EventKind
	continues, skipped bool
}

type detail struct {
	busy, reported            time.Duration
	device, together, indices int
	bytes                     int
	failure                   string
	after                     []uint64
}

type use struct {
	data   uint64
	part   uint16 // from 1; 0 for all of a data gear without a name
	writes bool
}

type part struct {
	name        string
	view, array context.Box // zero unless it is a view
}

const (
	pageBytes = 64 << 10
	// maxUses of one gear are kept, so that no event is a large share of the budget.
	maxUses = 4096
	// Chunks of one gear that are closer than chunkGap are kept as one.
	chunkGap = 5 * time.Microsecond
)

func size[T any](n int) int { return n * int(unsafe.Sizeof(*new(T))) }

func newPage() *page {
	return &page{records: make([]record, 0, pageBytes/size[record](1)+1)}
}

// reuse empties the page, unless changing kinds of event have left it too large.
func (pg *page) reuse() bool {
	if size[use](cap(pg.uses))+size[detail](cap(pg.details))+size[part](cap(pg.parts))+size[string](cap(pg.names)) > pageBytes {
		return false
	}
	clear(pg.details)
	clear(pg.names)
	clear(pg.parts)
	*pg = page{records: pg.records[:0], names: pg.names[:0], uses: pg.uses[:0], details: pg.details[:0], parts: pg.parts[:0]}
	return true
}

func (pg *page) clone() *page {
	return &page{
		records: slices.Clone(pg.records), names: slices.Clone(pg.names), uses: slices.Clone(pg.uses),
		details: slices.Clone(pg.details), parts: slices.Clone(pg.parts),
	}
}

func (pg *page) add(e *context.Event) {
	pg.latest = max(pg.latest, e.Reported)
	if e.Kind != context.ChunkEvent {
		pg.addUses(e.Data[:min(len(e.Data), maxUses)])
	} else if pg.extend(e) {
		return
	}
	n := len(pg.records)
	pg.records = pg.records[:n+1]
	rec := &pg.records[n]
	rec.nameAt, rec.id, rec.parent, rec.start, rec.end = pg.place(e.Name), e.ID, e.Parent, e.Start, e.End
	rec.usesEnd, rec.detailAt, rec.lane, rec.kind = uint16(len(pg.uses)), 0, int16(e.Lane), e.Kind
	rec.continues, rec.skipped = e.Continues, e.Skipped
	pg.bytes += size[record](1)
	if e.Kind != context.GearEvent || e.Device|e.Indices|len(e.After) != 0 || e.Err != nil || e.Reported != e.End {
		pg.addDetail(e)
		rec.detailAt = uint16(len(pg.details))
	}
}

// place finds a name among those of the page, or adds it. A miss costs only room.
func (pg *page) place(name string) uint16 {
	at := &pg.recent[uint64(uintptr(unsafe.Pointer(unsafe.StringData(name))))*0x9e3779b97f4a7c15>>58]
	if int(*at) >= len(pg.names) || pg.names[*at] != name {
		*at, pg.names, pg.bytes = uint16(len(pg.names)), append(pg.names, name), pg.bytes+size[string](1)+len(name)
	}
	return *at
}

func (pg *page) addUses(data []context.Use) {
	n := len(pg.uses)
	pg.uses, pg.bytes = slices.Grow(pg.uses, len(data))[:n+len(data)], pg.bytes+size[use](len(data))
	for i, d := range data {
		u := &pg.uses[n+i]
		u.data, u.part, u.writes = d.ID(), 0, d.Writes()
		if _, _, partial := d.View(); partial || d.Name() != "" {
			u.part = pg.addPart(d)
		}
	}
}

func (pg *page) addPart(d context.Use) uint16 {
	view, array, _ := d.View()
	pg.parts, pg.bytes = append(pg.parts, part{d.Name(), view, array}), pg.bytes+size[part](1)+len(d.Name())
	return uint16(len(pg.parts))
}

func (pg *page) addDetail(e *context.Event) {
	d := detail{busy: e.Busy, reported: e.Reported, device: e.Device, together: e.Together, indices: e.Indices, bytes: e.Bytes}
	if e.Kind == context.GearEvent {
		d.after = slices.Clone(e.After[:min(len(e.After), maxUses)])
	}
	if e.Err != nil && !e.Skipped {
		d.failure = "failed: " + shorten(e.Err.Error(), 500)
	}
	pg.details, pg.bytes = append(pg.details, d), pg.bytes+size[detail](1)+size[uint64](len(d.after))+len(d.failure)
}

// extend reports whether the chunk has been added to the last record.
func (pg *page) extend(e *context.Event) bool {
	if len(pg.records) == 0 {
		return false
	}
	last := &pg.records[len(pg.records)-1]
	if last.kind != context.ChunkEvent || last.id != e.ID || e.Start-last.end > chunkGap {
		return false
	}
	d := &pg.details[last.detailAt-1]
	last.end, d.reported, d.busy, d.indices = e.End, e.Reported, d.busy+e.Busy, d.indices+e.Indices
	return true
}
