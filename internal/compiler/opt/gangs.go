package opt

import (
	"github.com/gogears/gogears/internal/compiler/ir"
)

// ForVectors returns k in a form that covers a whole chunk, for registers of the
// given number of 32-bit lanes. Each Phase of the result is one gang, whose threads
// are lanes, and all else is uniform. One that runs only at edges has no Site. The chunk ends before the Index values with
// Imm 3 (k.End), 6 and 7.
func ForVectors(k *ir.Kernel, width int64) *ir.Kernel {
	copied := *k
	copied.Blocks = true
	g := &ganger{Copier: ir.NewCopier(ir.NewBuilder(&copied)), source: k, width: width, private: newPrivate(k)}
	g.Intercept = g.intercept
	side := func(imm int64) *ir.Value {
		return g.NewValue(ir.Value{Op: ir.Index, Type: ir.I64, Imm: imm, Known: k.End.Known})
	}
	g.sweep(k.Index[2], side(7), func() {
		g.sweep(k.Index[1], side(6), func() {
			if k.Blocks {
				g.sweep(k.Index[0], k.End, func() { g.List(k.Body) })
			} else {
				g.cover(span{k.Body, k.Index[0], k.Index[0], k.End, &ir.Site{}})
			}
		})
	})
	return prune(g.Finish())
}

type ganger struct {
	*ir.Copier
	source  *ir.Kernel
	width   int64
	private *private

	// Of the gang that is being built: the outcomes of the guesses if it is full, and the guesses if not.
	guesses map[*ir.Value]*ir.Value
	atEdges *edges
}

// span is a body that runs with variable at each value from first up to end.
type span struct {
	body                 []*ir.Value
	variable, first, end *ir.Value
	site                 *ir.Site
}

func (g *ganger) intercept(v *ir.Value) bool {
	switch {
	case v.Op == ir.Phase:
		g.cover(span{v.Body, v.Results[0], g.Int(0), g.Int(v.Imm), &ir.Site{}})
	case g.guesses[v] != nil:
		g.Replace(v, g.Of(g.guesses[v]))
	case v.Op == ir.Load && v.Buffer.Space == ir.Global && g.atEdges != nil && g.atEdges.clamps(v.Args[0]):
		g.Replace(v, g.atEdges.load(g.Copier, v, v.Imm+v.Args[0].Linear().Const, v.Args[0].Linear().Terms))
	default:
		return v.Op.Accesses() && g.private.access(g.Copier, v)
	}
	return true
}

// repeat builds a loop that runs at least once, and again while the value that
// body returns is below end.
func repeat(b *ir.Builder, first, end *ir.Value, known ir.Known, body func(at *ir.Value) *ir.Value) {
	done := b.Open()
	b.Loop([]*ir.Value{first}, []ir.Known{known}, func(loop *ir.Value) {
		next := body(loop.Results[0])
		b.If(b.Compare(ir.Lt, next, end), func() { b.Repeat(loop, []*ir.Value{next}) })
		jump(b, done)
	})
	b.Close(done, nil)
}

func jump(b *ir.Builder, to *ir.Label) {
	if !b.Dead() {
		b.Jump(to)
	}
}

// unless leaves for a label if c is false.
func unless(b *ir.Builder, c *ir.Value, to *ir.Label) { b.If(b.Not(c), func() { jump(b, to) }) }

func (g *ganger) sweep(index, end *ir.Value, body func()) {
	repeat(g.Builder, index, end, index.Known, func(at *ir.Value) *ir.Value {
		g.Replace(index, at)
		body()
		return g.With(ir.Add, at, 1)
	})
}

// multiples describes the multiples of a power of two from 0 to most.
func multiples(of, most int64) ir.Known {
	return ir.Between(0, most).Meet(ir.Known{Lo: 0, Hi: most, Ones: uint64(-of)})
}

// cover runs a span in gangs that start at multiples of a register's lanes. A full
// gang has every lane at work and is away from all edges. Any other is general:
// one register wide, and masked.
func (g *ganger) cover(s span) {
	sizes, last := s.gangSizes(g.width), s.end.Known.Hi-1
	if unrolled, ok := s.unrollWalks(g.source, sizes); ok { // its trips have work enough to overlap
		s, sizes = unrolled, gangSizes{sizes.general, sizes.general, sizes.general}
	}
	size, e := sizes.full, findEdges(s, sizes)
	switch ragged := s.end.Op != ir.Const || s.end.Imm%size != 0; {
	case last+1 < size, tooLargeToRepeat(s) && (ragged || e.worthwhile()):
		size = sizes.general
	case ragged || e.worthwhile():
		g.coverTwice(s, e, sizes)
		return
	}
	repeat(g.Builder, g.With(ir.And, s.first, -size), s.end, multiples(size, last), func(at *ir.Value) *ir.Value {
		g.gang(s, at, size, true)
		return g.With(ir.Add, at, size)
	})
}

func (g *ganger) coverTwice(s span, e *edges, sizes gangSizes) {
	general, full := sizes.general, sizes.full
	first, limit := e.interior(g.Copier)
	last := s.end.Known.Hi - 1
	done := g.Open()
	g.Loop([]*ir.Value{g.With(ir.And, s.first, -general)}, []ir.Known{multiples(general, last+general)}, func(outer *ir.Value) {
		stop, stops := g.Open(), []*ir.Value(nil)
		require := func(c, at *ir.Value) {
			if unless(g.Builder, c, stop); stop.Jumps() > len(stops) {
				stops = append(stops, at)
			}
		}
		at := outer.Results[0]
		require(g.Compare(ir.Le, first, at), at)
		require(g.Compare(ir.Eq, g.With(ir.And, at, sizes.alignment-1), g.Int(0)), at)
		g.Loop([]*ir.Value{at}, []ir.Known{multiples(sizes.alignment, last+full)}, func(inner *ir.Value) {
			at := inner.Results[0]
			require(g.Compare(ir.Lt, at, limit), at)
			g.guesses = e.confirm(g.Copier, at, func(c *ir.Value) { require(c, at) })
			g.gang(s, at, full, false)
			g.guesses = nil
			g.Repeat(inner, []*ir.Value{g.With(ir.Add, at, full)})
		})
		if merged := g.Close(stop, [][]*ir.Value{stops}); !g.Dead() {
			unless(g.Builder, g.Compare(ir.Lt, merged[0], s.end), done)
			s.site, g.atEdges = nil, e
			g.gang(s, merged[0], general, true)
			g.atEdges = nil
			g.Repeat(outer, []*ir.Value{g.With(ir.Add, merged[0], general)})
		}
	})
	g.Close(done, nil)
}

// gang builds the body for n lanes from at on, of which one at least is in the span.
func (g *ganger) gang(s span, at *ir.Value, n int64, masked bool) {
	g.Phase(n, s.site, func(lane *ir.Value) {
		x, idle := g.Binary(ir.Add, at, lane), g.Open()
		if masked {
			unless(g.Builder, g.Binary(ir.And, g.Compare(ir.Le, s.first, x), g.Compare(ir.Lt, x, s.end)), idle)
		}
		g.Replace(s.variable, x)
		g.private.enter(x, lane, n)
		g.List(s.body)
		g.private.leave()
		jump(g.Builder, idle)
		g.Close(idle, nil)
	})
}
