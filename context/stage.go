package context

import "fmt"

// This file is the device worker's side of coherence. For each access of a
// gear it calls Stage, until Staged holds; after the launch it calls Written.

// OnDevice reports whether the kernel itself uses the data gear.
func (a Access) OnDevice() bool { return a.Mode&InOut != 0 }

// Staged reports, without blocking, whether a kernel at p can use the access
// as it is.
func (a Access) Staged(p Place) bool {
	if !a.OnDevice() || a.Meta.Bytes() == 0 {
		return true
	}
	if !a.Meta.IsView() {
		return a.Meta.reside().summary.Load()&wholeBit(p) != 0
	}
	root, box := a.Meta.locate()
	r, in := root.reside(), a.Instance(p)
	if in == &r.replicas[p] && r.summary.Load()&wholeBit(p) != 0 {
		return true
	}
	if !r.mu.TryLock() {
		return false
	}
	defer r.mu.Unlock()
	_, stale := in.current.firstGap(box)
	return !stale
}

// Stage gives the data gear room at p and, if the mode needs it, its value.
// It blocks for as long as the transfer takes.
func (a Access) Stage(p Place) error {
	in := a.Instance(p)
	if in == nil {
		return nil
	}
	root, r := a.Meta.root(), in.owner
	r.mu.Lock()
	defer r.mu.Unlock()
	defer r.summarise(root)
	if err := a.stage(r, in); err != nil {
		return fmt.Errorf("bringing %v to the GPU: %w", a.Meta, err)
	}
	return nil
}

func (a Access) stage(r *residence, in *Instance) error {
	root, box := a.Meta.locate()
	r.viewed = r.viewed || root != a.Meta
	fresh, err := r.house(root, in)
	switch {
	case err != nil:
		return err
	case a.Mode&In != 0 || root.blank.Load() && a.Mode&Proved == 0:
		return r.fetch(root, in, box)
	case a.Mode&Proved != 0 || !fresh && !r.viewed:
		return nil
	}
	r.await(box)
	if _, stale := in.current.firstGap(box); !stale {
		return nil
	}
	// A kernel that skips elements must not reveal what the pool last held.
	return r.transfer(root, in, nil, box)
}

// Written makes p the only holder of the data gear's value.
func (m *Meta) Written(p Place) {
	root := m.root()
	r := root.reside()
	if m.Bytes() > 0 && (root != m || r.summary.Load() != wholeBit(p)|anyBit(p)) {
		_, box := m.locate()
		in := Access{m, Out}.Instance(p)
		r.mu.Lock()
		if root != m {
			r.divide(root)
		}
		r.wroteBox(in, box)
		r.summarise(root)
		r.mu.Unlock()
	}
	m.revive()
}

// Address is where a staged data gear is at p: 0 if it has no bytes.
func (m *Meta) Address(p Place) uint64 {
	v := m.view()
	switch {
	case v == nil:
		return m.reside().replicas[p].address
	case m.Bytes() == 0:
		return 0
	}
	in := v.instance(p)
	return in.address + uint64(in.offset(m.inBytes(v.box)))
}

// Fences is the record that the worker of p keeps for the data gear.
func (m *Meta) Fences(p Place) *Fences {
	if v := m.view(); v != nil {
		return &v.seat(p).fences
	}
	return &m.reside().replicas[p].fences
}
