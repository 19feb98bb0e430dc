package stub

import (
	"math/bits"
	"reflect"

	"github.com/gogears/gogears/context"
	"github.com/gogears/gogears/gears"
)

// Reduce returns a kernel that has a Fold, with its arguments and its total.
func Reduce[T any](k *Kernel, total *gears.Value[T], args []gears.Arg) gears.Gear {
	k.once.Do(k.load)
	k.Fold.once.Do(k.Fold.load)
	code := k.code
	code.Rare = &context.Rare{Reduction: &context.Reduction{Total: total.InOut().Meta, Elem: reflect.TypeFor[T](), Span: span, Fold: &k.Fold.code}}
	return gears.Gear(context.NewGear(&code, args))
}

// span is a power of two near the square root of the indices, which keeps both the
// parts and the fold short. Changing it changes the bits of users' results.
func span(indices int) int {
	const mostParts = 16 // as a power of two
	n := bits.Len(uint(indices))
	return max(Lanes, 1<<max((n+1)/2, n-mostParts))
}

// prepareParts and admitParts judge the user's extent, not that of the parts.
func (k *Kernel) prepareParts(_ *context.Index, args []gears.Arg) error {
	parts, _ := context.PartsOf(args)
	return k.prepare(&parts.Extent, args)
}

func (k *Kernel) admitParts(_ context.Index, args []gears.Arg) error {
	parts, _ := context.PartsOf(args)
	return k.admit(parts.Extent, args)
}
