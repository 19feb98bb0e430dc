package stub

import (
	"fmt"
	"slices"
	"unsafe"

	"github.com/gogears/gogears/context"
	"github.com/gogears/gogears/gears"
)

// Limits that the compiler's range analysis relies on.
const (
	MaxLength = 1 << 48 // of an array, and of each side of an index kernel's extent
	// MaxSide lets coordinates be computed in 32 bits. It bounds each side of a
	// view, and of the extent of a kernel that has blocks or views.
	MaxSide = 2_000_000_000
)

// Access is what the compiler proved of a kernel's use of a data gear.
type Access = context.Footprint

// Limit is the largest extent in a dimension at which the store at a place is
// not certain to conflict with another index.
type Limit struct {
	Place
	Dimension, Max int
}

// Int passes a length or a stride.
func Int(n int) gears.Arg { return gears.Arg{Word: uint64(n)} }

// Word passes bytes 8i to 8i+7 of a value that holds no pointers.
func Word[T any](value *T, i int) (arg gears.Arg) {
	copy(unsafe.Slice((*byte)(unsafe.Pointer(&arg.Word)), 8), unsafe.Slice((*byte)(unsafe.Pointer(value)), unsafe.Sizeof(*value))[8*i:])
	return arg
}

// Pointer returns the host copy of argument i.
func Pointer(c *Call, i int) unsafe.Pointer {
	arg := c.Args()[i]
	if arg.Mode.Writes() {
		return c.Write(arg.Meta)
	}
	return c.Read(arg.Meta)
}

func sides(extent context.Index) [3]int { return [3]int{extent.X, extent.Y, extent.Z} }

// prepare sets the modes, of which one depends on the extent, and the strides.
func (k *Kernel) prepare(extent *context.Index, args []gears.Arg) error {
	for _, a := range k.Accesses {
		switch {
		case !a.Writes:
			args[a.Arg].Mode = context.In
		case a.Overwrites && extent != nil && spans(a, *extent, args):
			args[a.Arg].Mode = context.Out | context.Proved
		}
	}
	return k.setStrides(args)
}

// setStrides corrects the stubs, which pass the width as the stride of the rows.
func (k *Kernel) setStrides(args []gears.Arg) error {
	for _, a := range k.Accesses {
		m := args[a.Arg].Meta
		switch {
		case !m.IsView():
		case a.Rank > 1:
			if args[a.Arg+1+a.Rank] = m.StrideArg(); args[a.Arg+1+a.Rank].Word > MaxSide {
				return fmt.Errorf("%w: the rows of %s are more than %d elements apart", gears.ErrExtent, a.Name, MaxSide)
			}
		case m.Gapped():
			return fmt.Errorf("%w: %s is a slice, but %v has gaps between its rows; take it as a gears.Grid", gears.ErrExtent, a.Name, m)
		}
	}
	return nil
}

// spans reports whether every element is some index's own.
func spans(a Access, extent context.Index, args []gears.Arg) bool {
	for d, side := range sides(extent) {
		if side == 0 || d < a.Rank && uint64(side) != args[a.Arg+1+d].Word {
			return false
		}
	}
	return true
}

func (k *Kernel) admit(extent context.Index, args []gears.Arg) error {
	if err := k.admitExtent(sides(extent)); err != nil {
		return err
	}
	for i, a := range k.Accesses {
		if err := admitSize(a, args); err != nil {
			return err
		}
		for _, b := range k.Accesses[:i] {
			if args[a.Arg].Meta == args[b.Arg].Meta && a.Clashes(b, extent) {
				return fmt.Errorf("%w: %s and %s are both %v, and the kernel writes it and does not keep to its own index; use a second data gear",
					gears.ErrOverlap, b.Name, a.Name, args[a.Arg].Meta)
			}
		}
	}
	return nil
}

func admitSize(a Access, args []gears.Arg) error {
	if args[a.Arg].Meta.Len() > MaxLength {
		return fmt.Errorf("%w: %s has more than 2^48 elements", gears.ErrExtent, a.Name)
	}
	for _, side := range args[a.Arg+1:][:a.Rank] {
		if a.Rank > 1 && side.Word > MaxSide {
			return fmt.Errorf("%w: a side of %s is more than %d; take it as a slice", gears.ErrExtent, a.Name, MaxSide)
		}
	}
	return nil
}

func (k *Kernel) admitExtent(sides [3]int) error {
	most := MaxLength
	if k.Threads > 0 && k.Fold == nil || slices.ContainsFunc(k.Accesses, func(a Access) bool { return a.Rank > 1 }) {
		most = MaxSide
	}
	if max(sides[0], sides[1], sides[2]) > most {
		return fmt.Errorf("%w: a side of %v is more than %d", gears.ErrExtent, sides, most)
	}
	for _, l := range k.Limits {
		if sides[l.Dimension] > l.Max && min(sides[0], sides[1], sides[2]) > 0 {
			return fmt.Errorf("%w: %s: with an extent of %d in %c, this writes an element that another index uses, and indices are unordered; "+
				"give each index its own element, write to a second array, or use an atomic",
				gears.ErrExtent, k.where(l.Place), sides[l.Dimension], "xyz"[l.Dimension])
		}
	}
	return nil
}
