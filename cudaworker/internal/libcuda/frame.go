package libcuda

import (
	"bytes"
	"fmt"
	"runtime"
	"sync"
	"unsafe"

	"github.com/gogears/gogears/internal/cuda"
)

// A frame is the memory of one call. The driver is shown Go memory only while
// it is pinned, so that it can neither move with a growing stack nor be
// collected. Pinning costs as much as the call itself, so a frame is pinned once,
// for good, and the frequent calls copy what they pass into it.
type frame struct {
	args    [11]uintptr
	out     uint64     // a result, or a size passed by address
	options [5]uintptr // a launch's "extra" list
	node    kernelNode
	rows    copy2D
	params  [4096]byte

	self   runtime.Pinner
	pinner runtime.Pinner // for other memory, until release
}

// frames are never dropped. There are as many as there have been calls at once.
var frames struct {
	sync.Mutex
	free []*frame
}

func newFrame() *frame {
	frames.Lock()
	defer frames.Unlock()
	last := len(frames.free) - 1
	if last < 0 {
		f := new(frame)
		f.self.Pin(f)
		return f
	}
	f := frames.free[last]
	frames.free = frames.free[:last]
	return f
}

func (f *frame) release() {
	f.pinner.Unpin()
	frames.Lock()
	frames.free = append(frames.free, f)
	frames.Unlock()
}

// field returns the address of a frame's own field.
func field[T any](p *T) uintptr { return uintptr(unsafe.Pointer(p)) }

// pin returns an address that holds until the frame is released.
func pin[T any](f *frame, p *T) uintptr {
	f.pinner.Pin(p)
	return uintptr(unsafe.Pointer(p))
}

// run makes the call. A CUresult is 32 bits; the rest of the register is noise.
func (f *frame) run(d *driver, s symbol, args ...uintptr) cuda.Result {
	return cuda.Result(invoke(d.addresses[s], append(f.args[:0], args...)))
}

func (s symbol) check(r cuda.Result) error {
	if r == 0 {
		return nil
	}
	return fmt.Errorf("%s: %w", names[s], r)
}

func (d *driver) result(s symbol, args ...uintptr) cuda.Result {
	f := newFrame()
	defer f.release()
	return f.run(d, s, args...)
}

func (d *driver) call(s symbol, args ...uintptr) error { return s.check(d.result(s, args...)) }

// fetch calls a function whose first parameter points to its result, of up to 8 bytes.
func fetch[T any](d *driver, s symbol, args ...uintptr) (T, error) {
	f := newFrame()
	defer f.release()
	f.out = 0
	var all [len(f.args)]uintptr
	if r := f.run(d, s, append(append(all[:0], field(&f.out)), args...)...); r != 0 {
		var none T
		return none, s.check(r)
	}
	return *(*T)(unsafe.Pointer(&f.out)), nil
}

func cString(f *frame, s string) uintptr {
	text := make([]byte, len(s)+1)
	copy(text, s)
	return pin(f, &text[0])
}

func goString(text []byte) string {
	text, _, _ = bytes.Cut(text, []byte{0})
	return string(bytes.TrimSpace(text))
}
