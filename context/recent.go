package context

import "maps"

// recent finds the Context of a Task. Most end before their slot in the ring
// comes round again; the others move to a map.
type recent struct {
	ring    [window]ref
	old     map[uint64]*Context
	sweepAt int
}

func (t *recent) add(c *Context) {
	slot := &t.ring[c.id%uint64(len(t.ring))]
	if slot.unfinished() {
		t.keep(*slot)
	}
	*slot = c.ref()
}

func (t *recent) keep(r ref) {
	if len(t.old) >= t.sweepAt {
		if t.old == nil {
			t.old = map[uint64]*Context{}
		}
		maps.DeleteFunc(t.old, func(id uint64, c *Context) bool { return !ref{c, id}.unfinished() })
		t.sweepAt = 2*len(t.old) + 1024
	}
	t.old[r.id] = r.c
}

func (t *recent) find(id uint64) ref {
	if r := t.ring[id%uint64(len(t.ring))]; r.id == id {
		return r
	}
	return ref{t.old[id], id}
}
