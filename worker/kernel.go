package worker

import (
	"fmt"
	"math"
	"slices"

	"github.com/gogears/gogears/context"
	"github.com/gogears/gogears/ptx"
)

// A Kernel is the code of a gear for a device: an entry of a PTX module and the way
// to launch it, or Code. It is immutable.
type Kernel struct {
	Name   string // of gears that have no other
	Module *ptx.Module
	Entry  *ptx.Entry
	Err    error // why the kernel cannot be used

	Threads      [3]int // the shape of a block; zeros leave the choice to the worker
	SharedBytes  int    // dynamic shared memory
	Coarsening   int    // indices of x that a thread covers; 0 means 1
	IndexIsBlock bool   // an index is a block, not a thread

	Generated *Generated // nil for foreign PTX

	// Code stands in place of an entry, and has a type that its worker knows.
	Code any
}

// Unaligned implements [context.Kernel]. Foreign code has to see to that itself.
func (k *Kernel) Unaligned() context.Kernel {
	if k.Generated == nil || k.Generated.Unaligned == nil {
		return k
	}
	return k.Generated.Unaligned()
}

// Generated is what the compiler adds to a kernel.
//
// The entry's parameters are the gear's arguments and then HiddenParams more,
// all of 64 bits: the first index (x, y, z) and the end of the sub-range to
// cover; the address of a zeroed 32-bit failure word, which the first thread to
// fail makes non-zero; the address of a zeroed FaultRecord for that thread to
// fill; and the failure words of up to Producers kernels in flight whose
// outputs it reads, or zeros.
type Generated struct {
	// Fault turns a record into an error. It is nil if the kernel cannot fail.
	Fault func(FaultRecord) error
	// Prepare and Admit are as in [context.Kernel], and may be nil.
	Prepare func(extent *context.Index, args []context.Arg) error
	Admit   func(extent context.Index, args []context.Arg) error
	// Footprints are nil for a block kernel.
	Footprints []context.Footprint
	// Fragment is nil if the kernel cannot be fused. Its Data match the Footprints.
	Fragment *ptx.Fragment
	// Unaligned returns the same kernel without wide accesses, always as one value.
	Unaligned func() *Kernel

	// Data names the arguments that are data gears, of any kernel.
	Data []context.Footprint
	// Where turns what a [ptx.SourceNote] says into a file and a line.
	Where func(file, decl string, line int) string
}

// Fuses reports whether a gear meets what its fragment assumes. Each index has its
// own element wherever the kernel uses that, and one that is held and stored is no
// other index's. The gear can then fail only if the fragment can.
func (g *Generated) Fuses(extent context.Index, args []context.Arg) bool {
	if g.Fragment == nil {
		return false
	}
	sides := [...]int{extent.X, extent.Y, extent.Z}
	for i := range g.Footprints {
		f := &g.Footprints[i]
		for d := 0; f.OwnIndex && d < f.Rank; d++ {
			if uint64(sides[d]) > args[f.Arg+1+d].Word {
				return false
			}
		}
		if f.Writes && g.Fragment.Data[i].Held() && !f.Private(extent) {
			return false
		}
	}
	return true
}

// A FaultRecord says where a generated kernel failed, with two values that
// depend on the site. Site 0 is success.
type FaultRecord struct{ Site, A, B uint64 }

// The sizes in the calling convention of generated kernels.
const (
	Producers    = 4
	HiddenParams = 8 + Producers
	// MaxGeneratedBlock is the largest block that a generated kernel is given
	// unless it asks for one.
	MaxGeneratedBlock = ptx.ChainThreads
)

// CanFail reports whether the kernel may end with an error that leaves the
// device alive.
func (k *Kernel) CanFail() bool { return k.Generated != nil && k.Generated.Fault != nil }

// NeedsIterator implements [context.Kernel].
func (k *Kernel) NeedsIterator() bool { return k != nil && k.Generated != nil }

// Footprints implements [context.Kernel].
func (k *Kernel) Footprints() []context.Footprint {
	if k == nil || k.Generated == nil {
		return nil
	}
	return k.Generated.Footprints
}

// Admit implements [context.Kernel].
func (k *Kernel) Admit(extent context.Index, args []context.Arg) error {
	if k.Generated == nil || k.Generated.Admit == nil {
		return nil
	}
	return k.Generated.Admit(extent, args)
}

// Prepare implements [context.Kernel]. It checks the arguments of foreign PTX
// against the entry's signature.
func (k *Kernel) Prepare(extent *context.Index, args []context.Arg) error {
	switch {
	case k == nil || k.Entry == nil && k.Err == nil && k.Code == nil:
		return fmt.Errorf("%w: its kernel is nil or came from no module", context.ErrInvalid)
	case k.Err != nil:
		return k.Err
	case k.Generated != nil && k.Generated.Prepare != nil:
		return k.Generated.Prepare(extent, args)
	case k.Generated != nil:
		return nil
	case k.Code != nil:
		if _, ok := k.Code.(takesAddresses); ok {
			return checkStrides(args)
		}
		return nil
	case len(args) != len(k.Entry.Params):
		return fmt.Errorf("%w: there are %d, but %v takes %d parameters", context.ErrArguments, len(args), k, len(k.Entry.Params))
	}
	for i, arg := range args {
		if param := &k.Entry.Params[i]; !fits(arg, param) {
			return fmt.Errorf("%w: argument %d is %s, but parameter %s of %v is %s (%d bytes)",
				context.ErrArguments, i+1, describe(arg), param.Name, k, param.Type, param.Size)
		}
	}
	return checkStrides(args)
}

// checkStrides refuses a tile that code, given only its address, would take for dense.
func checkStrides(args []context.Arg) error {
	for i, arg := range args {
		isStride := func(other context.Arg) bool { return other.Meta == arg.Meta && !other.IsData() }
		if arg.IsData() && arg.Meta.Gapped() && !slices.ContainsFunc(args, isStride) {
			return fmt.Errorf("%w: argument %d is %v, which has gaps between its rows; pass its Stride() too", context.ErrArguments, i+1, arg.Meta)
		}
	}
	return nil
}

func (k *Kernel) String() string { return fmt.Sprintf("entry %s in %s", k.Entry.Name, k.Module.Name()) }

// fits is as strict as PTX allows: compilers write signed integers and, often,
// pointers as unsigned ones, and small structs as bytes.
func fits(arg context.Arg, param *ptx.Param) bool {
	switch {
	case arg.Scalar&context.Stride != 0:
		return param.Kind != ptx.Float && !param.Pointer && (param.Size == 8 || param.Size == 4 && arg.Word <= math.MaxInt32)
	case arg.Meta != nil:
		return param.Size == 8 && param.Kind != ptx.Float
	case arg.Scalar.Size() != param.Size || param.Pointer:
		return false
	case param.Kind == ptx.Bits || param.Kind == ptx.Bytes:
		return true
	}
	return (arg.Scalar&context.Float != 0) == (param.Kind == ptx.Float)
}

func describe(arg context.Arg) string {
	switch {
	case arg.Scalar&context.Stride != 0:
		return fmt.Sprintf("a stride of %d", arg.Word)
	case arg.Meta != nil:
		return arg.Meta.String()
	case arg.Scalar&context.Float != 0:
		return fmt.Sprintf("a float of %d bytes", arg.Scalar.Size())
	case arg.Scalar != 0:
		return fmt.Sprintf("an integer of %d bytes", arg.Scalar.Size())
	}
	return "the zero Arg"
}
