package context

import (
	"iter"
	"maps"
	"slices"
)

// Residents yields, for each data gear with memory at p that c does not use, a
// function that moves it out. The worker of p may call one only while it has no
// kernel in flight and no other gear staged.
func (g *Graph) Residents(p Place, c *Context) iter.Seq[func() error] {
	return func(yield func(func() error) bool) {
		for scopes := []*Scope{g.root}; len(scopes) > 0; scopes = scopes[1:] {
			s := scopes[0]
			scopes = append(scopes, s.inner.list()...)
			s.mu.Lock()
			residences := slices.Collect(maps.Keys(s.residences))
			s.mu.Unlock()
			for _, r := range residences {
				m, resident := r.owner(p)
				if !resident || m != nil && c.find(m) != nil {
					continue
				}
				if !yield(func() error { return r.evict(m, p) }) {
					return
				}
			}
		}
	}
}

// owner returns nil for a data gear that has been collected.
func (r *residence) owner(p Place) (m *Meta, resident bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.meta.Value(), r.replicas[p].address != 0
}

func (r *residence) evict(m *Meta, p Place) error {
	if m == nil {
		r.free()
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	at := &r.replicas[p]
	if at.address == 0 {
		return nil
	}
	defer r.summarise(m)
	if !m.blank.Load() {
		for _, region := range at.current {
			if err := r.fetch(m, hostPlace, region); err != nil {
				return err
			}
		}
	}
	r.scope.graph.memories[p].Free(at.address, r.bytes)
	at.address, at.current = 0, nil
	return nil
}
