package gears

// A Recording is a stretch of gears that is spawned many times.
type Recording[P comparable] struct{ stretch func(Owner, P) }

// Record makes a recording.
func Record[P comparable](stretch func(Owner, P)) *Recording[P] { return &Recording[P]{stretch} }

// Replay spawns the stretch.
func (r *Recording[P]) Replay(o Owner, p P) { r.stretch(o, p) }
