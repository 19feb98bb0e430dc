//nolint:forcetypeassert // the type checker has fixed the kind of each node and type
package lower

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/gogears/gogears/internal/compiler/ir"
)

func (l *lowerer) statements(list []ast.Stmt) {
	for _, s := range list {
		l.statement(s, "")
	}
}

func (l *lowerer) statement(s ast.Stmt, label string) {
	if s == nil {
		return
	}
	l.pos = s.Pos()
	l.step()
	l.call.reads = nil
	switch s := s.(type) {
	case *ast.EmptyStmt:
	case *ast.BlockStmt:
		l.statements(s.List)
	case *ast.LabeledStmt:
		l.statement(s.Stmt, s.Label.Name)
	case *ast.ExprStmt:
		l.values([]ast.Expr{s.X})
	case *ast.DeclStmt:
		l.declaration(s.Decl.(*ast.GenDecl))
	case *ast.AssignStmt:
		l.assignStmt(s)
	case *ast.IncDecStmt:
		l.incDec(s)
	case *ast.IfStmt:
		l.ifStmt(s)
	case *ast.SwitchStmt:
		l.switchStmt(s, label)
	case *ast.ForStmt:
		l.forStmt(s, label)
	case *ast.RangeStmt:
		l.rangeStmt(s, label)
	case *ast.BranchStmt:
		l.branchStmt(s)
	case *ast.ReturnStmt:
		l.returnStmt(s)
	case *ast.GoStmt:
		l.refuse("kernels cannot start goroutines; iterate over more indices, or use a phase of a block kernel")
	case *ast.DeferStmt:
		l.refuse("kernels have no defer; make the call before each return")
	case *ast.TypeSwitchStmt:
		l.refuse("kernels have no type switch; branch on unsafe.Sizeof(x) or T(1)/2 != 0, which are constants")
	default:
		l.refuse("kernels have no channels; pass data between gears in data gears")
	}
	l.call.reads = nil
	l.proceed()
}

func (l *lowerer) declaration(d *ast.GenDecl) {
	if d.Tok != token.VAR {
		return
	}
	for _, spec := range d.Specs {
		spec := spec.(*ast.ValueSpec)
		var values []value
		l.settled(func() { values = l.values(spec.Values) })
		for i, name := range spec.Names {
			if l.pos = name.Pos(); values == nil {
				l.define(l.call.info.Defs[name], nil)
			} else {
				l.define(l.call.info.Defs[name], values[i])
			}
		}
	}
}

// define declares a variable with a value, or with zero for nil.
func (l *lowerer) define(obj types.Object, v value) *object {
	o := l.declare(obj.Name(), l.concrete(obj.Type()), obj.Pos())
	l.call.vars[obj] = o
	if v != nil {
		l.store(l.whole(o), v)
	}
	return o
}

func isBlank(e ast.Expr) bool {
	name, ok := ast.Unparen(e).(*ast.Ident)
	return e == nil || ok && name.Name == "_"
}

func (l *lowerer) assignStmt(s *ast.AssignStmt) {
	if s.Tok == token.ASSIGN || s.Tok == token.DEFINE {
		l.assign(s.Lhs, s.Tok, func() []value { return l.values(s.Rhs) })
		return
	}
	op := s.Tok - token.ADD_ASSIGN + token.ADD
	p, y := l.place(s.Lhs[0]), l.rightOperand(op, s.Rhs[0])
	l.pos = s.TokPos
	l.store(p, l.operate(op, l.load(p), y))
}

// assign finds the places on the left before it changes any of them.
func (l *lowerer) assign(lhs []ast.Expr, tok token.Token, rhs func() []value) {
	places := make([]place, len(lhs))
	defined := make([]types.Object, len(lhs))
	for i, e := range lhs {
		if isBlank(e) {
			continue
		}
		if tok == token.DEFINE {
			defined[i] = l.call.info.Defs[e.(*ast.Ident)]
		}
		if defined[i] == nil {
			places[i] = l.place(e)
		}
	}
	for i, v := range rhs() {
		if defined[i] != nil {
			l.pos = lhs[i].Pos()
			l.define(defined[i], v)
		} else if places[i].object != nil {
			l.pos = lhs[i].Pos()
			l.store(places[i], v)
		}
	}
}

func (l *lowerer) incDec(s *ast.IncDecStmt) {
	p, op := l.place(s.X), token.ADD
	if s.Tok == token.DEC {
		op = token.SUB
	}
	l.store(p, l.operate(op, l.load(p), l.constant(one, p.t)))
}

func (l *lowerer) ifStmt(s *ast.IfStmt) {
	l.statement(s.Init, "")
	c := l.scalar(s.Cond)
	l.region(func(r *region) {
		l.branch(c, r, func() { l.statements(s.Body.List) })
		l.statement(s.Else, "")
	})
}

func (l *lowerer) switchStmt(s *ast.SwitchStmt, label string) {
	l.statement(s.Init, "")
	tag := scalars(l.Const(ir.Bool, 1))
	if s.Tag != nil {
		l.settled(func() { tag = l.value(s.Tag) })
	}
	l.region(func(r *region) {
		l.call.loops = append(l.call.loops, enclosing{label: label, leave: r})
		var otherwise []ast.Stmt
		for i, clause := range s.Body.List {
			cases := clause.(*ast.CaseClause).List
			if cases == nil {
				otherwise = s.Body.List[i:]
				continue
			}
			matches := l.Const(ir.Bool, 0)
			for _, e := range cases {
				matches = l.shortCircuit(matches, true, func() *ir.Value {
					l.call.reads = nil
					return l.equal(tag, l.value(e), l.typeOf(e))
				})
			}
			l.branch(matches, r, func() { l.clauses(s.Body.List[i:]) })
		}
		l.clauses(otherwise)
	})
}

// clauses runs the first clause, and those that it falls through to.
func (l *lowerer) clauses(list []ast.Stmt) {
	for _, clause := range list {
		body := clause.(*ast.CaseClause).Body
		if len(body) > 0 {
			if last, ok := body[len(body)-1].(*ast.BranchStmt); ok && last.Tok == token.FALLTHROUGH {
				l.statements(body[:len(body)-1])
				continue
			}
		}
		l.statements(body)
		return
	}
}

func (l *lowerer) branchStmt(s *ast.BranchStmt) {
	for _, e := range slices.Backward(l.call.loops) {
		switch {
		case s.Label != nil && s.Label.Name != e.label:
		case s.Tok == token.CONTINUE && e.nextTrip != nil:
			l.exit(e.nextTrip)
			return
		case s.Tok == token.BREAK && e.leave == nil:
			l.refuse("threads cannot leave a phase together; use continue to end this thread's part")
		case s.Tok == token.BREAK:
			l.exit(e.leave)
			return
		}
	}
	l.refuse("kernels have no goto, and no label on fallthrough; use a loop with break or continue")
}

func (l *lowerer) returnStmt(s *ast.ReturnStmt) {
	c := l.call
	values := l.values(s.Results)
	if l.pos = s.Pos(); c.exit.thread == l.thread {
		for i, v := range values {
			l.store(l.whole(c.results[i]), v)
		}
	}
	l.exit(c.exit)
}
