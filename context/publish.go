package context

import "slices"

// This file ends the privacy of scopes; see private.go.

// publish makes s public.
func (s *Scope) publish() {
	p := &s.private
	if !p.open.Load() {
		return
	}
	p.mu.Lock()
	idle := len(p.queue) == 0
	if idle {
		p.open.Publish(false)
	}
	p.mu.Unlock()
	if !idle {
		w := s.graph.newWaiter()
		w.runner.Publish(s)
		w.done()
	}
}

// Publish makes s public, and leaves with r the gears that need not have waited.
func (r *Runner) Publish(s *Scope) {
	g := r.graph
	g.linking.Lock()
	g.linkRecords(r, 0)
	g.adopt(s)
	g.endLinking(r)
}

// adopt makes s public, and adds its queue to the linker's batch.
func (g *Graph) adopt(s *Scope) {
	p := &s.private
	if !p.open.Load() {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	queue := p.queue
	p.queue = nil
	p.waiting.Store(0)
	for i, c := range queue {
		if i == 0 {
			g.takeIn(c)
			continue
		}
		c.private = false
		g.obtained++
		g.link(c, nil)
	}
	clear(queue)
	p.open.Publish(false)
}

// makeWay publishes the scopes whose private Contexts c may have to follow. While it has the roots
// of c's data at hand, it also refuses a writer of one that is read-only.
func (g *Graph) makeWay(c *Context, after []Task) {
	for _, t := range after {
		if t.private != nil && t.graph == g {
			g.adopt(t.private)
		}
	}
	for _, a := range c.accesses {
		m := a.Meta
		if c.viewed {
			m = m.root()
		}
		if m.scope != c.scope && m.scope != nil && m.scope.graph == g {
			g.adopt(m.scope)
		}
		if m.readOnly && a.Mode.Writes() && c.role == gearRole {
			c.refuse(m.unwritable())
		}
		if a.Mode.Writes() && m.lent.Load() && m.scope.graph == g {
			m.lent.Store(false)
			g.recall(m, m.scope)
		}
	}
}

// recall publishes the scopes inside s that have a reader of m in their queues.
func (g *Graph) recall(m *Meta, s *Scope) {
	for _, inner := range s.inner.list() {
		p := &inner.private
		p.mu.Lock()
		reads := slices.ContainsFunc(p.queue, func(c *Context) bool { return c.declared(m) != 0 })
		p.mu.Unlock()
		if reads {
			g.adopt(inner)
		}
		g.recall(m, inner)
	}
}
