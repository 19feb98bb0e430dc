// Package gogen prints a kernel as portable Go: the reference for every other
// back end.
package gogen

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"github.com/gogears/gogears/internal/compiler/ir"
	"github.com/gogears/gogears/internal/compiler/source"
)

// StubPath is the package that generated code calls.
const StubPath = source.StubPath

// Options are what Function needs besides the kernel.
type Options struct {
	Name  string
	Sites *ir.Sites
	// Import returns the name of a package in the generated file.
	Import func(path string) string
	// Shadowed reports whether the package gives a predeclared name another meaning.
	Shadowed func(name string) bool
}

type writer struct {
	Options
	strings.Builder
	kernel  *ir.Kernel
	names   map[*ir.Value]expression
	count   int
	uses    map[*ir.Value]int
	nested  map[*ir.Value]bool // used in a list other than its own
	labels  map[*ir.Value]string
	buffers map[*ir.Buffer]string
	thread  string
	depth   int
}

// Function returns a stub.Body, unformatted, and the tables that it needs. The
// body of an index kernel must cover a whole row.
func Function(k *ir.Kernel, options Options) string {
	w := &writer{
		Options: options, kernel: k, names: map[*ir.Value]expression{}, uses: map[*ir.Value]int{},
		nested: map[*ir.Value]bool{}, labels: map[*ir.Value]string{}, buffers: map[*ir.Buffer]string{},
	}
	w.countUses()
	stub := w.Import(StubPath)
	w.line("func %s(c *%s.Call) %[2]s.Fault {", w.Name, stub)
	tables := w.arguments()
	w.line("lo, hi := c.Chunk()")
	w.names[k.End] = atom("int64(hi.X)")
	closing := "return " + stub + ".Fault{}\n}\n"
	for d, index := range slices.Backward(k.Index[:]) {
		name, field := "xyz"[d:d+1], "XYZ"[d:d+1]
		if w.names[index] = atom("int64(lo.X)"); d > 0 || k.Blocks {
			w.line("for %s := int64(lo.%s); %[1]s < int64(hi.%[2]s); %[1]s++ {", name, field)
			w.names[index], closing = atom(name), "}\n"+closing
		}
	}
	w.list(k.Body, nil)
	return w.String() + closing + tables
}

func (w *writer) line(format string, args ...any) { fmt.Fprintf(w, format+"\n", args...) }

func (w *writer) countUses() {
	ir.Rewrite(w.kernel.Body, func(list []*ir.Value) []*ir.Value {
		local := map[*ir.Value]bool{}
		for _, v := range list {
			local[v] = true
			for _, arg := range v.Args {
				w.uses[arg]++
				w.nested[arg] = w.nested[arg] || !local[arg]
			}
		}
		return list
	})
}

func (w *writer) arguments() (tables string) {
	for i, arg := range w.kernel.Args {
		if w.uses[arg.Scalar] > 0 {
			w.names[arg.Scalar] = atom(fmt.Sprint("arg", i))
			w.line("arg%d := int64(c.Args()[%[1]d].Word)", i)
		}
	}
	for i, b := range w.kernel.Buffers() {
		name := fmt.Sprint("p", i)
		w.buffers[b] = name
		switch b.Space {
		case ir.Global:
			w.line("%s := %s.Pointer(c, %d) // %s", name, w.Import(StubPath), b.Arg, b.Name)
		case ir.Table:
			table := fmt.Sprint(w.Name, "Table", i)
			tables += fmt.Sprintf("\nvar %s = [...]uint64{%s}\n", table, words(b.Data))
			w.line("%s := %s.Pointer(&%s) // %s", name, w.Import("unsafe"), table, b.Name)
		default:
			size := b.Size
			if b.Space == ir.Register {
				size *= int64(w.kernel.Threads())
			}
			w.line("var %sWords [%d]uint64 // %s", name, (size+7)/8, b.Name)
			if ir.Contains(w.kernel.Body, func(v *ir.Value) bool { return v.Buffer == b && v.Op != ir.Zero }) {
				w.line("%s := %s.Pointer(&%[1]sWords)", name, w.Import("unsafe"))
			}
		}
	}
	return tables
}

func words(data []byte) (text string) {
	for chunk := range slices.Chunk(data, 8) {
		text += fmt.Sprintf("%#x, ", binary.LittleEndian.Uint64(append(slices.Clone(chunk), make([]byte, 8)...)))
	}
	return text
}

func (w *writer) newName(v *ir.Value) string {
	w.count++
	w.names[v] = atom(fmt.Sprint("v", w.count))
	return w.names[v].text
}

// list writes instructions. Falling off their end has the effect of a jump to next.
func (w *writer) list(list []*ir.Value, next *ir.Value) {
	for i, v := range list {
		switch {
		case v.Op.Pure():
			w.pure(v)
		case v.Op.Accesses():
			w.access(v)
		case v.Op == ir.If && next != nil && v.Body[len(v.Body)-1].Target == next && w.depth < maxDepth:
			w.ifElse(v, list[i+1:], next)
			return
		default:
			w.control(v, next)
		}
	}
}

// maxDepth bounds the nesting of else branches, past which jumps are gotos.
const maxDepth = 6

func (w *writer) ifElse(v *ir.Value, rest []*ir.Value, next *ir.Value) {
	w.depth++
	w.line("if %s {", w.typed(v.Args[0]))
	w.list(v.Body, next)
	if len(rest) > 1 || rest[0].Target != next || len(rest[0].Args) > 0 {
		w.line("} else {")
		w.list(rest, next)
	}
	w.line("}")
	w.depth--
}

func (w *writer) control(v, next *ir.Value) {
	switch v.Op {
	case ir.Check:
		w.line("if !%s {", w.operand(v.Args[0]))
		w.fail(v.Site, v.Args[1:])
		w.line("}")
	case ir.Fail:
		w.fail(v.Site, v.Args)
	case ir.If:
		w.line("if %s {", w.typed(v.Args[0]))
		w.list(v.Body, nil)
		w.line("}")
	case ir.Block:
		w.block(v)
	case ir.Loop:
		w.loop(v)
	case ir.Jump:
		w.jump(v, next)
	case ir.Phase:
		w.thread = w.newName(v.Results[0])
		w.line("for %s := int64(0); %[1]s < %d; %[1]s++ {", w.thread, v.Imm)
		w.list(v.Body, nil)
		w.line("}")
	}
}

func (w *writer) fail(site *ir.Site, values []*ir.Value) {
	w.line("return %s.Fault{Site: %d, A: uint64(%s), B: uint64(%s)}", w.Import(StubPath), w.Sites.Number(site), w.unsigned(values[0]), w.unsigned(values[1]))
}

func (w *writer) unsigned(v *ir.Value) string {
	if v.Op == ir.Const {
		return fmt.Sprint(uint64(v.Imm))
	}
	return w.typed(v)
}

// block has braces of its own, since a goto may not pass a declaration.
func (w *writer) block(v *ir.Value) {
	for _, result := range v.Results {
		w.line("var %s %s", w.newName(result), goType(result.Type))
	}
	w.line("{")
	w.list(v.Body, v)
	w.line("}")
	if label := w.labels[v]; label != "" {
		w.line("%s:;", label)
	}
}

// loop gets a label only if an inner loop must continue it.
func (w *writer) loop(v *ir.Value) {
	for i, result := range v.Results {
		first := w.typed(v.Args[i])
		w.line("%s := %s", w.newName(result), first)
	}
	if ir.Contains(v.Body, func(inner *ir.Value) bool {
		return inner.Op == ir.Loop && ir.Contains(inner.Body, func(j *ir.Value) bool { return j.Target == v })
	}) {
		w.line("%s:", w.label(v))
	}
	w.line("for {")
	w.list(v.Body, v)
	w.line("}")
}

func (w *writer) label(v *ir.Value) string {
	if w.labels[v] == "" {
		w.labels[v] = fmt.Sprint("L", len(w.labels)+1)
	}
	return w.labels[v]
}

func (w *writer) jump(v, next *ir.Value) {
	var results, values []string
	for i, arg := range v.Args {
		if result := v.Target.Results[i]; result != arg {
			results, values = append(results, w.typed(result)), append(values, w.typed(arg))
		}
	}
	if len(results) > 0 {
		w.line("%s = %s", strings.Join(results, ", "), strings.Join(values, ", "))
	}
	switch {
	case v.Target.Op == ir.Loop && (v.Target != next || w.labels[next] != ""):
		w.line("continue %s", w.labels[v.Target])
	case v.Target != next:
		w.line("goto %s", w.label(v.Target))
	}
}

func (w *writer) access(v *ir.Value) {
	if v.Op == ir.Zero {
		w.line("%sWords = [len(%[1]sWords)]uint64{}", w.buffers[v.Buffer])
		return
	}
	pointer := fmt.Sprintf("(*%s)(%s.Add(%s, %s))", goType(v.Type), w.Import("unsafe"), w.buffers[v.Buffer], w.offset(v))
	switch v.Op {
	case ir.Load:
		w.line("%s := *%s", w.newName(v), pointer)
	case ir.Store:
		w.line("*%s = %s", pointer, w.typed(v.Args[1]))
	default:
		for _, operand := range slices.Backward(v.Args[1:]) {
			pointer += ", " + w.typed(operand)
		}
		if w.uses[v] > 0 {
			w.WriteString(w.newName(v) + " := ")
		}
		w.line("%s.Atomic%s(%s)", w.Import(source.GearsPath), v.Update, pointer)
	}
}

func (w *writer) offset(v *ir.Value) string {
	switch base := v.Args[0]; {
	case v.Buffer.Space == ir.Register:
		return fmt.Sprintf("%s*%d+%d", w.thread, v.Buffer.Size, v.Imm)
	case base.Op == ir.Const:
		return fmt.Sprint(base.Imm + v.Imm)
	case v.Imm == 0:
		return w.typed(base)
	default:
		return fmt.Sprintf("%s + %d", w.operand(base), v.Imm)
	}
}
