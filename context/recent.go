package context

// recent finds the Context of a Task, and all that are linked for a survey. Most end
// before their slot in the ring comes round again; the others move to a map.
type recent struct {
	ring []ref // short until it has to grow, as every collection scans it
	old  map[uint64]*Context
}

func (t *recent) slot(id uint64) *ref { return &t.ring[id&uint64(len(t.ring)-1)] }

func (t *recent) add(c *Context) {
	for t.slot(c.id).unfinished() && len(t.ring) < window {
		t.grow()
	}
	slot := t.slot(c.id)
	if slot.unfinished() {
		t.keep(*slot)
	}
	*slot = c.ref()
}

func (t *recent) grow() {
	short := t.ring
	t.ring = make([]ref, 2*len(short))
	for _, r := range short {
		if r.c != nil {
			*t.slot(r.id) = r
		}
	}
}

func (t *recent) keep(r ref) {
	if t.old == nil {
		t.old = map[uint64]*Context{}
	}
	t.old[r.id] = r.c
}

// sweep lets go of the old ones that have ended, once those are sure to be the most. It is
// given a bound on how many Contexts are unfinished.
func (t *recent) sweep(unfinished uint64) {
	if uint64(len(t.old)) <= 2*unfinished+1024 {
		return
	}
	old := t.old
	t.old = nil // a map never shrinks
	for id, c := range old {
		if r := (ref{c, id}); r.unfinished() {
			t.keep(r)
		}
	}
}

func (t *recent) find(id uint64) ref {
	if r := *t.slot(id); r.id == id {
		return r
	}
	return ref{t.old[id], id}
}
