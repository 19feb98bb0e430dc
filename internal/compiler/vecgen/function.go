// Package vecgen selects AVX2 or AVX-512 instructions for a kernel in the form
// that opt.ForVectors gives it.
//
// A uniform integer lives in a general register, and so does lane 0 of one whose
// lanes differ by constants. Any other number takes one or more vector registers.
// Code runs only while some lane is active, so what is uniform needs no mask.
// Idle lanes hold anything, and never touch memory.
package vecgen

import (
	"fmt"
	"slices"

	"github.com/gogears/gogears/internal/compiler/ir"
	"github.com/gogears/gogears/internal/compiler/lanes"
	"github.com/gogears/gogears/internal/compiler/opt"
	"github.com/gogears/gogears/internal/compiler/x86"
)

// Parameter is a word that a function takes: the address of a data gear, or a scalar.
type Parameter struct {
	Name    string
	Arg     int
	Pointer bool
}

// Parameters lists what the functions of a kernel take after their first three
// parameters, which are c *stub.Call and lo, hi stub.Corner. They return fault stub.Fault.
func Parameters(k *ir.Kernel) (list []Parameter) {
	used, buffers := map[*ir.Value]bool{}, k.Buffers()
	for v := range ir.All(k.Body) {
		for _, arg := range v.Args {
			if arg.Op == ir.Param {
				used[arg] = true
			}
		}
	}
	for i, arg := range k.Args {
		if pointer := slices.Contains(buffers, arg.Buffer); pointer || used[arg.Scalar] {
			list = append(list, Parameter{fmt.Sprint("arg", i), i, pointer})
		}
	}
	return list
}

// Code is a function, and an account of how it was made.
type Code struct {
	x86.Listing
	// Lanes is the size of the largest gang.
	Lanes int64
	// Slow lists, for each kind of slow way, the instructions that take it in a
	// gang that is not at an edge.
	Slow map[string][]*ir.Value
}

const (
	// maxSize bounds the text of a function, and the time and memory to make it.
	maxSize = 8000
	// maxFrame bounds the stack that it takes.
	maxFrame = 1 << 20
)

// Function compiles a kernel in its common form, or says why it will not.
func Function(k *ir.Kernel, isa x86.ISA, name string, sites *ir.Sites) (*Code, error) {
	if n := ir.Count(k.Body, func(*ir.Value) bool { return true }); n > maxSize {
		return nil, fmt.Errorf("%w: it has %d instructions, and the limit is %d; unroll less, or copy large values in a loop", ErrDeclined, n, maxSize)
	}
	form := opt.ForVectors(k, isa.Bytes/4)
	if err := form.Verify(); err != nil {
		return nil, err
	}
	g := &generator{
		Function: x86.NewFunction(isa), Analysis: lanes.Analyse(form.Body, lanes.Shapes{}), sites: sites,
		avx512: isa == x86.AVX512, lanes: isa.Bytes / 4, maskSize: 4, code: &Code{Lanes: 1, Slow: map[string][]*ir.Value{}},
		defined: map[*ir.Value]*x86.Scope{}, scalars: map[*ir.Value]*x86.Reg{}, vectors: map[*ir.Value]vector{}, masks: map[*ir.Value]mask{},
		arguments: map[int]*x86.Reg{}, frame: map[*ir.Buffer]int64{}, scratch: -1, negations: map[*x86.Reg]*x86.Reg{},
	}
	if err := g.admit(form.Body); err != nil {
		return nil, err
	}
	g.demand = demands(g, form.Body)
	g.faultAt = parametersAt
	for _, p := range Parameters(k) {
		g.arguments[p.Arg] = g.Argument(p.Name, g.faultAt)
		g.faultAt += 8
	}
	g.Do("MOVQ $0, " + g.fault("Site", 0))
	g.list(form.Body)
	if g.code.Listing = g.Print(name, g.faultAt+24); g.code.Frame > maxFrame {
		return nil, fmt.Errorf("%w: a gang's arrays would take %d bytes of stack, and the limit is %d", ErrDeclined, g.code.Frame, maxFrame)
	}
	return g.code, nil
}

// parametersAt is the offset of the first of Parameters.
const parametersAt = 56

var coordinates = map[int64]struct {
	name   string
	offset int
}{0: {"lo_X", 8}, 1: {"lo_Y", 16}, 2: {"lo_Z", 24}, 3: {"hi_X", 32}, 6: {"hi_Y", 40}, 7: {"hi_Z", 48}}

func (g *generator) fault(field string, offset int) string {
	return fmt.Sprintf("fault_%s+%d(FP)", field, g.faultAt+offset)
}

type generator struct {
	*x86.Function
	*lanes.Analysis
	demand
	sites  *ir.Sites
	avx512 bool
	code   *Code

	arguments map[int]*x86.Reg
	faultAt   int
	frame     map[*ir.Buffer]int64
	scratch   int64

	// Values are computed when first needed, in the scope that defines them.
	defined   map[*ir.Value]*x86.Scope
	scalars   map[*ir.Value]*x86.Reg
	vectors   map[*ir.Value]vector
	masks     map[*ir.Value]mask
	negations map[*x86.Reg]*x86.Reg // what a register is the negation of

	// Of the gang.
	lanes    int64
	maskSize int64 // for the lanes that most of its values have
	edge     bool  // it is the general one of two
	active   mask
	open     []*region
}

func (g *generator) list(list []*ir.Value) {
	groups := g.group(list)
	for i, v := range list {
		switch {
		case v.Op.Pure():
			// The order of the source keeps fewer values live than the order of need.
			if g.defined[v] = g.Scope(); g.Of(v).Varying && v.Type != ir.Bool {
				g.vector(v)
			}
		case groups[v] != nil:
			groups[v].visit(g, v)
		case v.Op.Accesses():
			g.access(v)
		default:
			g.control(v, list[i+1:])
		}
	}
}

func (g *generator) noteSlow(way string, v *ir.Value) {
	if !g.edge {
		g.code.Slow[way] = append(g.code.Slow[way], v)
	}
}
