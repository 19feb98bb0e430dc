package lower

import (
	"go/token"
	"go/types"

	"github.com/gogears/gogears/gears/stub"
	"github.com/gogears/gogears/internal/compiler/ir"
	"github.com/gogears/gogears/internal/compiler/source"
)

// Partials compiles a kernel that reduces into the block kernel [stub.Partials]. Its
// Bindings stop short of the arguments that the runtime adds.
func Partials(program *source.Program, k *source.Kernel, instance source.Instance, name string, s stub.Schedule) (*Result, error) {
	return run(program, k, instance, func(l *lowerer, kernel *function) {
		args := l.parameters(k, instance, name, true)
		own := len(l.bindings)
		kernel.trailing = args[1:]
		rest := []value{l.results(k)}
		for range 3 {
			side := func() *ir.Value { return l.AddScalar(ir.I64, ir.Between(1, ir.MaxLength)) }
			rest = append(rest, scalars(side(), side(), side()))
		}
		l.bindings = l.bindings[:own]
		l.template("Partials", k, s, append(rest, value{{fn: kernel}}))
	})
}

// Fold compiles [stub.Fold] for the operator of a kernel.
func Fold(program *source.Program, k *source.Kernel, instance source.Instance, name string, s stub.Schedule) (*Result, error) {
	return run(program, k, instance, func(l *lowerer, _ *function) {
		l.begin(name, true)
		l.reach(k.Decl)
		l.template("Fold", k, s, []value{l.results(k), l.dataParameter("total", Binding{}, l.concrete(k.Result()), 0)})
	})
}

func (l *lowerer) results(k *source.Kernel) value {
	return l.dataParameter("results", Binding{}, l.concrete(k.Result()), 1)
}

// template inlines a function of package stub, with args between the schedule and the operator.
func (l *lowerer) template(name string, k *source.Kernel, s stub.Schedule, args []value) {
	fn, _ := l.program.Stub.Scope().Lookup(name).(*types.Func)
	op := l.function(k.Operator.Func, l.concreteList(k.Operator.TypeArgs))
	args = append([]value{scalars(l.Index[:]...), scalars(l.Int(int64(s.Group)), l.Int(int64(s.Strips)))}, args...)
	l.guard(func() {
		l.inline(l.function(fn, []types.Type{l.concrete(k.Result())}), append(args, value{{fn: op}}), token.NoPos)
	})
}

// keep stores what a kernel returns, so that the accesses which only feed it stay
// for the analyses to see.
func (l *lowerer) keep(k *source.Kernel, results []value) {
	for _, result := range results {
		t := l.concrete(k.Result())
		if l.pos = k.Func.Pos(); !plain(t) || sizes.Sizeof(t) > maxResult {
			l.refuse("a kernel can reduce at most %d bytes of numbers and bools; for more, update an array with atomics", maxResult)
		}
		buffer := &ir.Buffer{Name: "result", Space: ir.Local, Size: sizes.Sizeof(t)}
		l.store(l.whole(&object{t: t, buffer: buffer}), result)
	}
}

// maxResult bytes for each lane fit the shared memory of every GPU.
const maxResult = 128
