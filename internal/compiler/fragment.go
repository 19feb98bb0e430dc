package compiler

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gogears/gogears/internal/compiler/gogen"
	"github.com/gogears/gogears/internal/compiler/ir"
	"github.com/gogears/gogears/internal/compiler/opt"
	"github.com/gogears/gogears/internal/compiler/ptxgen"
	"github.com/gogears/gogears/ptx"
)

// maxFragment is the most instructions of a kernel that is fused. A longer one
// takes more time to compute than to move its data, and is slow to compile.
const maxFragment = 500

// fusion is a kernel's fragment, or why it has none.
type fusion struct {
	fragment *ptx.Fragment
	obstacle string
}

func (in *instance) prepareFusion() (fusion, error) {
	if in.Kernel.Blocks {
		return fusion{obstacle: "it is a block kernel"}, nil
	}
	buffers := in.Kernel.Buffers()
	if i := slices.IndexFunc(buffers, func(b *ir.Buffer) bool { return b.Space == ir.Local }); i >= 0 {
		return fusion{obstacle: "it keeps " + buffers[i].Name + " in local memory"}, nil
	}
	k, held := opt.ForFusion(in.Kernel, in.accesses)
	if err := k.Verify(); err != nil {
		return fusion{}, err
	}
	f := ptxgen.Fragment(k, held, ptxgen.Options{Accesses: in.accesses, Sites: &in.sites})
	if f.Instructions > maxFragment {
		return fusion{obstacle: fmt.Sprintf("it has %d instructions, and the limit is %d", f.Instructions, maxFragment)}, nil
	}
	return fusion{fragment: f}, nil
}

func (in *instance) explainFusion() string {
	f := in.fusion.fragment
	if f == nil {
		return "no, since " + in.fusion.obstacle
	}
	var held, shared []string
	for _, o := range f.Data {
		if b := in.Kernel.Args[o.Arg].Buffer; o.Held() {
			held = append(held, b.Name)
		} else if o.InMemory && !in.accesses[b].OwnIndex {
			shared = append(shared, b.Name)
		}
	}
	text := "yes"
	if held != nil {
		text += ", with " + strings.Join(held, ", ") + " in registers"
	}
	if shared != nil {
		text += "; but not past a write to " + strings.Join(shared, ", ") + ", which it uses at other indices"
	}
	return text
}

// fragment writes the field of a stub.Kernel.
func (g *generator) fragment(in *instance) {
	f, stub := in.fusion.fragment, g.name(gogen.StubPath)
	if f == nil {
		return
	}
	g.line("Fragment: &%s.Fragment{\nInstructions: %d, Fails: %t, Loops: %t, Scalars: %#v,", stub, f.Instructions, f.Fails, f.Loops, f.Scalars)
	var operands strings.Builder
	for _, o := range f.Data {
		fields := fmt.Sprintf("InMemory: %t", o.InMemory)
		if o.Held() {
			cells := strings.ReplaceAll(strings.TrimPrefix(fmt.Sprintf("%#v", o.Cells), "[]ptx.Cell"), "ptx.Cell", "")
			fields = fmt.Sprintf("Element: %d, Strides: %#v, Cells: []%s.Cell%s", o.Element, o.Strides, stub, cells)
		}
		fmt.Fprintf(&operands, "{Arg: %d, %s},\n", o.Arg, fields)
	}
	g.list("Data", "Operand", operands.String())
	if f.Tables != "" {
		g.line("Tables: %q,", f.Tables)
	}
	g.line("Body: `%s`,\n},", f.Body)
}
