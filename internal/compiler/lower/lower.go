// Package lower turns a kernel function into IR by partial evaluation.
//
// It interprets the syntax tree over symbolic values. Calls are inlined, loops
// with constant bounds are unrolled, and branches on constants are not entered.
// What a slice, pointer or function value refers to is known while compiling,
// so only offsets and lengths exist at run time.
package lower

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"

	"github.com/gogears/gogears/internal/compiler/ir"
	"github.com/gogears/gogears/internal/compiler/source"
)

// Result is one instance of a kernel.
type Result struct {
	Kernel   *ir.Kernel
	Bindings []Binding             // one for each of the kernel's Args
	Reached  map[*source.Decl]bool // what it was compiled from
}

// maxSteps bounds the work of one attempt, since inlining can be exponential.
const maxSteps = 1 << 20

type lowerer struct {
	*ir.Builder
	program  *source.Program
	reached  map[*source.Decl]bool
	bindings []Binding
	layouts  map[types.Type][]slot
	tables   map[*types.Var]*object

	instances *types.Context
	expanding map[*types.Named]bool

	// inMemory holds the variables that an earlier attempt found unfit for registers.
	inMemory map[origin]bool
	// apart holds the declarations whose variables outlive the next of their kind,
	// and owners the latest variable of each kind.
	apart         map[token.Pos]bool
	owners        map[kind]*object
	oldestRetired int       // the birth of the oldest variable to lose its buffer lately
	objects       []*object // those that may still be reached
	births        int
	trail         []change

	call   *call
	pos    token.Pos
	thread *ir.Value // nil outside phases
	steps  int
}

// call is an inlined call in progress.
type call struct {
	caller   *call
	decl     *source.Decl
	info     *types.Info
	body     *ast.BlockStmt
	at       token.Pos
	depth    int
	path     uint64 // a hash of the chain of calls
	typeArgs map[*types.TypeParam]types.Type
	vars     map[types.Object]*object
	results  []*object
	exit     *region
	loops    []enclosing
	reads    []place // of the current statement; see order.go
}

// The panics that unwind the interpreter, besides a *source.Error.
type (
	restart     struct{} // a variable has moved to memory
	unreachable struct{} // the rest of the branch never runs
)

// Lower compiles one instance of a kernel.
func Lower(program *source.Program, k *source.Kernel, instance source.Instance, name string) (*Result, error) {
	return run(program, k, instance, func(l *lowerer, kernel *function) {
		args := l.parameters(k, instance, name, false)
		l.guard(func() { l.keep(k, l.inline(kernel, args, token.NoPos)) })
	})
}

// run repeats build until the variables that need memory have it.
func run(program *source.Program, k *source.Kernel, instance source.Instance, build func(*lowerer, *function)) (*Result, error) {
	inMemory, apart := map[origin]bool{}, map[token.Pos]bool{}
	for {
		l := &lowerer{
			program: program, inMemory: inMemory, apart: apart, owners: map[kind]*object{}, reached: map[*source.Decl]bool{},
			layouts: map[types.Type][]slot{}, tables: map[*types.Var]*object{},
			instances: types.NewContext(), expanding: map[*types.Named]bool{},
		}
		done, err := l.attempt(k, instance, build)
		if err != nil {
			return nil, err
		}
		if done {
			return &Result{l.Finish(), l.bindings, l.reached}, nil
		}
	}
}

func (l *lowerer) attempt(k *source.Kernel, instance source.Instance, build func(*lowerer, *function)) (done bool, err error) {
	defer func() {
		switch r := recover().(type) {
		case nil, restart:
		case *source.Error:
			err = r
		default:
			panic(fmt.Sprintf("gearsc failed at %s: %v", l.program.Fset.Position(l.pos), r))
		}
	}()
	l.pos = k.Func.Pos()
	fn := l.function(k.Func, k.TypeArgs(instance))
	l.call = &call{decl: k.Decl, typeArgs: fn.typeArgs}
	build(l, fn)
	return true, nil
}

// refuse ends compilation with an error at the current position.
func (l *lowerer) refuse(format string, args ...any) {
	err := l.program.Errorf(l.pos, format, args...)
	for c := l.call; c != nil; c = c.caller {
		if c.at.IsValid() {
			err.Message += fmt.Sprintf("\n\t%s: in this call", l.program.Fset.Position(c.at))
		}
	}
	panic(err)
}

func (l *lowerer) step() {
	if l.steps++; l.steps > maxSteps {
		l.refuse("the kernel is too large once inlined and unrolled; mark outer loops //gears:nounroll, or split it")
	}
}

func (l *lowerer) reach(d *source.Decl) {
	if err := l.program.Reach(d, l.reached); err != nil {
		panic(err)
	}
}

// guard runs build until it ends or finds itself unreachable.
func (l *lowerer) guard(build func()) {
	c, loops := l.call, l.call.loops
	defer func() {
		l.call, c.loops = c, loops
		if r := recover(); r != nil && r != (unreachable{}) {
			panic(r)
		}
	}()
	build()
}

// proceed unwinds to the nearest guard if control cannot get here.
func (l *lowerer) proceed() {
	if l.Dead() {
		panic(unreachable{})
	}
}

func (l *lowerer) site(message string) *ir.Site {
	return &ir.Site{Pos: l.program.Fset.Position(l.pos), Message: message}
}

// check makes the kernel fail unless c holds.
func (l *lowerer) check(c *ir.Value, message string, a, b *ir.Value) {
	if holds, known := l.Constant(c); !known || holds == 0 {
		l.Check(c, l.site(message), a, b)
		l.proceed()
	}
}

// checkIndex makes the kernel fail unless 0 <= i < n.
func (l *lowerer) checkIndex(i, n *ir.Value) {
	c := l.Compare(ir.Below, i, n)
	if c.Op != ir.Const || c.Imm == 0 {
		site := l.site("index out of range [{a}] with length {b}")
		site.Index = true
		l.Check(c, site, i, n)
		l.proceed()
	}
}
