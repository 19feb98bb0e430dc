// Package release has atomic variables that can be set without a fence.
//
// A Store of package sync/atomic also keeps later loads from passing it, which on
// amd64 costs as much as a tiny gear's whole body. Publish promises less: whoever
// loads the value sees all that was written before it. So it suits a variable with
// one writer at a time, but not two goroutines that each set a flag and then look at
// the other's.
package release

import (
	"sync/atomic"
	"unsafe"
)

// Bool is an [atomic.Bool] with Publish.
type Bool struct{ atomic.Bool }

// Int32 is an [atomic.Int32] with Publish.
type Int32 struct{ atomic.Int32 }

// Int64 is an [atomic.Int64] with Publish.
type Int64 struct{ atomic.Int64 }

// Uint64 is an [atomic.Uint64] with Publish.
type Uint64 struct{ atomic.Uint64 }

// Pointer is an [atomic.Pointer] with Publish.
type Pointer[T any] struct{ atomic.Pointer[T] }

// Publish sets the value.
func (x *Bool) Publish(v bool) {
	switch {
	case !storesInOrder:
		x.Store(v)
	case v:
		*(*uint32)(unsafe.Pointer(x)) = 1
	default:
		*(*uint32)(unsafe.Pointer(x)) = 0
	}
}

// Publish sets the value.
func (x *Int32) Publish(v int32) {
	if storesInOrder {
		*(*int32)(unsafe.Pointer(x)) = v
	} else {
		x.Store(v)
	}
}

// Publish sets the value.
func (x *Int64) Publish(v int64) {
	if storesInOrder {
		*(*int64)(unsafe.Pointer(x)) = v
	} else {
		x.Store(v)
	}
}

// Publish sets the value.
func (x *Uint64) Publish(v uint64) {
	if storesInOrder {
		*(*uint64)(unsafe.Pointer(x)) = v
	} else {
		x.Store(v)
	}
}

// Publish sets the value.
func (x *Pointer[T]) Publish(v *T) {
	if storesInOrder {
		*(**T)(unsafe.Pointer(x)) = v
	} else {
		x.Store(v)
	}
}
