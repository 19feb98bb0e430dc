package opt

import (
	"maps"
	"slices"

	"github.com/gogears/gogears/internal/compiler/analysis"
	"github.com/gogears/gogears/internal/compiler/ir"
)

// maxCoarsened is the largest body, in instructions, worth repeating.
const maxCoarsened = 2000

// coarsen gives each thread several consecutive indices, so that widen can join
// their accesses. Indices are unordered, so their instructions may interleave.
//
// The interleaved copies are of the interior case: away from the edges, in range
// and aligned. A thread that finds otherwise runs the whole body in a loop. The
// result tests x against the end itself.
func coarsen(k *ir.Kernel) (*ir.Kernel, int) {
	if k.Blocks || size(k.Body) > maxCoarsened {
		return simplify(k, nil), 1
	}
	in := interior{inputs: analysis.Inputs{}, outcomes: map[*ir.Value]bool{}}
	in.follow(k.Body)
	inner := simplify(k, in.assume)
	n := in.lanes(inner)
	if n == 1 {
		return simplify(k, nil), 1
	}
	b := ir.NewBuilder(inner)
	done, edge := b.Open(), b.Open()
	in.interleave(b, inner.Body, n, func(c *ir.Value) { b.If(b.Not(c), func() { b.Jump(edge) }) })
	leave := func() {
		if !b.Dead() {
			b.Jump(done)
		}
	}
	leave()
	b.Close(edge, nil)
	first, step, end := in.share(b, inner.Body, int64(n))
	b.If(b.Compare(ir.Le, end, first), leave)
	eachIndex(b, first, step, end, func(c *ir.Copier) { c.List(k.Body) })
	leave()
	b.Close(done, nil)
	return prune(b.Finish()), n
}

// share returns the indices that a thread runs in a loop. Alignment is the same
// all along a row, so where it fails every thread is here, and they can take
// turns, which keeps their accesses dense.
func (in *interior) share(b *ir.Builder, body []*ir.Value, n int64) (first, step, end *ir.Value) {
	x, aligned := b.Index[0], b.Const(ir.Bool, 1)
	in.alignStreams(lane(b, x), body, n, func(c *ir.Value) { aligned = b.Binary(ir.And, aligned, c) })
	first = b.Select(aligned, x, b.Binary(ir.Sub, x, b.With(ir.Mul, b.Lane, n-1)))
	step = b.Select(aligned, b.Int(1), b.Lanes)
	return first, step, b.Binary(ir.Min, b.Binary(ir.Add, first, b.With(ir.Mul, step, n)), b.End)
}

func size(list []*ir.Value) int { return ir.Count(list, func(*ir.Value) bool { return true }) }

// interior guesses how the tests for an edge come out away from it. A wrong
// guess costs only speed.
type interior struct {
	inputs analysis.Inputs
	// outcomes holds the value of a bool, and for a Min or Max whether it is its first operand.
	outcomes map[*ir.Value]bool
}

// follow walks the likely path, and guesses as it goes.
func (in *interior) follow(list []*ir.Value) {
	for i, v := range list {
		switch {
		case v.Op == ir.Block:
			in.follow(v.Body)
		case (v.Op == ir.Min || v.Op == ir.Max) && in.edgeTest(v):
			in.outcomes[v] = in.inputs.Of(v.Args[0])&analysis.X != 0
		case v.Op == ir.Select && in.edgeTest(v.Args[0]):
			if holds, sure := likely(v.Args[0]); sure {
				in.outcomes[v.Args[0]] = holds
			}
		case v.Op == ir.If && in.edgeTest(v.Args[0]):
			holds, sure := likely(v.Args[0])
			if !sure {
				holds = size(v.Body) > size(list[i+1:])
			}
			if in.outcomes[v.Args[0]] = holds; holds {
				in.follow(v.Body)
				return
			}
		}
	}
}

// edgeTest reports whether v compares coordinates with bounds, so that its
// outcome changes rarely along x.
func (in *interior) edgeTest(v *ir.Value) bool {
	set := in.inputs.Of(v)
	switch {
	case set&analysis.State != 0 || set == 0 || !v.Op.Pure():
		return false
	case v.Args[0].Type == ir.Bool:
		return !slices.ContainsFunc(v.Args, func(arg *ir.Value) bool { return !in.edgeTest(arg) })
	case v.Type != ir.Bool && set&analysis.X == 0:
		return false
	}
	return !slices.ContainsFunc(v.Args, func(arg *ir.Value) bool {
		_, ok := in.inputs.Step(arg)
		return !ok
	})
}

// likely takes a coordinate to be unequal to any one value.
func likely(c *ir.Value) (holds, sure bool) {
	switch c.Op {
	case ir.Eq:
		return false, true
	case ir.Not:
		holds, sure = likely(c.Args[0])
		return !holds, sure
	case ir.And, ir.Or:
		x, sureX := likely(c.Args[0])
		y, sureY := likely(c.Args[1])
		if decisive := c.Op == ir.Or; sureX && x == decisive || sureY && y == decisive {
			return decisive, true
		}
		return x, sureX && sureY
	}
	return false, false
}

func (in *interior) assume(c *ir.Copier) {
	c.Intercept = func(v *ir.Value) bool {
		outcome, guessed := in.outcomes[v]
		switch {
		case !guessed:
		case v.Type == ir.Bool && outcome:
			c.Replace(v, c.Const(ir.Bool, 1))
		case v.Type == ir.Bool:
			c.Replace(v, c.Const(ir.Bool, 0))
		case outcome:
			c.Replace(v, c.Of(v.Args[0]))
		default:
			c.Replace(v, c.Of(v.Args[1]))
		}
		return guessed
	}
}

// confirmed builds the test that the guess about v is right.
func (in *interior) confirmed(c *ir.Copier, v *ir.Value) *ir.Value {
	if v.Type == ir.Bool {
		if in.outcomes[v] {
			return hoist(c, v)
		}
		return c.Not(hoist(c, v))
	}
	x, y := hoist(c, v.Args[0]), hoist(c, v.Args[1])
	if in.outcomes[v] != (v.Op == ir.Min) {
		x, y = y, x
	}
	return c.Compare(ir.Le, x, y)
}

// stream returns the bytes from one index's access to the next's, if the
// accesses of a few indices can be joined, and 0 otherwise.
func (in *interior) stream(v *ir.Value) int64 {
	if v.Op != ir.Load && v.Op != ir.Store || v.Buffer.Space != ir.Global {
		return 0
	}
	if step, _ := in.inputs.Step(v.Args[0]); step > 0 && step < widest && step&(step-1) == 0 {
		return step
	}
	return 0
}

// lanes returns how many indices a thread should cover. Accesses under a branch
// would not be joined, and would then touch memory less densely than before.
// Local buffers have room for one index only.
func (in *interior) lanes(k *ir.Kernel) int {
	streams := func(v *ir.Value) bool { return in.stream(v) > 0 }
	n, loads := 1, false
	for _, v := range k.Body {
		if ir.Contains(v.Body, streams) || slices.ContainsFunc(k.Buffers(), isLocal) {
			return 1
		}
		if streams(v) {
			n, loads = max(n, int(min(4, widest/in.stream(v)))), loads || v.Op == ir.Load
		}
	}
	if !loads && ir.Contains(k.Body, ir.Is(ir.Loop)) {
		return 1
	}
	return n
}

func isLocal(b *ir.Buffer) bool { return b.Space == ir.Local }

// interleave builds n copies of the body, instruction by instruction, behind
// the tests that they need.
func (in *interior) interleave(b *ir.Builder, body []*ir.Value, n int, require func(*ir.Value)) {
	lanes := make([]*ir.Copier, n)
	for i := range lanes {
		lanes[i] = lane(b, b.With(ir.Add, b.Index[0], int64(i)))
	}
	require(b.Compare(ir.Lt, lanes[n-1].Of(b.Index[0]), b.End))
	// The tests of the outer lanes often prove those of the inner ones.
	outsideIn := slices.Concat(lanes[n-1:], lanes[:n-1])
	for _, v := range slices.SortedFunc(maps.Keys(in.outcomes), func(x, y *ir.Value) int { return x.ID - y.ID }) {
		for _, c := range outsideIn {
			require(in.confirmed(c, v))
		}
	}
	for _, v := range body {
		if v.Op == ir.Check && in.inputs.Of(v.Args[0])&analysis.State == 0 {
			for _, c := range outsideIn {
				require(hoist(c, v.Args[0]))
			}
		}
	}
	aligned := in.alignStreams(lanes[0], body, int64(n), require)
	for _, v := range body {
		for _, c := range lanes {
			copyAligned(c, v, aligned)
		}
	}
}

// alignStreams requires the base of each stream to be aligned, and maps it to
// an equal value that is known to be.
func (in *interior) alignStreams(c *ir.Copier, body []*ir.Value, n int64, require func(*ir.Value)) map[*ir.Value]*ir.Value {
	aligned := map[*ir.Value]*ir.Value{}
	for _, v := range body {
		if step := in.stream(v); step > 0 {
			base, _ := c.Split(hoist(c, v.Args[0]))
			low := min(n*step, widest) - 1
			require(c.Compare(ir.Eq, c.With(ir.And, base, low), c.Int(0)))
			aligned[base] = c.With(ir.And, base, ^low)
		}
	}
	return aligned
}

func copyAligned(c *ir.Copier, v *ir.Value, aligned map[*ir.Value]*ir.Value) {
	if v.Op != ir.Load && v.Op != ir.Store {
		c.List([]*ir.Value{v})
		return
	}
	offset := c.Offset(v)
	if base, imm := c.Split(offset); aligned[base] != nil {
		offset = c.With(ir.Add, aligned[base], imm)
	}
	if v.Op == ir.Load {
		c.Replace(v, c.Load(v.Type, v.Buffer, offset, v.Site))
	} else {
		c.Store(v.Buffer, offset, c.Of(v.Args[1]), v.Site)
	}
}
