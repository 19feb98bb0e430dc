package highpass

import (
	"math/bits"

	"github.com/gogears/gogears/gears"
)

const (
	packedBits  = 10 // of the tile that short lines share
	maxTileBits = 14

	// MaxSide is the greatest width or height: one line must fit in a block's shared memory.
	MaxSide = 1 << maxTileBits
)

// A cells array is a block's shared memory. gearsc trims it to what each tile size uses.
type cells = [MaxSide + MaxSide>>4 + MaxSide>>8 + MaxSide>>12]complex64

// cell pads a position, so that the strides of every stage, and bit-reversed order too, spread
// over the banks of shared memory. For positions that share no bit, cell(p+q) = cell(p)+cell(q).
func cell(p int) int { return p + p>>4 + p>>8 + p>>12 }

// A tile is the 1<<bits values that one block transforms. That is one line, except that short
// lines are packed into one tile, interleaved: value x of line l is at position
// x<<lineBits + l. So the strides are constants whatever the length, and a shorter line merely
// leaves out the last levels.
type tile struct {
	cells    *cells
	roots    *rootTable
	bits     int
	packed   bool
	lineBits int
}

func newTile(shared *cells, roots []complex64, tileBits, packs, lengthBits int) tile {
	t := tile{cells: shared, roots: (*rootTable)(roots), bits: tileBits, packed: packs != 0}
	if t.packed {
		t.lineBits = max(tileBits-lengthBits, 0)
	}
	return t
}

// part returns the values of an array that belong to a block, which has 1<<sizeBits of them unless
// it is short of lines. Where that cannot happen, the constant length does away with every guard.
func part[T float32 | complex64](t tile, array []T, block, sizeBits int) []T {
	rest := array[block<<sizeBits:]
	if t.packed {
		return rest
	}
	return rest[:1<<sizeBits]
}

func (t tile) lengthBits() int { return t.bits - t.lineBits }
func (t tile) threads() int    { return 1 << t.bits / radix }
func (t tile) lastStage() int  { return (t.bits - 1) / radixBits }

func (t tile) stage(n int) stage {
	shift := t.bits - radixBits*(n+1)
	return stage{shift: max(shift, 0), done: max(-shift, 0), first: n == 0}
}

// split returns the place along its line, and the line, of a position.
func (t tile) split(p int) (x, line int) { return p >> t.lineBits, p & (1<<t.lineBits - 1) }

// offset returns how far value i of a thread in the first stage is from the start of the tile's
// first line, in an array whose lines are 1<<strideBits apart.
func (t tile) offset(thread, i, strideBits int) int {
	p, q := t.stage(0).position(thread, i)
	px, pline := t.split(p)
	qx, qline := t.split(q)
	return (pline<<strideBits + px) + (qline<<strideBits + qx)
}

// bin returns the cell that holds frequency k of a transformed line. k may be negative.
func (t tile) bin(k, line int) *complex64 {
	x, _ := t.split(int(bits.Reverse32(uint32(k)) >> (32 - t.bits)))
	return &t.cells[cell((x<<t.lineBits+line)&(1<<t.bits-1))]
}

// frequency returns the frequency at a position of the transformed tile, wrapped around zero, in
// cycles per MaxSide values.
func (t tile) frequency(p int) int32 {
	x, _ := t.split(p)
	return int32(bits.Reverse32(uint32(x))) >> (32 - maxTileBits)
}

func (t tile) load(v *[radix]complex64, n, thread int) {
	for i := range v {
		p, q := t.stage(n).position(thread, i)
		v[i] = t.cells[cell(p)+cell(q)]
	}
}

func (t tile) store(v *[radix]complex64, n, thread int) {
	for i := range v {
		p, q := t.stage(n).position(thread, i)
		t.cells[cell(p)+cell(q)] = v[i]
	}
}

func (t tile) forward(v *[radix]complex64, n, thread int) {
	t.stage(n).butterflies(v, t.roots, thread, t.lineBits, false)
}

func (t tile) inverse(v *[radix]complex64, n, thread int) {
	t.stage(n).butterflies(v, t.roots, thread, t.lineBits, true)
}

// inPlace runs stage n, or its inverse, on shared memory as one phase.
func (t tile) inPlace(b gears.Block, n int, inverse bool) {
	for thread := range b.Threads(t.threads()) {
		var v [radix]complex64
		t.load(&v, n, thread)
		t.stage(n).butterflies(&v, t.roots, thread, t.lineBits, inverse)
		t.store(&v, n, thread)
	}
}
