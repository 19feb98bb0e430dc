package gears

import (
	"sync/atomic"
	"unsafe"
)

// AtomicInteger lists the integers that kernels can update atomically.
type AtomicInteger interface {
	~int32 | ~uint32 | ~int64 | ~uint64 | ~int | ~uint
}

// AtomicNumber lists the numbers that kernels can update atomically.
type AtomicNumber interface {
	AtomicInteger | ~float32 | ~float64
}

// AtomicAdd adds v to *p and returns the old value. Like every atomic of a
// kernel, it orders no other memory access.
func AtomicAdd[T AtomicNumber](p *T, v T) T { return update(p, func(old T) T { return old + v }) }

// AtomicSwap stores v in *p and returns the old value.
func AtomicSwap[T AtomicNumber](p *T, v T) T { return update(p, func(T) T { return v }) }

// AtomicMin lowers *p to at most v and returns the old value.
func AtomicMin[T AtomicInteger](p *T, v T) T { return update(p, func(old T) T { return min(old, v) }) }

// AtomicMax raises *p to at least v and returns the old value.
func AtomicMax[T AtomicInteger](p *T, v T) T { return update(p, func(old T) T { return max(old, v) }) }

// AtomicAnd clears the bits of *p that v lacks and returns the old value.
func AtomicAnd[T AtomicInteger](p *T, v T) T { return update(p, func(old T) T { return old & v }) }

// AtomicOr sets the bits of v in *p and returns the old value.
func AtomicOr[T AtomicInteger](p *T, v T) T { return update(p, func(old T) T { return old | v }) }

// AtomicXor flips the bits of v in *p and returns the old value.
func AtomicXor[T AtomicInteger](p *T, v T) T { return update(p, func(old T) T { return old ^ v }) }

// AtomicCompareAndSwap stores v in *p if *p equals expected. It returns the old
// value either way.
func AtomicCompareAndSwap[T AtomicInteger](p *T, expected, v T) T {
	return update(p, func(old T) T {
		if old == expected {
			return v
		}
		return old
	})
}

func update[T AtomicNumber](p *T, next func(T) T) T {
	if unsafe.Sizeof(*p) == 4 {
		return updateWord(p, next, atomic.LoadUint32, atomic.CompareAndSwapUint32)
	}
	return updateWord(p, next, atomic.LoadUint64, atomic.CompareAndSwapUint64)
}

// updateWord compares bits rather than values, so that a NaN cannot make it spin.
func updateWord[T AtomicNumber, W uint32 | uint64](p *T, next func(T) T, load func(*W) W, swap func(*W, W, W) bool) T {
	word := (*W)(unsafe.Pointer(p))
	for {
		bits := load(word)
		old := *(*T)(unsafe.Pointer(&bits))
		updated := next(old)
		if swap(word, bits, *(*W)(unsafe.Pointer(&updated))) {
			return old
		}
	}
}
