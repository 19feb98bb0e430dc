package opt

import "github.com/gogears/gogears/internal/compiler/ir"

// private lays out the buffers of which each index or thread has its own. Their
// copies alternate, one granule at a time, so that lanes which use the same offset
// touch consecutive memory. A granule is the buffer's widest access.
type private struct {
	threads  int64
	granules map[*ir.Buffer]int64
	joined   map[*ir.Buffer]*ir.Buffer

	// Of the gang that is being built, if lanes is not 0.
	thread, lane *ir.Value
	lanes        int64
}

func newPrivate(k *ir.Kernel) *private {
	p := &private{threads: int64(k.Threads()), granules: map[*ir.Buffer]int64{}, joined: map[*ir.Buffer]*ir.Buffer{}}
	for v := range ir.All(k.Body) {
		if v.Op.Accesses() && (v.Buffer.Space == ir.Local || v.Buffer.Space == ir.Register) {
			p.granules[v.Buffer] = max(p.granules[v.Buffer], v.Type.Size(), 1)
		}
	}
	return p
}

func (p *private) enter(thread, lane *ir.Value, lanes int64) {
	p.thread, p.lane, p.lanes = thread, lane, lanes
}
func (p *private) leave() { p.lanes = 0 }

// access copies an access to a private buffer, and reports whether v was one.
func (p *private) access(c *ir.Copier, v *ir.Value) bool {
	b, granule := v.Buffer, p.granules[v.Buffer]
	if granule == 0 || b.Space == ir.Local && p.lanes == 0 {
		return false
	}
	owner, owners := p.lane, p.lanes
	if b.Space == ir.Register {
		owner, owners = p.thread, p.threads
	}
	if p.joined[b] == nil {
		p.joined[b] = &ir.Buffer{Name: b.Name, Space: ir.Shared, Pos: b.Pos}
	}
	joined, size := p.joined[b], (b.Size+granule-1)&-granule
	joined.Size = max(joined.Size, size*owners)
	place := func(offset *ir.Value) *ir.Value {
		within := c.Int(0)
		if v.Op != ir.Zero && v.Type.Size() < granule {
			within = c.With(ir.And, offset, granule-1)
		}
		row := c.With(ir.Mul, c.Binary(ir.Sub, offset, within), owners)
		return c.Binary(ir.Add, c.Binary(ir.Add, row, within), c.With(ir.Mul, owner, granule))
	}
	switch {
	case v.Op == ir.Load:
		c.Replace(v, c.Load(v.Type, joined, place(c.Offset(v)), v.Site))
	case v.Op == ir.Store:
		c.Store(joined, place(c.Offset(v)), c.Of(v.Args[1]), v.Site)
	case b.Space == ir.Register:
		c.Zero(joined)
	case size > 0: // other lanes may still need theirs
		zero := c.Const(map[int64]ir.Type{1: ir.U8, 2: ir.U16, 4: ir.U32, 8: ir.U64}[granule], 0)
		repeat(c.Builder, c.Int(0), c.Int(size), multiples(granule, size-1), func(at *ir.Value) *ir.Value {
			c.Store(joined, place(at), zero, v.Site)
			return c.With(ir.Add, at, granule)
		})
	}
	return true
}
