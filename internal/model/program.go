// Package model tests the runtime against its promise that spawn order is the
// meaning. It uses the public API alone.
//
// [Programs] draws a random [Program]. [Predict] runs it one gear at a time on
// plain slices, and [Prediction.Check] runs it on a runtime and compares.
//
// A new feature of the runtime needs a field or an [Action] here, a draw in
// generate.go, its meaning in predict.go or evaluate.go, and its calls in
// runner.go or body.go.
package model

import (
	"fmt"
	"strings"

	"github.com/gogears/gogears/gears"
)

// A Program is what one goroutine does to a runtime. Data, scopes and gears are
// named by number.
type Program struct {
	Data   []Datum
	Scopes []Scope // 0 is the runtime
	Gears  int
	Steps  []Step
	// Stretch is the most steps that go into one recording; 0 for none.
	Stretch int
}

// A Datum is a data gear of ints.
type Datum struct {
	Shape gears.Index
	Value bool // a Value, not an Array
	Count bool // a Value that stays small enough to size an iterator
	Start Start
	Scope int
}

// Start is what a new data gear holds.
type Start string

// The starts.
const (
	Given Start = "given"
	Zeros Start = "zeros"
	Empty Start = "empty"
)

func (d Datum) len() int { return volume(d.Shape) }

func volume(shape gears.Index) int { return shape.X * shape.Y * shape.Z }

// mask is the bits that an element may have.
func (d Datum) mask() int {
	if d.Count {
		return 3
	}
	return -1
}

// fill makes up n elements.
func (d Datum) fill(n, salt int) []int {
	values := make([]int, n)
	for i := range values {
		values[i] = (salt*1009 + i + 1) & d.mask()
	}
	return values
}

// A Scope that is Doomed may be cancelled or closed while its gears run. Any
// other is waited for first.
type Scope struct {
	Parent int
	Doomed bool
}

// An Action is one call from outside.
type Action string

// The actions.
const (
	Create      Action = "create"
	Spawn       Action = "spawn"
	Await       Action = "await" // Wait of a data gear
	Read        Action = "read"
	Write       Action = "write"
	Take        Action = "take"
	Release     Action = "release"
	Promise     Action = "promise"
	KeepPromise Action = "keep"
	FailPromise Action = "break"
	Open        Action = "open"
	Wait        Action = "wait"
	Cancel      Action = "cancel"
	Close       Action = "close"
)

// A Step is an Action with the operands that it uses. Inside a gear, a step is
// a Spawn or a Release.
type Step struct {
	Action       Action
	Scope, Datum int
	Lo, Hi       int // elements
	Gear         *Gear
}

// Mode is how a gear uses a datum.
type Mode int

// The modes.
const (
	In Mode = 1 << iota
	Out
	InOut = In | Out
)

// An Access is a datum in a mode.
type Access struct {
	Datum int
	Mode  Mode
}

// Placement is which bodies a gear has, and its pin.
type Placement string

// The placements.
const (
	CPUOnly   Placement = "cpu"
	Either    Placement = "either"
	PinnedCPU Placement = "pinned-cpu"
	PinnedGPU Placement = "pinned-gpu"
	GPUOnly   Placement = "gpu"
)

// A Fault is how a body fails, after it has done its work.
type Fault string

// The faults.
const (
	Returns Fault = "error"
	Panics  Fault = "panic"
	Exits   Fault = "goexit"
)

// A Gear mixes its Sources into its Target: see [mixer]. Sources may repeat,
// and may be the target.
type Gear struct {
	ID        int
	Target    Access // with no Mode, the gear writes nothing itself
	Sources   []int  // at most two
	Placement Placement
	Iterated  bool
	Counts    []int // data that give the iterator's extent
	After     []int // gears
	// TinyBlocks launches blocks of one thread, so that a tall grid takes several launches.
	TinyBlocks bool

	// Only for CPUOnly:
	Fault    Fault
	Holds    []Access // for its children and continuation; the body leaves them alone
	Creates  []int
	Children []Step
	Next     *Gear
}

func (g *Gear) name() string { return fmt.Sprint("g", g.ID) }

// modes has each datum that the gear holds, once.
func (g *Gear) modes() map[int]Mode {
	modes := map[int]Mode{}
	for _, list := range [][]int{g.Sources, g.Counts} {
		for _, d := range list {
			modes[d] |= In
		}
	}
	for _, a := range append([]Access{g.Target}, g.Holds...) {
		if a.Mode != 0 {
			modes[a.Datum] |= a.Mode
		}
	}
	return modes
}

// GoString is the form in which a failing program is reported.
func (p *Program) GoString() string {
	var b strings.Builder
	fmt.Fprintf(&b, "in stretches of %d:", p.Stretch)
	for i, s := range p.Steps {
		fmt.Fprintf(&b, "\n%3d: %s", i, p.describe(s, "\n       "))
	}
	return b.String()
}

func (p *Program) describe(s Step, indent string) string {
	switch s.Action {
	case Spawn:
		return fmt.Sprintf("spawn in s%d %s", s.Scope, p.describeGear(s.Gear, indent))
	case Create:
		return fmt.Sprintf("create d%d %+v", s.Datum, p.Data[s.Datum])
	case Open, Wait, Cancel, Close:
		return fmt.Sprintf("%s s%d %+v", s.Action, s.Scope, p.Scopes[s.Scope])
	case Read, Write:
		return fmt.Sprintf("%s d%d[%d:%d]", s.Action, s.Datum, s.Lo, s.Hi)
	default:
		return fmt.Sprintf("%s d%d", s.Action, s.Datum)
	}
}

func (a Access) String() string {
	if a.Mode == 0 {
		return "none"
	}
	return fmt.Sprintf("d%d.%s", a.Datum, [...]string{In: "In", Out: "Out", InOut: "InOut"}[a.Mode])
}

func (p *Program) describeGear(g *Gear, indent string) string {
	lines := []string{fmt.Sprintf("%s %s target=%v sources=%v holds=%v iterated=%v counts=%v after=%v %s",
		g.name(), g.Placement, g.Target, g.Sources, g.Holds, g.Iterated, g.Counts, g.After, g.Fault)}
	for _, d := range g.Creates {
		lines = append(lines, p.describe(Step{Action: Create, Datum: d}, ""))
	}
	for _, child := range g.Children {
		lines = append(lines, p.describe(child, indent+"  "))
	}
	if g.Next != nil {
		lines = append(lines, "goto "+p.describeGear(g.Next, indent+"  "))
	}
	return strings.Join(lines, indent)
}
