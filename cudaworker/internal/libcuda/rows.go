package libcuda

import (
	"structs"

	"github.com/gogears/gogears/internal/cuda"
)

const (
	memoryTypeHost   = 1
	memoryTypeDevice = 2
)

// copy2D is CUDA_MEMCPY2D.
type copy2D struct {
	_             structs.HostLayout
	src, dst      copyEnd
	width, height uint64
}

type copyEnd struct {
	_            structs.HostLayout
	_, _         uint64 // x and y
	memoryType   uint32
	host, device uint64
	_            uint64 // an array
	pitch        uint64
}

func endOf(r cuda.Rows) copyEnd {
	if r.Host != nil {
		return copyEnd{memoryType: memoryTypeHost, host: uint64(uintptr(r.Host)), pitch: r.Pitch}
	}
	return copyEnd{memoryType: memoryTypeDevice, device: uint64(r.Address), pitch: r.Pitch}
}

func (d *driver) CopyRows(dst, src cuda.Rows, width, count uint64, s cuda.Stream) error {
	f := newFrame()
	defer f.release()
	f.rows = copy2D{src: endOf(src), dst: endOf(dst), width: width, height: count}
	return cuMemcpy2DAsync.check(f.run(d, cuMemcpy2DAsync, field(&f.rows), uintptr(s)))
}

func (d *driver) ZeroRows(dst cuda.Rows, width, count uint64, s cuda.Stream) error {
	return d.call(cuMemsetD2D8Async, uintptr(dst.Address), uintptr(dst.Pitch), 0, uintptr(width), uintptr(count), uintptr(s))
}
