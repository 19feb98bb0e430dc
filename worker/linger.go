package worker

import (
	"time"

	"github.com/gogears/gogears/context"
)

const (
	// maxLinger is the longest that a gear waits for others to fuse with.
	maxLinger = 50 * time.Microsecond
	// Waiting a nanosecond for every lingerBytes adds about a tenth to the time
	// of a gear that nothing follows.
	lingerBytes = 512
)

// fuse has an admitted gear take along the successors that can run with it. Its
// spawner may be about to spawn them, so a large gear lingers while they come.
func (w *cpu) fuse(c *context.Context) {
	r := w.runner
	bytes := r.BeginFusion(c)
	if bytes == 0 {
		return
	}
	defer r.EndFusion()
	t := now()
	deadline := t + min(time.Duration(bytes/lingerBytes), maxLinger)
	// What is spawned and not yet linked may be the rest of the chain.
	if w.pool.graph.Backlog() > 0 {
		r.Link()
	}
	for r.Fuse() && t+pause < deadline && len(r.Ready) == 0 {
		if t = spinUntil(t + pause); w.pool.graph.Backlog() > 0 {
			r.Link()
		}
	}
	if len(r.Ready) > 0 {
		w.share(r.Ready)
		r.Ready = r.Ready[:0]
	}
}
