package context

// Warm opens the devices, and compiles the gears' kernels for them.
func (g *Graph) Warm(gears []Gear) {
	p := &g.placer
	for _, st := range g.stations {
		var pieces []piece
		p.mu.Lock()
		if p.stopped {
			p.mu.Unlock()
			return
		}
		for _, gear := range gears {
			if code := gear.orNoCode(); code.Kernel != nil && st.takes(code.Kernel) {
				pieces = append(pieces, g.pieceOf(code, nil))
			}
		}
		p.warming.Add(1)
		p.mu.Unlock()
		g.warm(st, pieces)
		p.warming.Done()
	}
}

// hint marks a gear that only reads, and whose failure is nobody's concern.
var hint = &Rare{hint: true}

func (c *Context) isHint() bool { return c.detailed && c.detail.hint }

// Prefetch brings the value at this place in spawn order to a kind of worker.
func (m *Meta) Prefetch(kind Pin) {
	// A reader of an empty data gear would be left waiting if no writer came.
	if m.scope == nil || m.root().failure.Load() != nil {
		return
	}
	code := Code{Name: "prefetch", Pin: kind, Rare: hint}
	if kind == OnCPU {
		code.Body = func(call *Call) error { call.Read(m); return nil }
	}
	for _, st := range m.scope.graph.stations {
		if warmer, ok := st.Device.(Warmer); ok && kind == OnGPU {
			code.Kernel = warmer.Nothing()
		}
	}
	if code.Body != nil || code.Kernel != nil {
		m.scope.Go(Gear{&code, []Arg{{Meta: m, Mode: In}}})
	}
}

// dropHint reports whether c is a hint, and then has it do nothing. A wait for its scope
// must not come to depend on a producer that is yet to be spawned.
func (c *Context) dropHint() bool {
	if !c.isHint() {
		return false
	}
	c.refusal = ErrDeadlock
	return true
}

// Keep says on which kind of worker the data gear, or all of a view's, belongs, or that it is anywhere.
func (m *Meta) Keep(kind Pin) {
	m.root().needLedger().kept.Store(uint32(kind))
	m.Prefetch(kind)
}

func (m *Meta) kept() Pin {
	if l := m.root().ledger.Load(); l != nil {
		return Pin(l.kept.Load())
	}
	return Anywhere
}

// Kept reports whether an instance that has been allocated should be the last to leave.
func (in *Instance) Kept() bool {
	m := in.owner.meta.Value()
	return m != nil && m.kept() == OnGPU
}
