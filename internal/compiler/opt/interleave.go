package opt

import (
	"slices"

	"github.com/gogears/gogears/internal/compiler/ir"
	"github.com/gogears/gogears/internal/compiler/lanes"
)

const (
	// maxRepeated is the most instructions that the copies of a body may have.
	maxRepeated = 1600
	// shortChain is the most dependent operations that the processor overlaps
	// well with those of the next gang.
	shortChain = 16
	// enoughParallelism is how many independent operations keep it busy.
	enoughParallelism = 8
)

func tooLargeToRepeat(s span) bool { return size(s.body) > maxRepeated }

// gangSizes is the lanes of a general gang and of a full one, and what the latter must start at a multiple of.
type gangSizes struct{ general, full, alignment int64 }

// shapes analyses the span for gangs of n lanes.
func (s span) shapes(n, alignment int64) lanes.Shapes {
	return lanes.Analyse(s.body, lanes.Shapes{s.variable: lanes.Counting(multiples(alignment, s.end.Known.Hi), n)}).Shapes
}

func (s span) gangSizes(width int64) gangSizes {
	shapes := s.shapes(width, width)
	narrow := func(v *ir.Value) bool { return v.Op.Accesses() && v.Type.Size() < 8 }
	registers, live := 2*width, pressure(s.body, shapes)
	if live > registers && !ir.Contains(s.body, narrow) { // each 64-bit value then takes one register
		return gangSizes{width / 2, width / 2, width / 2}
	}
	full := width * s.interleaving(shapes, width, live)
	for full > width && s.gathersMore(s.shapes(full, full), shapes) {
		full /= 2
	}
	if full == width {
		return gangSizes{width, width, width}
	}
	// Alignment costs general gangs, so it must make something regular, such as x / 32.
	aligned, unaligned := s.shapes(full, full), s.shapes(full, width)
	if s.end.Op == ir.Const || ir.Contains(s.body, func(v *ir.Value) bool { return unaligned[v].Varying && !aligned[v].Varying }) {
		return gangSizes{width, full, full}
	}
	return gangSizes{width, full, width}
}

// gathersMore reports whether an access is regular only in the narrower gang, as one to row x/16 is in 16 lanes.
func (s span) gathersMore(wide, narrow lanes.Shapes) bool {
	return ir.Contains(s.body, func(v *ir.Value) bool {
		return (v.Op == ir.Load || v.Op == ir.Store) && wide[v.Args[0]].Varying && !narrow[v.Args[0]].Varying
	})
}

// interleaving returns how many registers a value should take, side by side, so
// that a long chain of dependent operations does not leave the processor idle.
// That is worth some spills, though fewer in a loop.
func (s span) interleaving(shapes lanes.Shapes, width, live int64) int64 {
	registers := 2 * width
	longest, operations := chain(s.body, shapes)
	carries := ir.Contains(s.body, func(v *ir.Value) bool {
		return v.Op == ir.Loop && slices.ContainsFunc(v.Results, func(r *ir.Value) bool { return shapes[r].Varying })
	})
	local := ir.Contains(s.body, func(v *ir.Value) bool { return v.Buffer != nil && v.Buffer.Space == ir.Local })
	if local || !carries && (longest <= shortChain || operations >= enoughParallelism*longest) {
		return 1
	}
	room := 4 * registers
	if carries && longest <= shortChain {
		room, live = registers+registers/4, live+2 // with its mask and a result
	}
	for n := int64(4); n > 1; n /= 2 {
		if n*live <= room && n*int64(size(s.body)) <= maxRepeated && (s.end.Op != ir.Const || s.end.Imm%(n*width) == 0) {
			return n
		}
	}
	return 1
}

// chain counts the operations on varying values, in their longest chain and in all.
func chain(body []*ir.Value, shapes lanes.Shapes) (longest, all int) {
	lengths := map[*ir.Value]int{}
	for v := range ir.All(body) {
		if !v.Op.Pure() || !shapes[v].Varying {
			continue
		}
		for _, arg := range v.Args {
			lengths[v] = max(lengths[v], lengths[arg]+1)
		}
		longest, all = max(longest, lengths[v]), all+1
	}
	return longest, all
}

// pressure estimates the most registers that varying numbers take at once.
func pressure(body []*ir.Value, shapes lanes.Shapes) (most int64) {
	list := slices.Collect(ir.All(body))
	live, count := map[*ir.Value]int64{}, int64(0)
	for _, v := range slices.Backward(list) {
		for _, defined := range append([]*ir.Value{v}, v.Results...) {
			count -= live[defined]
		}
		for _, arg := range v.Args {
			if live[arg] == 0 && shapes[arg].Varying && arg.Type != ir.Bool {
				live[arg] = 1 + arg.Type.Size()/8
				count += live[arg]
			}
		}
		most = max(most, count)
	}
	return most
}
