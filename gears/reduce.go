package gears

import (
	"cmp"
	"reflect"
	"unsafe"

	meta "github.com/gogears/gogears/context"
)

// Number lists the types that [Sum] adds.
type Number interface {
	~int8 | ~int16 | ~int32 | ~int64 | ~int | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uint | ~float32 | ~float64 | ~complex64 | ~complex128
}

// Sum is an operator for [Reduce] and for //gears:reduce.
func Sum[T Number](a, b T) T { return a + b }

// Min is an operator like [Sum]. NaN wins, as with Go's min.
func Min[T cmp.Ordered](a, b T) T { return min(a, b) }

// Max is an operator like [Sum]. NaN wins, as with Go's max.
func Max[T cmp.Ordered](a, b T) T { return max(a, b) }

// maxParts is enough chunks to balance the workers, and few enough for one to fold.
const maxParts = 1024

// Reduce is [Func] for a body that contributes to a total: the gear sets total to
// op(total, the body's result). Bodies that contribute to one total run at once,
// and their results go in by spawn order.
//
// With an iterator, the body is called for up to 2,048 chunks that depend on the
// extent alone, and their results go in by index. So op need not be commutative,
// and it may change and return its first operand.
func Reduce[T any](name string, total *Value[T], op func(T, T) T, body func(*Context) (T, error), args ...Arg) Gear {
	first, fold := &meta.Code{Name: name}, &meta.Code{Name: "fold of " + name}
	first.Rare = &meta.Rare{Reduction: &meta.Reduction{
		Total: total.InOut().Meta, Elem: reflect.TypeFor[T](), Fold: fold,
		Span: func(indices int) int { return (indices-1)/maxParts + 1 },
	}}
	if body != nil {
		first.Body = func(call *meta.Call) error {
			parts, m := meta.PartsOf(call.Args())
			results := unsafe.Slice((*T)(call.Write(m)), m.Len())
			return call.EachPart(parts, func(number int) (err error) {
				results[number], err = body((*Context)(call))
				return err
			})
		}
	}
	fold.Body = func(call *meta.Call) error {
		m, sum := call.Args()[0].Meta, total.Write((*Context)(call))
		for _, result := range unsafe.Slice((*T)(call.Read(m)), m.Len()) {
			*sum = op(*sum, result)
		}
		return nil
	}
	return Gear(meta.NewGear(first, args))
}
