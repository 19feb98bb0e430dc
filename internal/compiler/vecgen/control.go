package vecgen

import (
	"slices"

	"github.com/gogears/gogears/internal/compiler/ir"
	"github.com/gogears/gogears/internal/compiler/x86"
)

// region is an open If, Block or Loop.
//
// A jump to one that is not divergent is a real jump. A jump to a divergent one
// parks the active lanes: it sets its variables in those lanes, and goes on at the
// nearest place where other lanes may be waiting. No Loop is divergent: lanes leave
// it one by one, but those that stay start each trip together.
type region struct {
	*ir.Value
	target    *x86.Label // of real jumps
	waiting   *x86.Label // if it is divergent
	variables [][]*x86.Reg
	// arrived is a variable for the lanes that have jumped to it. It is full where
	// those are sure to be the lanes that entered it.
	arrived mask
}

func (g *generator) control(v *ir.Value, rest []*ir.Value) {
	switch v.Op {
	case ir.Check:
		g.check(v)
	case ir.Fail:
		g.fail(v.Site, g.active, v.Args)
	case ir.If:
		g.branch(v, rest)
	case ir.Block:
		g.block(v, rest)
	case ir.Loop:
		g.loop(v)
	case ir.Jump:
		g.jump(v)
	case ir.Phase:
		g.gang(v)
	}
}

func (g *generator) gang(v *ir.Value) {
	var counts [9]int
	for w := range ir.All(v.Body) {
		if g.Of(w).Varying && w.Defines() && w.Type != ir.Bool {
			counts[g.laneType(w).Size()]++
		}
	}
	if g.lanes, g.edge = v.Imm, v.Site == nil; counts[8] > counts[4] || g.halved() {
		g.maskSize = 8
	}
	g.code.Lanes = max(g.code.Lanes, g.lanes)
	g.Nest(4*g.lanes > g.Bytes, func() { g.list(v.Body) }) // interleaving is worth its spills
	g.lanes, g.maskSize, g.active = g.Bytes/4, 4, mask{}
}

// inside builds the body of a region.
func (g *generator) inside(r *region, active mask) {
	outer := g.active
	g.open, g.active = append(g.open, r), active
	g.list(r.Body)
	g.open, g.active = g.open[:len(g.open)-1], outer
}

// nearestWaiting is where to go when no lane is active.
func (g *generator) nearestWaiting() *x86.Label {
	for _, r := range slices.Backward(g.open) {
		if r.waiting != nil {
			return r.waiting
		}
	}
	return nil // the other lanes have failed
}

// proceed makes the lanes of m the active ones, and skips ahead if there are none.
func (g *generator) proceed(m mask, rest []*ir.Value) {
	if g.active = m; !g.onlyParks(rest) && g.nearestWaiting() != nil {
		g.JumpIf(g.any(m).Not(), g.nearestWaiting())
	}
}

// onlyParks reports whether a list is harmless to run with no lane, and cheaper than a test.
func (g *generator) onlyParks(list []*ir.Value) bool {
	return len(list) == 1 && list[0].Op == ir.Jump && g.Divergent[list[0].Target]
}

func (g *generator) branch(v *ir.Value, rest []*ir.Value) {
	c, r := v.Args[0], &region{Value: v}
	if !g.Divergent[v] {
		body := func() { g.inside(r, g.active) }
		if last := v.Body[len(v.Body)-1]; last.Op == ir.Fail || len(v.Body) == 1 && g.leavesLoop(last) {
			g.Rarely(g.condition(c), body)
		} else {
			g.If(g.condition(c), body)
		}
		return
	}
	// The results of a Block may be set in all active lanes, since those that stay will set them again.
	taken, blind := g.active, g.onlyParks(v.Body) && g.regionOf(v.Body[0]).arrived.full()
	if !blind {
		taken = g.among(c, true)
	}
	g.Block(func(end *x86.Label) {
		if r.waiting = end; !g.onlyParks(v.Body) {
			g.JumpIf(g.any(taken).Not(), end)
		}
		g.inside(r, taken)
	})
	if blind {
		g.proceed(g.among(c, false), rest)
	} else {
		g.proceed(g.combine("ANDN", taken, g.active), rest)
	}
}

// leavesLoop reports whether v is a jump out of a loop.
func (g *generator) leavesLoop(v *ir.Value) bool {
	at := slices.IndexFunc(g.open, func(r *region) bool { return r.Value == v.Target })
	return v.Op == ir.Jump && slices.ContainsFunc(g.open[at+1:], func(r *region) bool { return r.Op == ir.Loop })
}

// loses reports whether some lanes may leave v for good while others stay.
func (g *generator) loses(v *ir.Value) bool {
	return ir.Contains(v.Body, func(w *ir.Value) bool {
		return w.Op == ir.Jump && g.Divergent[w.Target] && slices.ContainsFunc(g.open, func(r *region) bool { return r.Value == w.Target })
	})
}

func (g *generator) variables(first []*x86.Reg) []*x86.Reg {
	regs := make([]*x86.Reg, len(first))
	for i, r := range first {
		regs[i] = g.Variable(r)
	}
	return regs
}

func (g *generator) maskVariable(first mask) mask {
	return mask{g.maskSize, g.variables(g.resize(first, g.maskSize).regs)}
}

// passed returns a value in the registers that a variable takes.
func (g *generator) passed(variable, v *ir.Value) []*x86.Reg {
	switch varying := g.Of(variable).Varying; {
	case varying && v.Type == ir.Bool:
		return g.resize(g.mask(v), g.maskSize).regs
	case varying:
		return g.in(g.laneType(variable), v).regs
	case v.Type.Float():
		return g.vector(v).regs[:1]
	}
	return []*x86.Reg{g.scalar(v)}
}

// declare makes the variables of a region.
func (g *generator) declare(v *ir.Value) *region {
	r := &region{Value: v}
	for i, variable := range v.Results {
		first := &ir.Value{Op: ir.Const, Type: variable.Type}
		if v.Op == ir.Loop {
			first = v.Args[i]
		}
		regs := slices.Clone(g.passed(variable, first))
		for part, value := range regs {
			if regs[part] = g.Unset(value.Class); v.Op == ir.Loop || g.Divergent[v] { // parking reads the old value
				g.Set(regs[part], value)
			}
		}
		switch varying := g.Of(variable).Varying; {
		case varying && variable.Type == ir.Bool:
			g.masks[variable] = mask{g.maskSize, regs}
		case varying || variable.Type.Float():
			g.vectors[variable] = vector{g.laneType(variable), regs}
		default:
			g.scalars[variable] = regs[0]
		}
		r.variables = append(r.variables, regs)
	}
	return r
}

func (g *generator) block(v *ir.Value, rest []*ir.Value) {
	r := g.declare(v)
	if g.loses(v) {
		r.arrived = g.maskVariable(g.fixedMask(g.maskSize, 0))
	}
	g.Block(func(end *x86.Label) {
		if r.target = end; g.Divergent[v] {
			r.waiting = end
		}
		g.inside(r, g.active)
	})
	switch {
	case r.arrived.full():
	case g.Divergent[v]:
		g.proceed(r.arrived, rest)
	default:
		g.active = r.arrived
	}
}

func (g *generator) loop(v *ir.Value) {
	r, active := g.declare(v), g.active
	if g.loses(v) {
		r.arrived = g.maskVariable(active)
		active = r.arrived
	}
	g.Loop(slices.Concat(append(r.variables, r.arrived.regs)...), func(head *x86.Label) {
		r.target = head
		g.inside(r, active)
	})
}

func (g *generator) regionOf(jump *ir.Value) *region {
	return g.open[slices.IndexFunc(g.open, func(r *region) bool { return r.Value == jump.Target })]
}

func (g *generator) jump(v *ir.Value) {
	r := g.regionOf(v)
	parks := g.Divergent[r.Value]
	var values []*x86.Reg
	for i, variable := range r.Results {
		value := g.passed(variable, v.Args[i])
		if parks {
			value = g.merge(variable, value, g.variables(r.variables[i]))
		}
		values = append(values, value...)
	}
	if arrived := g.active; !r.arrived.full() {
		if parks {
			arrived = g.combine("OR", g.maskVariable(r.arrived), arrived)
		}
		values = append(values, g.resize(arrived, g.maskSize).regs...)
	}
	if g.assign(slices.Concat(append(r.variables, r.arrived.regs)...), values); parks {
		g.Jump(g.nearestWaiting())
	} else {
		g.Jump(r.target)
	}
}

// merge returns a new value in the active lanes, and the old in the others.
func (g *generator) merge(variable *ir.Value, value, old []*x86.Reg) []*x86.Reg {
	if t := g.laneType(variable); variable.Type != ir.Bool {
		return g.blend(g.active, vector{t, value}, vector{t, old}).regs
	}
	kept := g.combine("ANDN", g.active, mask{g.maskSize, old})
	return g.combine("OR", g.combine("AND", g.active, mask{g.maskSize, value}), kept).regs
}

// assign sets variables all at once.
func (g *generator) assign(variables, values []*x86.Reg) {
	values = slices.Clone(values)
	for i, value := range values {
		if slices.Contains(variables[:i], value) {
			values[i] = g.Variable(value)
		}
	}
	for i, variable := range variables {
		g.Set(variable, values[i])
	}
}
