package trace

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/gogears/gogears/context"
)

// Format has the values of gears.TraceFormat, where they are documented.
type Format uint8

// The formats.
const (
	JSON Format = iota
	DOT
	Summary
)

// signature stands near the start of every format.
const signature = "gogears trace"

// A Trace is what a Recorder had at one moment.
type Trace struct {
	devices []string // their names, from device 1
	notes   []string // on what is missing

	// In the order of their reports.
	gears     []*gear
	transfers []*transfer
	chunks    []*event

	totals *totals // of the whole run
	span   time.Duration
}

// Trace returns all that was reported after the last event that has been dropped.
func (r *Recorder) Trace(devices []string, closed bool) *Trace {
	pages, totals, horizon := r.copyOut()
	var events []*event
	for _, pg := range pages {
		events = pg.appendEvents(events)
		totals.addPage(pg)
	}
	events = slices.DeleteFunc(events, func(e *event) bool { return e.at <= horizon })
	// A stable sort keeps a pen's own order where the clock is too coarse to show it.
	slices.SortStableFunc(events, func(a, b *event) int { return cmp.Compare(a.at, b.at) })
	t := &Trace{devices: devices, totals: totals}
	if !closed {
		t.notes = append(t.notes, "The runtime had not been closed: what ended after this was written is missing.")
	}
	t.sort(events)
	if gears, transfers := totals.counts(); horizon >= 0 {
		t.notes = append(t.notes, fmt.Sprintf("%d gears and %d transfers, up to %s, were dropped to bound memory. Only the summary's counts, busy times and transfer totals include them.",
			gears-int64(len(t.gears)), transfers-int64(len(t.transfers)), timeText(horizon)))
	}
	t.connect()
	t.assignTransfers()
	return t
}

func (t *Trace) sort(events []*event) {
	var first, last time.Duration
	for i, e := range events {
		if last = max(last, e.end); i == 0 || e.start < first {
			first = e.start
		}
		switch e.kind {
		case context.GearEvent:
			t.gears = append(t.gears, &gear{event: e, number: len(t.gears)})
		case context.ChunkEvent:
			t.chunks = append(t.chunks, e)
		default:
			t.transfers = append(t.transfers, &transfer{event: e})
		}
	}
	t.span = last - first
	if slices.ContainsFunc(t.gears, func(g *gear) bool { return len(g.uses()) == maxUses || len(g.after) == maxUses }) {
		t.notes = append(t.notes, fmt.Sprintf("Only the first %d arguments of a gear have their dependencies shown.", maxUses))
	}
}

// Write writes the trace in a format.
func (t *Trace) Write(w io.Writer, f Format) error {
	b := bufio.NewWriterSize(w, 64<<10) // which keeps the first error
	switch f {
	case JSON:
		t.writeJSON(b)
	case DOT:
		t.writeDOT(b)
	case Summary:
		t.writeSummary(b)
	default:
		return fmt.Errorf("%w: there is no trace format %d", context.ErrInvalid, f)
	}
	return b.Flush()
}

// placeName is short, and deviceName in full.
func placeName(device int) string {
	if device == 0 {
		return "CPU"
	}
	return fmt.Sprint("GPU ", device)
}

func (t *Trace) deviceName(device int) string {
	if device == 0 || device > len(t.devices) || t.devices[device-1] == "" {
		return placeName(device)
	}
	return placeName(device) + ": " + t.devices[device-1]
}
