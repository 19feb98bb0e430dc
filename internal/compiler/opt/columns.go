package opt

import (
	"slices"

	"github.com/gogears/gogears/internal/compiler/ir"
)

// Columns returns k with each shared array of count records, of the given size, laid out
// field by field. Neighbouring threads then touch neighbouring words, which takes no shuffles
// on a CPU and meets no bank conflicts on a GPU.
func Columns(k *ir.Kernel, count, size int64) *ir.Kernel {
	columns := map[*ir.Buffer]*ir.Buffer{}
	for _, b := range k.Buffers() {
		if b.Space == ir.Shared && b.Size <= count*size && hasFields(accessesOf(k.Body, b), size) {
			columns[b] = &ir.Buffer{Name: b.Name, Space: ir.Shared, Size: count * size, Pos: b.Pos}
		}
	}
	if len(columns) == 0 {
		return k
	}
	return simplify(k, func(c *ir.Copier) {
		c.Intercept = func(v *ir.Value) bool {
			b := columns[v.Buffer]
			if b == nil {
				return false
			} else if v.Op == ir.Zero {
				c.Zero(b)
				return true
			}
			record := c.Int(v.Imm / size)
			for _, term := range v.Args[0].Linear().Terms {
				record = c.Binary(ir.Add, record, c.With(ir.Mul, c.Of(term.Value), term.Factor/size))
			}
			if at := c.With(ir.Add, c.With(ir.Mul, record, v.Width()), v.Imm%size*count); v.Op == ir.Load {
				c.Replace(v, c.Load(v.Type, b, at, v.Site))
			} else {
				c.Store(b, at, c.Of(v.Args[1]), v.Site)
			}
			return true
		}
	})
}

// hasFields reports whether the accesses are to several fields of whole records, none overlapping another.
func hasFields(accesses []*ir.Value, size int64) bool {
	owners := map[int64][2]int64{} // for each byte of a record, the offset and width of its field
	for _, v := range accesses {
		base, field := v.Args[0].Linear(), [2]int64{v.Imm % size, v.Width()}
		if v.Op == ir.Atomic || v.Imm < 0 || v.Width() == size || field[0]+field[1] > size || base.Const != 0 ||
			slices.ContainsFunc(base.Terms, func(t ir.Term) bool { return t.Factor%size != 0 }) {
			return false
		}
		for at := field[0]; at < field[0]+field[1]; at++ {
			if owner, taken := owners[at]; taken && owner != field {
				return false
			}
			owners[at] = field
		}
	}
	return true
}
