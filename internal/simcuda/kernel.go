package simcuda

import (
	"fmt"
	"iter"
	"unsafe"

	"github.com/gogears/gogears/internal/cuda"
	"github.com/gogears/gogears/ptx"
)

// A Kernel does the work of all the threads of one launch. It may block, which
// holds up its own stream only. A panic is a violation, and kills the context.
type Kernel func(*Launch)

// A Launch is what a running [Kernel] sees. Sides are x, y and z.
type Launch struct {
	// Grid is the whole grid, in blocks. This launch runs Blocks of them from
	// First on: all of them, unless the entry came from [ptx.Module.Sliced].
	Grid, First, Blocks [3]int
	Block               [3]int // in threads
	Shared              int    // bytes of dynamic shared memory

	device *Device
	op     *operation
	entry  *ptx.Entry
	params []byte
}

// faulted is the panic that ends a kernel which has killed the context.
type faulted struct{}

// Fault ends the kernel and kills the context, as a stray access would. It is no violation.
func (k *Launch) Fault() { panic(faulted{}) }

func (k *Launch) run(kernel Kernel) {
	d := k.device
	d.mu.Unlock()
	defer func() {
		d.mu.Lock()
		if cause := recover(); cause != nil {
			if _, meant := cause.(faulted); !meant {
				_ = d.violate(cuda.IllegalAddress, "%s panicked: %v", k.op.name, cause)
			}
			d.kill(cuda.IllegalAddress)
		}
	}()
	if k.entry.Sliced {
		first := len(k.entry.Params) - ptx.SliceParams
		for axis := range k.Grid {
			k.First[axis] = int(Param[uint32](k, first+axis))
			k.Grid[axis] = int(Param[uint32](k, first+len(k.First)+axis))
		}
	}
	kernel(k)
}

// Threads yields the place in the whole grid of each thread of this launch.
func (k *Launch) Threads() iter.Seq[[3]int] {
	var lo, hi [3]int
	for axis, side := range k.Block {
		lo[axis], hi[axis] = k.First[axis]*side, (k.First[axis]+k.Blocks[axis])*side
	}
	return func(yield func([3]int) bool) {
		for z := lo[2]; z < hi[2]; z++ {
			for y := lo[1]; y < hi[1]; y++ {
				for x := lo[0]; x < hi[0]; x++ {
					if !yield([3]int{x, y, z}) {
						return
					}
				}
			}
		}
	}
}

// Param returns parameter i, whose size must be that of T.
func Param[T any](k *Launch, i int) (value T) {
	p := k.entry.Params[i]
	if int(unsafe.Sizeof(value)) != p.Size {
		panic(fmt.Sprintf("parameter %d has %d bytes, so it is no %T", i, p.Size, value))
	}
	copy(unsafe.Slice((*byte)(unsafe.Pointer(&value)), p.Size), k.params[p.Offset:])
	return value
}

// Read returns the n elements that parameter i points to, which the kernel must not change.
func Read[T any](k *Launch, i, n int) []T { return view[T](k, i, 0, n, false) }

// Write returns the n elements that parameter i points to, to read and change.
func Write[T any](k *Launch, i, n int) []T { return view[T](k, i, 0, n, true) }

// WriteFrom is Write for the elements from first on.
func WriteFrom[T any](k *Launch, i, first, n int) []T { return view[T](k, i, first, n, true) }

func view[T any](k *Launch, i, first, n int, write bool) []T {
	if n == 0 {
		return nil
	}
	var element T
	address := Param[uint64](k, i) + uint64(first)*uint64(unsafe.Sizeof(element))
	d := k.device
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.fault != 0 {
		k.Fault()
	}
	s, err := d.spanAt(k.op.name, address, uint64(n)*uint64(unsafe.Sizeof(element)))
	if err != nil {
		k.Fault()
	}
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(d.touch(k.op, s, write)))), n)
}
