package context

import "fmt"

// This file is the device worker's side of coherence. For each access of a
// gear it calls Stage, until Staged holds; after the launch it calls Written.

// OnDevice reports whether the kernel itself uses the data gear.
func (a Access) OnDevice() bool { return a.Mode&InOut != 0 }

// Staged reports, without blocking, whether a kernel at p can use the access
// as it is.
func (a Access) Staged(p Place) bool {
	return !a.OnDevice() || a.Meta.Bytes() == 0 || a.Meta.reside().summary.Load()&wholeBit(p) != 0
}

// Stage gives the data gear room at p and, if the mode needs it, its value.
// It blocks for as long as the transfer takes.
func (a Access) Stage(p Place) error {
	m := a.Meta
	r := m.reside()
	r.mu.Lock()
	defer r.mu.Unlock()
	defer r.summarise(m)
	if err := a.stage(r, p); err != nil {
		return fmt.Errorf("bringing %v to the GPU: %w", m, err)
	}
	return nil
}

func (a Access) stage(r *residence, p Place) error {
	m := a.Meta
	if a.Mode&In != 0 || m.blank.Load() && a.Mode&Proved == 0 {
		return r.fetch(m, p, m.whole())
	}
	fresh, err := r.allocate(m, p)
	if err == nil && fresh && a.Mode&Proved == 0 {
		// A kernel that skips elements must not reveal what the pool last held.
		err = r.scope.graph.memories[p].Zero(r.replicas[p].address, m.Bytes())
	}
	return err
}

// Written makes p the only holder of the data gear's value.
func (m *Meta) Written(p Place) {
	if r := m.reside(); r.summary.Load() != wholeBit(p)|anyBit(p) && m.Bytes() > 0 {
		r.mu.Lock()
		r.wrote(p, m.whole())
		r.summarise(m)
		r.mu.Unlock()
	}
	m.revive()
}

// Address is where a staged data gear is at p: 0 if it has no bytes.
func (m *Meta) Address(p Place) uint64 { return m.reside().replicas[p].address }

// Fences is the record that the worker of p keeps for the data gear.
func (m *Meta) Fences(p Place) *Fences { return &m.reside().replicas[p].fences }
