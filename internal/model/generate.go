package model

import (
	"maps"
	"math/rand/v2"
	"slices"

	"pgregory.net/rapid"

	"github.com/gogears/gogears/gears"
)

// Programs draws programs that keep the rules of access, and so may fail or
// deadlock but never misuse the runtime. Each ends by settling its promises,
// closing its scopes and reading all that is left.
func Programs() *rapid.Generator[*Program] {
	return rapid.Custom(func(t *rapid.T) *Program {
		g := &generator{bits: func() uint64 { return rapid.Uint64Min(0).Draw(t, "") }, large: true}
		return g.program(func() { t.Repeat(map[string]func(*rapid.T){"step": func(*rapid.T) { g.step() }}) })
	})
}

// Numbered returns one of an endless list of such programs. It cannot be shrunk and has no
// large arrays, which makes it many times cheaper under the race detector.
func Numbered(number uint64) *Program {
	g := &generator{bits: rand.NewPCG(number, 0).Uint64}
	return g.program(func() {
		for range 1 + g.below(24) {
			g.step()
		}
	})
}

func (g *generator) program(steps func()) *Program {
	g.Program, g.open = &Program{Scopes: []Scope{{}}}, []int{0}
	// Failures spread, so a program with every feature at once would skip most
	// of its gears. Each program gets a few.
	g.faults, g.empties, g.scopes, g.ends = g.chance(40), g.chance(50), g.chance(40), g.chance(40)
	g.kernels = pick(g, 0, 50, 50, 90)
	for range 2 + g.below(4) {
		g.create(0)
	}
	steps()
	g.finish()
	g.Stretch = pick(g, 0, 0, 6, 100)
	return g.Program
}

type generator struct {
	*Program
	bits  func() uint64
	large bool // arrays may be

	faults, empties, scopes, ends bool
	kernels                       int // percent of gears

	open     []int // scopes, outer before inner
	outside  []int // the data created outside gears, in open scopes
	promised []int
	spawned  []int // gears
}

// below is uniform, where rapid's own integers favour small ones. It shrinks to 0.
func (g *generator) below(n int) int {
	if n <= 1 {
		return 0
	}
	const odd = 0x9e3779b97f4a7c15
	return int(g.bits() * odd >> 33 % uint64(n))
}

// chance shrinks to false.
func (g *generator) chance(percent int) bool { return g.below(100) >= 100-percent }

func pick[T any](g *generator, from ...T) T { return from[g.below(len(from))] }

func (g *generator) add(s Step) { g.Steps = append(g.Steps, s) }

func (g *generator) step() {
	scope := pick(g, g.open...)
	switch n := g.below(100); {
	case n == 59 && g.kernels > 0:
		g.burst(scope)
	case n < 60:
		g.add(Step{Action: Spawn, Scope: scope, Gear: g.gear(g.visible(scope), &g.spawned, 0)})
	case n < 68:
		g.create(scope)
	case n < 86:
		g.visit(pick(g, g.outside...))
	case n < 90 && len(g.promised) > 0:
		g.settle()
	case n < 92 || !g.scopes:
		g.add(Step{Action: Wait, Scope: scope})
	default:
		g.scopeStep(scope)
	}
}

// burst spawns a run of kernels of one shape, which the worker may send in batches.
func (g *generator) burst(scope int) {
	r := g.visible(scope)
	maps.DeleteFunc(r.modes, func(d int, _ Mode) bool { return g.Data[d].len() > 100 || g.Data[d].Start == Empty })
	for _, first := range g.some(r, 1, anyDatum) {
		alike := func(d int) bool { return g.Data[d].Shape == g.Data[first].Shape }
		for _, target := range g.some(r, 20+g.below(60), alike) {
			g.add(Step{Action: Spawn, Scope: scope, Gear: &Gear{
				ID: g.Gears, Placement: Either, Iterated: true,
				Target: Access{target, InOut}, Sources: g.some(r, g.below(3), anyDatum),
			}})
			g.Gears++
		}
	}
}

func (g *generator) datum(scope int) int {
	d := Datum{Shape: gears.Index{X: 1, Y: 1, Z: 1}, Start: Given, Scope: scope}
	switch n := g.below(100); {
	case n < 30:
		d.Value, d.Count = true, g.chance(60)
	case n < 65:
		d.Shape.X = g.below(70)
	case n < 90 || !g.large:
		d.Shape = gears.Index{X: 1 + g.below(5), Y: 1 + g.below(4), Z: 1 + g.below(3)}
	case n < 99:
		// Past the sizes at which an array starts with no host copy, and is staged beside the launching thread.
		d.Shape.X = pick(g, 600, 600, 9000)
	default:
		d.Shape.Y = 66000 // past one launch's grid, and one chunk of a transfer
	}
	if g.empties && g.chance(30) {
		d.Start = Empty
	} else if !d.Value && g.chance(35) {
		d.Start = Zeros
	}
	g.Data = append(g.Data, d)
	return len(g.Data) - 1
}

func (g *generator) create(scope int) {
	d := g.datum(scope)
	g.outside = append(g.outside, d)
	g.add(Step{Action: Create, Datum: d})
	if g.Data[d].Start == Empty && !g.Scopes[scope].Doomed && g.chance(40) {
		g.promised = append(g.promised, d)
		g.add(Step{Action: Promise, Datum: d})
	}
}

func (g *generator) settle() {
	i := g.below(len(g.promised))
	action := KeepPromise
	if g.faults && g.chance(30) {
		action = FailPromise
	}
	g.add(Step{Action: action, Datum: g.promised[i]})
	g.promised = slices.Delete(g.promised, i, i+1)
}

func (g *generator) visit(d int) {
	s := Step{Action: pick(g, Read, Read, Write, Write, Await), Datum: d, Hi: g.Data[d].len()}
	if g.ends && g.chance(30) {
		s.Action = pick(g, Take, Release)
	} else if !g.Data[d].Value && g.chance(60) {
		s.Lo = g.below(s.Hi)
		s.Hi -= g.below(s.Hi - s.Lo)
	}
	g.add(s)
}

func (g *generator) scopeStep(scope int) {
	switch innermost := g.open[len(g.open)-1]; {
	case g.Scopes[scope].Doomed && g.chance(40):
		g.add(Step{Action: Cancel, Scope: scope})
	case innermost != 0 && g.chance(40):
		g.closeInnermost()
	default:
		g.Scopes = append(g.Scopes, Scope{Parent: scope, Doomed: g.Scopes[scope].Doomed || g.chance(50)})
		g.open = append(g.open, len(g.Scopes)-1)
		g.add(Step{Action: Open, Scope: len(g.Scopes) - 1})
	}
}

func (g *generator) closeInnermost() {
	scope := g.open[len(g.open)-1]
	if !g.Scopes[scope].Doomed {
		// With no promise open, the wait is sure to return.
		for len(g.promised) > 0 {
			g.settle()
		}
		g.add(Step{Action: Wait, Scope: scope})
	}
	g.add(Step{Action: Close, Scope: scope})
	g.open = g.open[:len(g.open)-1]
	g.outside = slices.DeleteFunc(g.outside, func(d int) bool { return g.Data[d].Scope == scope })
}

func (g *generator) finish() {
	for len(g.promised) > 0 {
		g.settle()
	}
	for len(g.open) > 1 {
		g.closeInnermost()
	}
	for _, d := range g.outside {
		g.add(Step{Action: Read, Datum: d, Hi: g.Data[d].len()})
	}
	g.add(Step{Action: Wait})
}

func (p *Program) encloses(outer, inner int) bool {
	for inner != outer && inner != 0 {
		inner = p.Scopes[inner].Parent
	}
	return inner == outer
}

// A reach is what a gear may use: each datum, with its strongest mode.
type reach struct {
	scope int
	modes map[int]Mode
}

func (g *generator) visible(scope int) reach {
	r := reach{scope, map[int]Mode{}}
	for _, d := range g.outside {
		if g.encloses(g.Data[d].Scope, scope) {
			r.modes[d] = InOut
		}
	}
	return r
}

// some draws up to n of the data in reach that suit, perhaps one twice.
func (g *generator) some(r reach, n int, suits func(d int) bool) (drawn []int) {
	from := slices.DeleteFunc(slices.Sorted(maps.Keys(r.modes)), func(d int) bool { return !suits(d) })
	for len(from) > 0 && len(drawn) < n {
		drawn = append(drawn, pick(g, from...))
	}
	return drawn
}

func anyDatum(int) bool { return true }

// leaf draws a gear with no offspring, and adds it to its siblings.
func (g *generator) leaf(r reach, siblings *[]int) *Gear {
	gear := &Gear{ID: g.Gears, Placement: CPUOnly, Sources: g.some(r, g.below(3), anyDatum)}
	g.Gears++
	if targets := g.some(r, 1, func(d int) bool { return r.modes[d]&Out != 0 }); len(targets) > 0 && !g.chance(12) {
		gear.Target = Access{targets[0], pick(g, InOut, InOut, Out)}
		if g.chance(g.kernels) {
			gear.Placement, gear.TinyBlocks = pick(g, Either, Either, GPUOnly, PinnedGPU, PinnedCPU), g.chance(30)
		}
		gear.Iterated = gear.Placement != CPUOnly || g.chance(35)
	}
	if gear.Iterated && gear.Target.Mode == InOut && g.chance(30) {
		gear.Counts = g.some(r, 1+g.below(3), func(d int) bool { return g.Data[d].Count })
	}
	for len(*siblings) > 0 && g.chance(12) {
		gear.After = append(gear.After, pick(g, *siblings...))
	}
	if g.faults && gear.Placement == CPUOnly && g.chance(12) {
		gear.Fault = pick(g, Returns, Panics, Exits)
	}
	*siblings = append(*siblings, gear.ID)
	return gear
}

const maxDepth = 3

func (g *generator) gear(r reach, siblings *[]int, depth int) *Gear {
	gear := g.leaf(r, siblings)
	if gear.Placement != CPUOnly || depth == maxDepth || !g.chance(35) {
		return gear
	}
	for _, d := range g.some(r, g.below(4), anyDatum) {
		gear.Holds = append(gear.Holds, Access{d, In | r.modes[d]&pick(g, Out, Out, 0)})
	}
	held := reach{r.scope, gear.modes()}
	for last := gear; last != nil; last = last.Next {
		g.offspring(last, held, depth+1)
		if last.Placement == CPUOnly && !last.Iterated && g.chance(45) {
			last.Next = g.leaf(held, new([]int))
		}
	}
	return gear
}

// offspring adds what a gear creates to held, since its continuations may use that too.
func (g *generator) offspring(gear *Gear, held reach, depth int) {
	if gear.Placement != CPUOnly {
		return
	}
	for range g.below(3) {
		d := g.datum(held.scope)
		gear.Creates, held.modes[d] = append(gear.Creates, d), InOut
	}
	var siblings []int
	for range g.below(5) {
		gear.Children = append(gear.Children, Step{Action: Spawn, Scope: held.scope, Gear: g.gear(held, &siblings, depth)})
	}
	for _, d := range gear.Creates {
		if g.chance(30) {
			gear.Children = append(gear.Children, Step{Action: Release, Datum: d})
			if !g.ends {
				delete(held.modes, d)
			}
		}
	}
}
