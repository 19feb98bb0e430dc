package vecgen

import (
	"fmt"

	"github.com/gogears/gogears/internal/compiler/ir"
	"github.com/gogears/gogears/internal/compiler/x86"
)

// storedType is the type of the lanes that a type is loaded into.
func storedType(t ir.Type) ir.Type {
	if t.Size() < 4 {
		return ir.I32
	}
	return t
}

// contiguous reports whether the lanes of an access are side by side.
func (g *generator) contiguous(v *ir.Value) bool {
	step, even := stride(g.Of(v.Args[0]).Offsets())
	return even && step == v.Type.Size()
}

// maskable reports whether vector instructions can access the active lanes alone.
func (g *generator) maskable(t ir.Type) bool { return g.active.full() || g.avx512 || t.Size() >= 4 }

func (g *generator) access(v *ir.Value) {
	switch {
	case v.Op == ir.Zero:
		g.zero(v)
	case v.Op == ir.Atomic:
		g.atomic(v)
	case v.Op == ir.Load:
		g.load(v)
	case g.Of(v.Args[0]).Uniform() && g.Of(v.Args[1]).Uniform():
		g.storeScalar(v.Type, g.address(v), g.scalar(v.Args[1]))
	case g.contiguous(v) && !g.active.full() && !g.edge && (!g.avx512 || v.Buffer.Space != ir.Global):
		// Lanes are often all active, and a masked store feeds no later load. With AVX2 it is slow too.
		x, active := g.stored(v), g.active
		g.Block(func(done *x86.Label) {
			g.If(compare(g.bits(active), g.Int(1<<g.lanes-1), "EQ"), func() {
				g.active = mask{}
				g.store(v, x)
				g.Jump(done)
			})
			g.active = active
			g.store(v, x)
		})
	default:
		g.store(v, g.stored(v))
	}
}

func (g *generator) store(v *ir.Value, x vector) {
	if g.contiguous(v) && g.maskable(v.Type) {
		g.eachPart(v, func(part int, at address, m *x86.Reg) { g.storePart(v.Type, at, x.regs[part], m) })
	} else {
		g.scatterStore(v, x)
	}
}

func (g *generator) load(v *ir.Value) {
	switch uniform := g.Of(v.Args[0]).Uniform(); {
	case uniform && v.Type.Float():
		text, args := g.address(v).operand()
		g.vectors[v] = g.repeat(v.Type, g.Read(x86.Vector, bySize(v.Type, "VBROADCASTSS ", "VBROADCASTSD ")+text+", #d", args...))
	case uniform:
		g.scalars[v] = g.loadScalar(v.Type, g.address(v))
	case g.contiguous(v) && g.maskable(v.Type):
		var regs []*x86.Reg
		g.eachPart(v, func(_ int, at address, m *x86.Reg) { regs = append(regs, g.loadPart(v.Type, at, m)) })
		g.loaded(v, regs)
	default:
		g.loaded(v, g.gather(v).regs)
	}
}

// loaded defines a load that is varying.
func (g *generator) loaded(v *ir.Value, regs []*x86.Reg) {
	x := vector{storedType(v.Type), regs}
	if v.Type == ir.Bool {
		g.masks[v] = g.less(g.splat(x.t, 0), x)
	} else {
		g.vectors[v] = x
	}
}

// stored returns the value of a store.
func (g *generator) stored(v *ir.Value) vector {
	if v.Type == ir.Bool {
		return g.blend(g.mask(v.Args[1]), g.splat(ir.I32, 1), g.splat(ir.I32, 0))
	}
	return g.in(storedType(v.Type), v.Args[1])
}

func (g *generator) loadScalar(t ir.Type, at address) *x86.Reg {
	text, args := at.operand()
	return g.Read(x86.Scalar, extensions[t]+" "+text+", #d", args...)
}

func (g *generator) storeScalar(t ir.Type, at address, value *x86.Reg) {
	text, args := at.operand(value)
	g.Do("MOV"+suffix(t)+" #0, "+text, args...)
}

// eachPart calls f for each register of a contiguous access, with a nil mask if all lanes are active.
func (g *generator) eachPart(v *ir.Value, f func(part int, at address, m *x86.Reg)) {
	at, size := g.address(v), storedType(v.Type).Size()
	for part := range g.parts(size) {
		var m *x86.Reg
		if !g.active.full() {
			m = g.resize(g.active, size).regs[part]
		}
		f(part, at.plus(int64(part)*g.Bytes/size*v.Type.Size()), m)
	}
}

// place is the memory of one register's worth of elements.
func (g *generator) place(t ir.Type, at address) x86.Place {
	return x86.Place{Base: at.base, Index: at.index, Scale: at.scale, At: at.displacement, Size: g.Bytes / storedType(t).Size() * t.Size()}
}

var widenings = map[ir.Type]string{ir.Bool: "VPMOVZXBD", ir.U8: "VPMOVZXBD", ir.I8: "VPMOVSXBD", ir.U16: "VPMOVZXWD", ir.I16: "VPMOVSXWD"}

func (g *generator) loadPart(t ir.Type, at address, m *x86.Reg) *x86.Reg {
	opcode := packed("VMOVU", t)
	if t.Size() < 4 {
		opcode = widenings[t]
	}
	if m == nil {
		text, args := at.operand()
		return g.Load(g.place(t, at), opcode+" "+text+", #d", args...)
	}
	if opcode += ".Z"; !g.avx512 {
		opcode = packed("VMASKMOV", t)
	}
	text, args := at.operand(m)
	return g.Load(g.place(t, at), opcode+" "+text+", #0, #d", args...)
}

func (g *generator) storePart(t ir.Type, at address, value, m *x86.Reg) {
	opcode := packed("VMOVU", t)
	switch {
	case t.Size() < 4 && !g.avx512:
		g.storePacked(t, at, value)
		return
	case t.Size() < 4:
		opcode = "VPMOVD" + suffix(t)
	case m != nil && !g.avx512:
		opcode = packed("VMASKMOV", t)
	}
	if m == nil {
		text, args := at.operand(value)
		g.Store(g.place(t, at), opcode+" #0, "+text, args...)
	} else {
		text, args := at.operand(value, m)
		g.Store(g.place(t, at), opcode+" #0, #1, "+text, args...)
	}
}

// storePacked stores the low bytes of all eight lanes.
func (g *generator) storePacked(t ir.Type, at address, value *x86.Reg) {
	size := uint8(t.Size())
	quads := g.Pure(x86.Vector, "VPSHUFB #1m, #0, #d", value, g.bytes(ir.U32, func(i uint8) uint8 { return i/size%4*4 + i%size }).regs[0])
	text, args := at.operand(quads)
	g.Do("VEXTRACTI128 $1, #0, #vx; "+map[uint8]string{1: "VPUNPCKLDQ #vx, #0x, #vx; VMOVQ", 2: "VPUNPCKLQDQ #vx, #0x, #vx; VMOVDQU"}[size]+" #vx, "+text, args...)
}

// storePieces stores the elements whose bits are set. With AVX2 that is faster
// than a masked store, which AMD's processors take a cycle an element or more for.
func (g *generator) storePieces(t ir.Type, at address, value *x86.Reg, elements uint32) {
	size := storedType(t).Size()
	for first := int64(0); first < g.Bytes/size; first++ {
		n := int64(1)
		for t.Size() >= 4 && 2*n*size <= 16 && first%(2*n) == 0 && ^elements>>first&(1<<(2*n)-1) == 0 {
			n *= 2
		}
		if elements>>first&1 == 0 {
			continue
		}
		bytes, within := n*t.Size(), first*size%16
		opcode := fmt.Sprintf("VPEXTR%s $%d,", map[int64]string{1: "B", 2: "W", 4: "D", 8: "Q"}[bytes], within/bytes)
		if bytes == 16 {
			opcode = "VMOVUPS"
		} else if within == 0 && bytes >= 4 {
			opcode = map[int64]string{4: "VMOVD", 8: "VMOVQ"}[bytes]
		}
		text, args := at.plus(first * t.Size()).operand(g.half(value, int(first*size/16)))
		g.Do(opcode+" #0x, "+text, args...)
		first += n - 1
	}
}

// zeroedSize rounds a buffer up to the bytes that a trip of zero clears.
func zeroedSize(b *ir.Buffer, vectorBytes int64) int64 {
	return (b.Size + 4*vectorBytes - 1) & -(4 * vectorBytes)
}

func (g *generator) zero(v *ir.Value) {
	size, at := zeroedSize(v.Buffer, g.Bytes), g.start(v)
	if size == 0 {
		return
	}
	offset := g.Variable(g.Int(0))
	g.Loop([]*x86.Reg{offset}, func(head *x86.Label) {
		for i := range int64(4) {
			g.storePart(ir.U32, g.advance(at, offset, 1).plus(i*g.Bytes), g.Splat(4, 0), nil)
		}
		g.Set(offset, g.scalarOp(ir.Add, ir.I64, offset, g.Int(4*g.Bytes)))
		g.JumpIf(compare(offset, g.Int(size), "LT"), head)
	})
}
