package context

import (
	stdcontext "context"
	"runtime/pprof"
)

// A labeller gives a worker's goroutine the pprof label of the gear that it runs. It is on
// only while a CPU profile is being taken, so that tiny gears pay nothing otherwise.
type labeller struct {
	known map[string]stdcontext.Context // nil while it is off
	// The last one found.
	name   string
	labels stdcontext.Context
}

// maxLabels bounds what a program that makes up a name for each gear can cost.
const maxLabels = 1024

// Label says whether r's bodies are to carry their names from now on.
func (r *Runner) Label(on bool) {
	w := &r.watch
	if on == (w.label.known != nil) {
		return
	}
	if w.label, w.on = (labeller{}), on || r.graph.Observed(); on {
		w.label.known = map[string]stdcontext.Context{}
	}
	// A worker starts with the labels of whoever woke it.
	pprof.SetGoroutineLabels(stdcontext.Background())
}

func (l *labeller) set(name string) {
	if l.known != nil {
		l.apply(name)
	}
}

func (l *labeller) apply(name string) {
	if l.labels == nil || name != l.name {
		if l.name, l.labels = name, l.known[name]; l.labels == nil {
			if len(l.known) == maxLabels {
				clear(l.known)
			}
			l.labels = pprof.WithLabels(stdcontext.Background(), pprof.Labels("gear", name))
			l.known[name] = l.labels
		}
	}
	pprof.SetGoroutineLabels(l.labels)
}

func (l *labeller) clear() {
	if l.known != nil {
		pprof.SetGoroutineLabels(stdcontext.Background())
	}
}
