package context

import "sync"

// taints are the failures of an array's parts. They count only while its own failure
// is [partial]. Gears on disjoint views change them at once, and so under the lock,
// which then also guards changes of that failure.
type taints struct {
	mu    sync.Mutex
	atlas atlas[*Failure] // no two boxes overlap
}

// Two failures that only say where to look; see [Meta.fault].
var (
	viewed  = &Failure{err: ErrInvalid}
	partial = &Failure{err: ErrInvalid}
)

func (m *Meta) taints() *taints {
	l := m.needLedger()
	if l.taints.Load() == nil {
		l.taints.CompareAndSwap(nil, new(taints))
	}
	return l.taints.Load()
}

// fault returns why m has no value, or nil. If parts of an array have failed for
// different reasons, it is that of m's first failed element.
func (m *Meta) fault() *Failure {
	f := m.failure.Load()
	if f == viewed || f == partial {
		return m.faultOfPart()
	}
	return f
}

func (m *Meta) faultOfPart() *Failure {
	root, box := m, Box{X1: MaxBytes << 22, Y1: MaxBytes << 22}
	if v := m.view(); v != nil {
		root, box = v.root, v.box
	}
	f := root.failure.Load()
	switch {
	case f == nil || f.final || f == unwritten:
		return f
	case box.empty():
		return nil
	}
	t := root.taints()
	t.mu.Lock()
	defer t.mu.Unlock()
	if f = root.failure.Load(); f != partial {
		return f
	}
	var first *plot[*Failure]
	for _, p := range t.atlas.over(nil, box) {
		if first == nil || p.box.within(box).before(first.box.within(box)) {
			first = p
		}
	}
	if first == nil {
		return nil
	}
	return first.value
}

// faultOfPart is for a gear that is about to start, and may be an empty array's first writer.
func (c *Context) faultOfPart(m *Meta) *Failure {
	f := m.faultOfPart()
	if root := m.root(); f == unwritten && c.writerOf(root) != nil {
		root.failure.Publish(nil)
		return nil
	}
	return f
}

// taint gives the view's elements a failure or, with nil, makes them good.
func (v *View) taint(f *Failure) {
	root := v.root
	if f == nil && root.failure.Load() == nil {
		return
	}
	t := root.taints()
	t.mu.Lock()
	defer t.mu.Unlock()
	switch old := root.failure.Load(); {
	case old == partial:
	case old == nil || old == unwritten:
		t.atlas = atlas[*Failure]{}
	case old.final:
		return
	default:
		t.atlas = atlas[*Failure]{}
		t.add(v.frame, old)
	}
	for _, p := range t.atlas.over(nil, v.box) {
		t.atlas.remove(p)
		for rest := range p.box.around(v.box) {
			t.add(rest, p.value)
		}
	}
	if t.add(v.box, f); t.atlas.len > 0 {
		root.failure.Publish(partial)
	} else {
		root.failure.Publish(nil)
	}
}

func (t *taints) add(box Box, f *Failure) {
	if f != nil && !box.empty() {
		t.atlas.add(box, f)
	}
}
