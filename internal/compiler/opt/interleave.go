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
)

func tooLargeToRepeat(s span) bool { return size(s.body) > maxRepeated }

// interleaving returns how many registers a value should take, side by side, so
// that a long chain of dependent operations does not leave the processor idle.
func interleaving(s span, width int64) int64 {
	shapes := lanes.Analyse(s.body, lanes.Shapes{s.variable: lanes.Counting(multiples(width, ir.MaxLength), width)}).Shapes
	local := func(v *ir.Value) bool { return v.Buffer != nil && v.Buffer.Space == ir.Local }
	if chain(s.body, shapes) <= shortChain || ir.Contains(s.body, local) {
		return 1
	}
	registers, live := 2*width, pressure(s.body, shapes)
	for n := int64(4); n > 1; n /= 2 {
		if n*live <= registers+registers/4 && n*int64(size(s.body)) <= maxRepeated && (s.end.Op != ir.Const || s.end.Imm%(n*width) == 0) {
			return n
		}
	}
	return 1
}

// chain returns the length of the longest chain of varying arithmetic, which a
// loop that carries a varying value makes endless.
func chain(body []*ir.Value, shapes lanes.Shapes) (longest int) {
	lengths := map[*ir.Value]int{}
	for v := range ir.All(body) {
		if v.Op == ir.Loop && slices.ContainsFunc(v.Results, func(r *ir.Value) bool { return shapes[r].Varying }) {
			return shortChain + 1
		}
		for _, arg := range v.Args {
			if v.Op.Pure() && shapes[v].Varying {
				lengths[v] = max(lengths[v], lengths[arg]+1)
			}
		}
		longest = max(longest, lengths[v])
	}
	return longest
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
