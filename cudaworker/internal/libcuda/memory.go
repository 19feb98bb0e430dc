package libcuda

import (
	"errors"
	"math"
	"structs"
	"unsafe"

	"github.com/gogears/gogears/internal/cuda"
)

const (
	allocationPinned     = 1
	locationDevice       = 1
	poolReleaseThreshold = 4
	poolReservedNow      = 5
	hostPortable         = 1
	hostDeviceMap        = 2
)

// poolProperties is CUmemPoolProps.
type poolProperties struct {
	_                        structs.HostLayout
	allocationType           int32
	_                        int32 // kinds of handle to export
	locationType, locationID int32
	_                        [72]byte // options and reserved bytes, all zero
}

func (d *driver) CreatePool(ordinal int) (cuda.Pool, error) {
	f := newFrame()
	defer f.release()
	properties := &poolProperties{allocationType: allocationPinned, locationType: locationDevice, locationID: int32(ordinal)}
	pool, err := fetch[cuda.Pool](d, cuMemPoolCreate, pin(f, properties))
	if err != nil {
		return 0, err
	}
	// By default a pool gives its memory back at every synchronisation.
	f.out = math.MaxUint64
	if err := d.call(cuMemPoolSetAttribute, uintptr(pool), poolReleaseThreshold, field(&f.out)); err != nil {
		return 0, errors.Join(err, d.DestroyPool(pool))
	}
	return pool, nil
}

func (d *driver) DestroyPool(p cuda.Pool) error { return d.call(cuMemPoolDestroy, uintptr(p)) }

func (d *driver) TrimPool(p cuda.Pool) error { return d.call(cuMemPoolTrimTo, uintptr(p), 0) }

// PoolCapacity asks in the order that counts twice, and never misses, what the pool
// takes meanwhile.
func (d *driver) PoolCapacity(p cuda.Pool) (uint64, error) {
	f := newFrame()
	defer f.release()
	free, err := fetch[uint64](d, cuMemGetInfo, field(&f.out)) // that takes the total
	if err != nil {
		return 0, err
	}
	err = d.call(cuMemPoolGetAttribute, uintptr(p), poolReservedNow, field(&f.out))
	return free + f.out, err
}

func (d *driver) Alloc(p cuda.Pool, bytes uint64, s cuda.Stream) (cuda.Pointer, error) {
	return fetch[cuda.Pointer](d, cuMemAllocFromPoolAsync, uintptr(bytes), uintptr(p), uintptr(s))
}

func (d *driver) Free(p cuda.Pointer, s cuda.Stream) error {
	return d.call(cuMemFreeAsync, uintptr(p), uintptr(s))
}

func (d *driver) Zero(dst cuda.Pointer, bytes uint64, s cuda.Stream) error {
	return d.call(cuMemsetD8Async, uintptr(dst), 0, uintptr(bytes), uintptr(s))
}

func (d *driver) AllocHost(bytes uint64) (unsafe.Pointer, error) {
	return fetch[unsafe.Pointer](d, cuMemHostAlloc, uintptr(bytes), hostPortable|hostDeviceMap)
}

func (d *driver) FreeHost(p unsafe.Pointer) error { return d.call(cuMemFreeHost, uintptr(p)) }

// LockHost leaves it to the caller to pin memory that is Go's.
func (d *driver) LockHost(p unsafe.Pointer, bytes uint64) error {
	return d.call(cuMemHostRegister, uintptr(p), uintptr(bytes), hostPortable)
}

func (d *driver) UnlockHost(p unsafe.Pointer) error { return d.call(cuMemHostUnregister, uintptr(p)) }

// Upload and Download pin nothing: their host memory is the driver's, or locked.
func (d *driver) Upload(dst cuda.Pointer, src unsafe.Pointer, bytes uint64, s cuda.Stream) error {
	return d.call(cuMemcpyHtoDAsync, uintptr(dst), uintptr(src), uintptr(bytes), uintptr(s))
}

func (d *driver) Download(dst unsafe.Pointer, src cuda.Pointer, bytes uint64, s cuda.Stream) error {
	return d.call(cuMemcpyDtoHAsync, uintptr(dst), uintptr(src), uintptr(bytes), uintptr(s))
}
