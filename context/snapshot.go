package context

import (
	"fmt"
	"slices"
	"strings"
)

// A Snapshot is what some unfinished gears were doing at one moment. It holds only text, so
// it keeps no data gear alive. Package gears documents it.
type Snapshot struct {
	Gears              []Activity
	More               int
	Promises, Spawners []string
}

// The most that a Snapshot lists.
const (
	maxActive  = 16 // of running gears, and as many again of others that wait for no gear
	maxWaiting = 8
	maxHandles = 8 // of each kind
)

// An Activity is what one gear was doing.
type Activity struct {
	Gear   string
	State  State
	Within string
	For    string
	Data   string
}

// State is how far a gear has got.
type State uint8

// The states.
const (
	Running State = iota
	Launched
	Loading
	Nesting
	Ready
	Waiting
)

func (s State) String() string {
	phrases := [...]string{"running", "launched on a GPU", "being readied for a GPU", "waiting for its children", "ready to start", "waiting"}
	if int(s) >= len(phrases) {
		return fmt.Sprintf("State(%d)", uint8(s))
	}
	return phrases[s]
}

func (a Activity) String() string {
	switch {
	case a.Within != "":
		return fmt.Sprintf("gear %q is %v within gear %q", a.Gear, a.State, a.Within)
	case a.For != "" && a.Data != "":
		return fmt.Sprintf("gear %q waits for %s to finish with %s", a.Gear, a.For, a.Data)
	case a.For != "":
		return fmt.Sprintf("gear %q waits for %s", a.Gear, a.For)
	case a.Data != "":
		return fmt.Sprintf("gear %q waits for %s, which nothing writes yet", a.Gear, a.Data)
	}
	return fmt.Sprintf("gear %q is %v", a.Gear, a.State)
}

// lines says a run of equal things once.
func (s *Snapshot) lines() (lines []string) {
	for rest := s.Gears; len(rest) > 0; {
		n := slices.IndexFunc(rest, func(a Activity) bool { return a != rest[0] })
		if n < 0 {
			n = len(rest)
		}
		if lines = append(lines, rest[0].String()); n > 1 {
			lines[len(lines)-1] += fmt.Sprintf(" (%d of them)", n)
		}
		rest = rest[n:]
	}
	if s.More > 0 {
		lines = append(lines, fmt.Sprintf("unfinished gears not listed: %d", s.More))
	}
	for _, data := range s.Promises {
		lines = append(lines, fmt.Sprintf("the promise of %s is open", data))
	}
	for _, site := range s.Spawners {
		lines = append(lines, fmt.Sprintf("the spawner declared at %s is not done", site))
	}
	return lines
}

// String has a line for each thing.
func (s Snapshot) String() string {
	if lines := s.lines(); len(lines) > 0 {
		return strings.Join(lines, "\n")
	}
	return "no gear is unfinished"
}

// Snapshot covers s, the scopes inside it, and what their gears wait for.
func (s *Scope) Snapshot() Snapshot {
	g := s.graph
	w := g.newWaiter()
	defer w.done()
	g.surveyor.turn.Lock()
	defer g.surveyor.turn.Unlock()
	v := g.beginSurvey(&w.runner)
	defer v.end()
	v.gather(s, nil, true)
	v.trace(func(c *Context) bool { return c.role == gearRole && s.encloses(c.scope) })
	v.list()
	s.each(func(inner *Scope) {
		v.listQueue(inner)
		v.listHandles(inner, true)
		v.reckon(inner)
	})
	return v.snapshot()
}

// each calls f for s and all scopes inside it.
func (s *Scope) each(f func(*Scope)) {
	f(s)
	for _, inner := range s.inner.list() {
		inner.each(f)
	}
}
