package analysis

import (
	"slices"

	"github.com/gogears/gogears/internal/compiler/ir"
)

// Access is how a kernel uses a data gear.
type Access struct {
	Reads, Writes bool
	// OwnIndex: each index touches only the element that has its coordinates.
	OwnIndex bool
	// Overwrites: nothing is read, and each index that does not fail writes all
	// of its own element, or all of a single value.
	Overwrites bool
}

// maxElement bounds the elements whose bytes are tracked.
const maxElement = 1 << 16

// Accesses returns the use of each data gear argument.
func Accesses(k *ir.Kernel) map[*ir.Buffer]Access {
	accesses := map[*ir.Buffer]Access{}
	for _, arg := range k.Args {
		if arg.Buffer != nil {
			accesses[arg.Buffer] = access(k, arg.Buffer)
		}
	}
	return accesses
}

func access(k *ir.Kernel, b *ir.Buffer) Access {
	var a Access
	own := !k.Blocks
	for v := range ir.All(k.Body) {
		if v.Buffer == b {
			a.Reads, a.Writes = a.Reads || v.Op.Reads(), a.Writes || v.Op.Writes()
			own = own && atOwnIndex(k, v)
		}
	}
	a.OwnIndex = own && len(b.Dims) > 0
	if own && a.Writes && !a.Reads && b.Elem <= maxElement {
		written := mustWrite(k.Body, make(byteSet, b.Elem), map[*ir.Value]byteSet{}, func(v *ir.Value, written byteSet) {
			if v.Buffer == b {
				written.add(v.Imm, v.Width())
			}
		})
		a.Overwrites = written != nil && written.has(0, b.Elem)
	}
	return a
}

func atOwnIndex(k *ir.Kernel, v *ir.Value) bool {
	b, offset := v.Buffer, v.Args[0].Linear()
	if len(offset.Terms) != len(b.Dims) || offset.Const != 0 || v.Imm < 0 || v.Imm >= b.Elem {
		return false
	}
	for d := range b.Dims {
		if !slices.ContainsFunc(offset.Terms, func(term ir.Term) bool {
			if w := term.Value; d > 0 {
				return term.Factor == b.Elem && w.Op == ir.Mul && slices.Contains(w.Args, k.Index[d]) && slices.Contains(w.Args, b.Strides[d-1])
			}
			return term == ir.Term{Value: k.Index[0], Factor: b.Elem}
		}) {
			return false
		}
	}
	return true
}
