package trace

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gogears/gogears/context"
)

// This file lays events out as bars on tracks.

// A bar is a chunk, a transfer, or the gears that shared a stretch of time.
type bar struct {
	*event
	gears []*gear
	track track
}

// A track has bars that do not overlap. Those that would go on further rows.
type track struct {
	device int
	kind   context.EventKind
	lane   int16
	row    int
}

// A group is gears that ran together, and the bars in which they began and ended.
type group struct {
	gears       []*gear
	first, last *bar
}

type timeline struct {
	bars   []*bar
	tracks []track
	groups []*group // by gear
	moves  []*bar   // by transfer
}

func (t *Trace) layOut() *timeline {
	l := &timeline{groups: make([]*group, len(t.gears))}
	byID := l.group(t.gears)
	for _, chunk := range t.chunks {
		b, grp := &bar{event: chunk}, byID[chunk.id]
		if l.bars = append(l.bars, b); grp == nil {
			continue // its gear is still running
		}
		if b.gears, grp.last = grp.gears, b; grp.first == nil || b.start < grp.first.start {
			grp.first = b
		}
	}
	for _, grp := range l.groups {
		if grp.first == nil {
			grp.first = &bar{event: grp.gears[0].event, gears: grp.gears}
			grp.last, l.bars = grp.first, append(l.bars, grp.first)
		}
	}
	for _, tr := range t.transfers {
		l.moves = append(l.moves, &bar{event: tr.event})
	}
	l.bars = append(l.bars, l.moves...)
	l.stack()
	return l
}

// group returns the groups of CPU iterators by the IDs of their gears.
func (l *timeline) group(gears []*gear) map[uint64]*group {
	type stretch struct {
		device     int
		lane       int16
		start, end time.Duration
	}
	shared, byID := map[stretch]*group{}, map[uint64]*group{}
	for _, g := range gears {
		var grp *group
		if key := (stretch{g.device, g.lane, g.start, g.end}); g.together == 1 {
			grp = new(group)
		} else if grp = shared[key]; grp == nil {
			grp = new(group)
			shared[key] = grp
		}
		if grp.gears, l.groups[g.number] = append(grp.gears, g), grp; g.device == 0 && g.indices > 0 {
			byID[g.id] = grp
		}
	}
	return byID
}

// arrows calls draw for each. They outnumber the bars, and so are not kept.
func (l *timeline) arrows(t *Trace, draw func(from, to *bar)) {
	shared := map[[2]*group]bool{}
	for _, g := range t.gears {
		for _, e := range g.follows {
			from, to := l.groups[e.from.number], l.groups[g.number]
			if key := [2]*group{from, to}; len(from.gears)+len(to.gears) > 2 {
				if from == to || shared[key] {
					continue
				}
				shared[key] = true
			}
			draw(from.last, to.first)
		}
	}
	for i, tr := range t.transfers {
		switch b := l.moves[i]; {
		case tr.owner == nil || tr.owner.lane == context.NoLane: // streaming overlaps its transfers
		case tr.kind == context.UploadEvent:
			draw(b, l.groups[tr.owner.number].first)
		default:
			draw(l.groups[tr.owner.number].last, b)
		}
	}
}

// stack gives each bar the first row of its track that is free.
func (l *timeline) stack() {
	slices.SortStableFunc(l.bars, func(a, b *bar) int { return cmp.Compare(a.start, b.start) })
	freeAt := map[track]time.Duration{}
	for _, b := range l.bars {
		if b.track = (track{device: b.device, kind: b.kind, lane: b.lane}); b.kind == context.ChunkEvent {
			b.track.kind = context.GearEvent
		}
		for freeAt[b.track] > b.start {
			b.track.row++
		}
		freeAt[b.track] = b.end
	}
	for k := range freeAt {
		l.tracks = append(l.tracks, k)
	}
	slices.SortFunc(l.tracks, func(a, b track) int {
		return cmp.Or(cmp.Compare(a.device, b.device), cmp.Compare(a.kind, b.kind), cmp.Compare(a.lane, b.lane), cmp.Compare(a.row, b.row))
	})
}

func (k track) String() (name string) {
	switch {
	case k.kind != context.GearEvent:
		name = k.kind.String()
	case k.device == 0 && k.lane == context.NoLane:
		name = "no worker"
	case k.device == 0:
		name = fmt.Sprint("worker ", k.lane)
	case k.lane == context.NoLane:
		name = "streamed or skipped"
	default:
		name = fmt.Sprint("stream ", k.lane)
	}
	if k.row > 0 {
		name += fmt.Sprintf(" (%d)", k.row+1)
	}
	return name
}

// title names each kind of gear in the bar once.
func (b *bar) title() string {
	switch {
	case len(b.gears) < 2 && b.name() == "":
		return b.kind.String()
	case len(b.gears) < 2:
		return b.name()
	}
	var names []string
	count := map[string]int{}
	for _, g := range b.gears {
		if count[g.name()]++; count[g.name()] == 1 {
			names = append(names, g.name())
		}
	}
	for i, name := range names {
		if count[name] > 1 {
			names[i] = fmt.Sprintf("%s ×%d", name, count[name])
		}
	}
	return strings.Join(names, " + ")
}

// outcome is what went wrong in the bar, if anything did.
func (b *bar) outcome() string {
	for _, g := range b.gears {
		if outcome := g.outcome(); outcome != "" {
			return outcome
		}
	}
	return b.failure
}

func (g *gear) outcome() string {
	if g.skipped {
		return "skipped"
	}
	return g.failure
}
