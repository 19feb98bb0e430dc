package ptxgen

import (
	"fmt"

	"github.com/gogears/gogears/internal/compiler/ir"
)

func (w *writer) newLabel() string {
	w.labels++
	return fmt.Sprint("L", w.labels)
}

func (w *writer) label(name string) { w.text.WriteString(name + ":\n") }

func (w *writer) branch(c register, label string) { w.op("@"+c.name+" bra", label) }

func (w *writer) branchUnless(c register, label string) { w.op("@!"+c.name+" bra", label) }

// list writes instructions. Falling off their end reaches the end of the block next.
func (w *writer) list(list []*ir.Value, next *ir.Value) {
	w.nested(func() {
		for _, v := range list {
			switch {
			case v.Op.Pure():
				w.regs[v] = w.pure(v)
			case v.Op.Accesses():
				w.access(v)
			default:
				w.control(v, next)
			}
		}
	})
}

func (w *writer) control(v, next *ir.Value) {
	switch v.Op {
	case ir.Check:
		w.branchUnless(w.held(v.Args[0]), w.failure(w.Sites.Number(v.Site), v.Args[1], v.Args[2]))
	case ir.Fail:
		w.op("bra", w.failure(w.Sites.Number(v.Site), v.Args[0], v.Args[1]))
	case ir.Barrier:
		w.op("bar.sync", 0)
	case ir.If:
		end := w.newLabel()
		w.branchUnless(w.held(v.Args[0]), end)
		w.list(v.Body, nil)
		w.label(end)
	case ir.Block:
		w.openTarget(v)
		if !w.predicate(v) {
			w.list(v.Body, v)
			w.label(w.targets[v])
		}
	case ir.Loop:
		w.openTarget(v)
		w.move(v.Results, v.Args, false)
		w.label(w.targets[v])
		if w.watched[v] {
			w.leaveOnFailure()
		}
		w.list(v.Body, next)
	case ir.Jump:
		w.move(v.Target.Results, v.Args, v.Target.Op == ir.Loop)
		if v.Target != next {
			w.op("bra", w.targets[v.Target])
		}
	case ir.Phase:
		w.regs[v.Results[0]] = w.thread
		w.onThreads(int(v.Imm), func() { w.list(v.Body, nil) })
	}
}

// leaveOnFailure looks at the failure word once in 256 trips. A thread that has
// failed writes nothing more, so the others might wait for it, or follow what it
// left in shared memory, for ever.
func (w *writer) leaveOnFailure() {
	skip := w.newLabel()
	w.op("add.u32", w.trips, w.trips, 1)
	w.branch(w.compute(predicate, "setp.ne.u32", w.compute(word, "and.b32", w.trips, 255), 0), skip)
	w.branch(w.compute(predicate, "setp.ne.u32", w.compute(word, "ld.volatile.global.u32", memory(w.param("word"), 0)), 0), "done")
	w.label(skip)
}

func (w *writer) openTarget(v *ir.Value) {
	w.targets[v] = w.newLabel()
	for _, result := range v.Results {
		w.regs[result] = w.newRegister(classOf(result))
	}
}

// move sets results. If they may be among the values, it copies the values first.
func (w *writer) move(results, values []*ir.Value, overlap bool) {
	sources := make([]register, len(values))
	for i, v := range values {
		c := w.regs[results[i]].class
		if sources[i] = w.as(c, v); overlap && len(values) > 1 {
			sources[i] = w.compute(c, "mov."+c.untyped(), sources[i])
		}
	}
	for i, source := range sources {
		w.op("mov."+source.class.untyped(), w.regs[results[i]], source)
	}
}

// onThreads writes code for the first n threads of the block.
func (w *writer) onThreads(n int, write func()) {
	end := w.newLabel()
	if n < w.kernel.Threads() {
		w.branchUnless(w.compute(predicate, "setp.lt.u32", w.thread, n), end)
		defer w.label(end)
	}
	w.inPhase = true
	w.nested(write)
	w.inPhase = false
}
