//nolint:forcetypeassert // the type checker has fixed the kind of each node and type
package lower

import (
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"math"
	"slices"

	"github.com/gogears/gogears/internal/compiler/ir"
)

// Loops unroll up to these limits, or up to maxForcedTrips under //gears:unroll.
const (
	maxTrips       = 64
	maxUnrolled    = 16384 // instructions
	maxForcedTrips = 4096
)

// loop is a for statement of any form.
type loop struct {
	pos   token.Pos
	label string
	body  *ast.BlockStmt
	long  bool             // it is known not to unroll by default
	more  func() *ir.Value // the condition
	begin func()           // before the body
	next  func(unrolled bool)
}

// enclosing is a statement that break or continue can name.
type enclosing struct {
	label    string
	leave    *region // nil for a phase
	nextTrip *region // nil for a switch
}

func (l *lowerer) forStmt(s *ast.ForStmt, label string) {
	l.statement(s.Init, "")
	lp := &loop{pos: s.Pos(), label: label, body: s.Body, long: s.Cond == nil, begin: func() {}}
	lp.more = func() *ir.Value {
		if s.Cond == nil {
			return l.Const(ir.Bool, 1)
		}
		return l.condition(s.Cond)
	}
	lp.next = func(unrolled bool) {
		// Each trip has its own variables. A reference cannot outlive the trip
		// of a real loop, so only unrolled ones can tell.
		if init, ok := s.Init.(*ast.AssignStmt); ok && unrolled && init.Tok == token.DEFINE {
			for _, name := range init.Lhs {
				if obj := l.call.info.Defs[name.(*ast.Ident)]; l.call.vars[obj] != nil {
					l.define(obj, l.load(l.whole(l.call.vars[obj])))
				}
			}
		}
		l.statement(s.Post, "")
	}
	l.loop(lp)
}

func (l *lowerer) rangeStmt(s *ast.RangeStmt, label string) {
	if n := l.threadCount(s.X); n != nil {
		l.phase(s, label, n)
		return
	}
	n, item := l.rangeOperand(s)
	counter := l.hidden(l.Const(n.Type, 0))
	trips, fixed := l.Constant(n)
	l.loop(&loop{
		pos: s.Pos(), label: label, body: s.Body, long: !fixed || trips > maxTrips,
		more: func() *ir.Value { return l.Compare(ir.Lt, counter.v, n) },
		next: func(bool) { l.set(counter, leaf{v: l.With(ir.Add, counter.v, 1)}) },
		begin: func() {
			if item == nil {
				l.assign([]ast.Expr{s.Key}, s.Tok, func() []value { return []value{scalars(counter.v)} })
			} else {
				l.assign([]ast.Expr{s.Key, s.Value}, s.Tok, func() []value { return []value{scalars(counter.v), item(counter.v)} })
			}
		},
	})
}

// rangeOperand returns the number of trips, and how to get an element if the loop uses them.
func (l *lowerer) rangeOperand(s *ast.RangeStmt) (n *ir.Value, item func(*ir.Value) value) {
	t := l.typeOf(s.X)
	switch u := t.Underlying().(type) {
	case *types.Basic:
		return l.scalar(s.X), nil
	case *types.Signature:
		l.pos = s.X.Pos()
		l.refuse("kernels cannot range over a function; range over an integer, an array or a slice")
	case *types.Array:
		if !isBlank(s.Value) { // the loop sees a copy
			first := l.temporary(l.value(s.X), t, s.X.Pos())
			return l.Int(u.Len()), func(i *ir.Value) value { return l.load(l.element(first, i, u.Elem())) }
		}
	}
	if isBlank(s.Value) {
		return l.length(s.X, lenLeaf), nil
	}
	first, n, _ := l.sequence(s.X)
	return n, func(i *ir.Value) value { return l.load(l.element(first, i, first.t)) }
}

func (l *lowerer) threadCount(e ast.Expr) *ir.Value {
	if c, ok := ast.Unparen(e).(*ast.CallExpr); ok {
		if s, ok := ast.Unparen(c.Fun).(*ast.SelectorExpr); ok {
			if fn, ok := l.call.info.Uses[s.Sel].(*types.Func); ok && fn.Name() == "Threads" && receiverName(fn) == "Block" {
				l.value(s.X)
				return l.scalar(c.Args[0])
			}
		}
	}
	return nil
}

func (l *lowerer) phase(s *ast.RangeStmt, label string, count *ir.Value) {
	l.pos = s.X.Pos()
	n, fixed := l.Constant(count)
	switch {
	case !l.Blocks || l.thread != nil:
		l.refuse("a phase stands in a kernel whose first parameter is a gears.Block, and in no other phase; use a plain loop here")
	case !fixed:
		l.refuse("the number of threads is not known while compiling; use a constant, and test t inside the phase")
	case n < 1 || n > ir.MaxThreads:
		l.refuse("a phase has 1 to %d threads, not %d; give each thread several elements", ir.MaxThreads, n)
	}
	l.Phase(n, l.site(""), func(thread *ir.Value) {
		l.thread = thread
		l.guard(func() {
			l.assign([]ast.Expr{s.Key}, s.Tok, func() []value { return []value{scalars(thread)} })
			l.trip(s.Body, label, nil)
		})
		l.thread = nil
	})
}

func (l *lowerer) trip(body *ast.BlockStmt, label string, leave *region) {
	l.region(func(r *region) {
		l.call.loops = append(l.call.loops, enclosing{label, leave, r})
		l.statements(body.List)
	})
}

// snapshot returns a function that takes back all that is built from now on.
func (l *lowerer) snapshot() (ir.Checkpoint, func()) {
	checkpoint, trail, objects, c := l.Checkpoint(), len(l.trail), len(l.objects), l.call
	vars := maps.Clone(c.vars)
	return checkpoint, func() {
		l.Rollback(checkpoint)
		l.undo(trail)
		l.objects, c.vars = l.objects[:objects], maps.Clone(vars)
	}
}

func (l *lowerer) loop(lp *loop) {
	directive := l.program.LoopDirective(l.call.decl, lp.pos)
	forced := directive == "unroll"
	if (forced || directive == "" && !lp.long) && l.unroll(lp, forced) {
		return
	}
	if l.pos = lp.pos; forced {
		l.refuse("the loop does not end within %d trips known while compiling; give it constant bounds, or remove //gears:unroll", maxForcedTrips)
	}
	l.repeat(lp)
}

func (l *lowerer) unroll(lp *loop, forced bool) bool {
	checkpoint, rollback := l.snapshot()
	r, ok := l.open(), true
	l.guard(func() {
		for trips := 0; ; trips++ {
			more, known := l.Constant(lp.more())
			if known && more == 0 {
				return
			}
			if !known || trips == maxForcedTrips || !forced && (trips == maxTrips || l.Size(checkpoint) > maxUnrolled) {
				ok = false
				return
			}
			lp.begin()
			l.trip(lp.body, lp.label, r)
			lp.next(true)
		}
	})
	if ok {
		l.close(r)
	} else {
		rollback()
	}
	return ok
}

// carried is a guess at which cells a loop changes, and at what holds of them
// on every trip.
type carried struct {
	cells    []*cell
	known    []ir.Known
	mixed    []*cell // references that change
	narrowed bool
}

// repeat builds a real loop. It guesses that no cell changes, and builds the
// loop again with a wider guess until one trip confirms it.
func (l *lowerer) repeat(lp *loop) {
	_, rollback := l.snapshot()
	var guess carried
	born, oldest := l.births, l.oldestRetired
	for {
		l.step()
		l.oldestRetired = math.MaxInt
		r, confirmed := l.open(), true
		first := guess.values()
		l.Loop(first, guess.known, func(head *ir.Value) {
			l.guard(func() { confirmed = l.tripOf(lp, head, r, &guess) })
		})
		// The start of the next trip may use a variable that this one has retired.
		confirmed, oldest = confirmed && l.oldestRetired > born, min(oldest, l.oldestRetired)
		if confirmed {
			l.oldestRetired = oldest
			l.close(r)
			return
		}
		rollback()
	}
}

func (g *carried) values() []*ir.Value {
	values := make([]*ir.Value, len(g.cells))
	for i, c := range g.cells {
		values[i] = c.v
	}
	return values
}

func (l *lowerer) tripOf(lp *loop, head *ir.Value, r *region, guess *carried) (confirmed bool) {
	for i, c := range guess.cells {
		l.set(c, leaf{v: head.Results[i]})
	}
	for _, c := range guess.mixed {
		l.set(c, leaf{mixed: true})
	}
	trail := len(l.trail)
	l.branch(l.Not(lp.more()), r, func() {})
	lp.begin()
	l.trip(lp.body, lp.label, r)
	lp.next(false)
	next := guess.values()
	confirmed = l.widen(guess, head)
	confirmed = !l.discover(guess, l.trail[trail:], r.born) && confirmed
	if confirmed && !guess.narrowed {
		confirmed = !l.narrow(guess, head)
	}
	l.Repeat(head, next)
	return confirmed
}

func (l *lowerer) widen(guess *carried, head *ir.Value) (confirmed bool) {
	confirmed = true
	for i, c := range guess.cells {
		if next := l.Known(c.v); !guess.known[i].Covers(next) {
			guess.known[i], confirmed = guess.known[i].Widen(next, head.Args[i].Type), false
		}
	}
	return confirmed
}

// discover adds the cells that a trip changed and the guess lacks.
func (l *lowerer) discover(guess *carried, changes []change, born int) (found bool) {
	seen := map[*cell]bool{}
	for _, c := range slices.Concat(guess.cells, guess.mixed) {
		seen[c] = true
	}
	for _, change := range changes {
		c, old := change.cell, change.old
		if c.born > born || seen[c] {
			continue
		}
		if seen[c] = true; c.leaf == old {
			continue
		}
		if found = true; c.v == nil {
			guess.mixed = append(guess.mixed, c)
			continue
		}
		known := ir.Any(c.v.Type)
		if c.v.Type.Integer() {
			known = old.v.Known.Widen(l.Known(c.v), c.v.Type)
		}
		guess.cells, guess.known = append(guess.cells, c), append(guess.known, known)
	}
	return found
}

// narrow tightens a confirmed guess, once, to what the trip really gave.
func (l *lowerer) narrow(guess *carried, head *ir.Value) (changed bool) {
	guess.narrowed = true
	for i, c := range guess.cells {
		if tight := head.Args[i].Known.Join(l.Known(c.v)); c.v.Type.Integer() && !guess.known[i].Within(tight) {
			guess.known[i], changed = tight, true
		}
	}
	return changed
}
