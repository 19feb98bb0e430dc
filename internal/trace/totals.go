package trace

import (
	"time"

	"github.com/gogears/gogears/context"
)

// totals are sums of events by name, which outlast the events themselves.
type totals struct {
	rows  map[rowKey]*row
	plain []*row // for addPage: the CPU's row of each name
}

type rowKey struct {
	name   string
	kind   context.EventKind
	device int
}

type row struct {
	count, failed, skipped, bytes int64
	busy                          time.Duration
}

// maxRows bounds the totals of a program that makes up a name for each gear.
const (
	maxRows    = 1024
	otherNames = "(other names)"
)

// key is that of the row which has, or is to have, the event.
func (t *totals) key(k rowKey) rowKey {
	if k.name = shorten(k.name, maxName); t.rows[k] == nil && len(t.rows) >= maxRows {
		k.name = otherNames
	}
	return k
}

func (t *totals) row(k rowKey) *row {
	if r := t.rows[k]; r != nil {
		return r
	}
	if t.rows == nil {
		t.rows = map[rowKey]*row{}
	}
	if k = t.key(k); t.rows[k] == nil {
		t.rows[k] = new(row)
	}
	return t.rows[k]
}

func (t *totals) addPage(pg *page) {
	t.plain = append(t.plain[:0], make([]*row, len(pg.names))...)
	for i := range pg.records {
		rec := &pg.records[i]
		if rec.detailAt != 0 {
			t.add(pg.names[rec.nameAt], rec, &pg.details[rec.detailAt-1])
			continue
		}
		if t.plain[rec.nameAt] == nil {
			t.plain[rec.nameAt] = t.row(rowKey{name: pg.names[rec.nameAt]})
		}
		r := t.plain[rec.nameAt]
		r.count, r.busy = r.count+1, r.busy+rec.end-rec.start
	}
}

func (t *totals) add(name string, rec *record, d *detail) {
	if rec.kind == context.ChunkEvent {
		return // its gear has its time
	}
	r := t.row(rowKey{name, rec.kind, d.device})
	switch r.count, r.busy = r.count+1, r.busy+d.busy; {
	case rec.skipped:
		r.skipped++
	case d.failure != "":
		r.failed++
	default:
		r.bytes += int64(d.bytes)
	}
}

func (t *totals) merge(other *totals) {
	for k, from := range other.rows {
		t.row(k).add(from)
	}
}

func (r *row) add(from *row) {
	*r = row{r.count + from.count, r.failed + from.failed, r.skipped + from.skipped, r.bytes + from.bytes, r.busy + from.busy}
}

// counts returns how many gears, and how many transfers, there are.
func (t *totals) counts() (gears, transfers int64) {
	for k, r := range t.rows {
		if k.kind == context.GearEvent {
			gears += r.count
		} else {
			transfers += r.count
		}
	}
	return gears, transfers
}
