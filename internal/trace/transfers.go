package trace

import (
	"slices"

	"github.com/gogears/gogears/context"
)

// A transfer belongs to a data gear, and the runtime does not say for whose sake it was made.
// An upload is put down to the next gear to use the data on that device, and a download to
// the last that wrote it there.
type transfer struct {
	*event
	owner *gear // or nil
}

// A replica is the story of one data gear on one device.
type replica struct {
	writer             *gear
	uploads, downloads []*transfer // that have yet to find their gear, or may find a better one
}

func (t *Trace) assignTransfers() {
	type key struct {
		data   uint64
		device int
	}
	replicas := map[key]*replica{}
	find := func(e *event, u use) *replica {
		k := key{u.data, e.device}
		if replicas[k] == nil {
			replicas[k] = new(replica)
		}
		return replicas[k]
	}
	transfers := t.transfers
	until := func(g *gear) {
		for ; len(transfers) > 0 && (g == nil || transfers[0].at <= g.at); transfers = transfers[1:] {
			for _, u := range transfers[0].uses() {
				find(transfers[0].event, u).moved(transfers[0])
			}
		}
	}
	for _, g := range t.gears {
		if g.device != 0 && !g.skipped {
			until(g)
			for _, u := range g.uses() {
				find(g.event, u).used(g, u.writes)
			}
		}
	}
	until(nil)
}

func (r *replica) moved(tr *transfer) {
	switch tr.kind {
	case context.UploadEvent:
		r.uploads = append(r.uploads, tr)
	case context.DownloadEvent:
		tr.owner, r.downloads = r.writer, append(r.downloads, tr)
	}
}

func (r *replica) used(g *gear, writes bool) {
	r.uploads = slices.DeleteFunc(r.uploads, func(tr *transfer) bool {
		if tr.start <= g.end {
			tr.owner = g
		}
		return tr.owner != nil
	})
	if !writes {
		return
	}
	// The results of a streamed gear come down before it is reported.
	r.downloads = slices.DeleteFunc(r.downloads, func(tr *transfer) bool { return g.lane != context.NoLane || tr.start < g.start })
	for _, tr := range r.downloads {
		tr.owner = g
	}
	r.writer = g
}
