package simcuda

import (
	"cmp"
	"slices"
	"unsafe"

	"github.com/gogears/gogears/internal/cuda"
)

// Poison fills memory that is fresh or freed.
const Poison = 0xa5

const (
	alignment = 512
	// deviceBase is above every host address, so one address space holds both.
	deviceBase = 1 << 60
)

// A block is one allocation, on the device or page-locked.
type block struct {
	address  uint64
	data     []byte
	pool     cuda.Pool
	host     bool
	borrowed bool // the memory is the caller's, locked in place
	freeing  bool // Free has been called, though its stream may not have got there
	freed    bool
	writers  int // downloads into it that are queued
	uses     []use
}

// A use is an operation's access to bytes lo to hi of a block.
type use struct {
	op     *operation
	lo, hi uint64
	write  bool
}

// An addressSpace never reuses a device address, so a stale pointer is always caught.
type addressSpace struct {
	blocks                 []*block // by address
	used                   uint64   // device addresses
	deviceBytes, hostBytes uint64
	peakBytes              uint64 // the most that deviceBytes has been
}

func (a *addressSpace) add(bytes uint64, host bool) *block {
	data := make([]byte, bytes+alignment)
	skip := uint64(-uintptr(unsafe.Pointer(&data[0])) % alignment)
	b := &block{data: data[skip:][:bytes:bytes], host: host}
	b.poison()
	if host {
		b.address = uint64(uintptr(unsafe.Pointer(&b.data[0])))
	} else {
		b.address = deviceBase + a.used
		a.used += (bytes/alignment + 2) * alignment
	}
	i, _ := a.search(b.address)
	a.blocks = slices.Insert(a.blocks, i, b)
	return b
}

func (a *addressSpace) search(address uint64) (int, bool) {
	return slices.BinarySearchFunc(a.blocks, address, func(b *block, address uint64) int { return cmp.Compare(b.address, address) })
}

// holding returns the block that an address is in, or nil.
func (a *addressSpace) holding(address uint64) *block {
	i, exact := a.search(address)
	if !exact {
		i--
	}
	if i < 0 || address-a.blocks[i].address >= uint64(len(a.blocks[i].data)) {
		return nil
	}
	return a.blocks[i]
}

func (a *addressSpace) remove(b *block) {
	if i, found := a.search(b.address); found {
		a.blocks = slices.Delete(a.blocks, i, i+1)
	}
	if b.freed = true; !b.borrowed {
		b.poison()
	}
}

func (b *block) poison() {
	b.data[0] = Poison
	for filled := 1; filled < len(b.data); filled *= 2 {
		copy(b.data[filled:], b.data[:filled])
	}
}

// A span is bytes lo to hi of a block.
type span struct {
	*block
	lo, hi uint64
}

func (b *block) whole() span { return span{b, 0, uint64(len(b.data))} }

func (s span) bytes() []byte { return s.data[s.lo:s.hi:s.hi] }

func (d *Device) spanAt(what string, address, bytes uint64) (span, error) {
	b := d.memory.holding(address)
	if b == nil {
		return span{}, d.violate(cuda.InvalidValue, "%s uses %#x, which is freed or was never allocated", what, address)
	}
	lo := address - b.address
	if bytes > uint64(len(b.data))-lo {
		return span{}, d.violate(cuda.InvalidValue, "%s is out of range: %d bytes from offset %d of %d", what, bytes, lo, len(b.data))
	}
	return span{b, lo, lo + bytes}, nil
}

// touch checks an access against the earlier ones, and returns its bytes.
func (d *Device) touch(op *operation, s span, write bool) []byte {
	if s.freed {
		_ = d.violate(cuda.IllegalAddress, "%s uses %#x, which is freed", op.name, s.address)
	}
	s.uses = slices.DeleteFunc(s.uses, func(u use) bool {
		ordered := op.clock[u.op.stream] >= u.op.number
		if !ordered && u.lo < s.hi && s.lo < u.hi && (write || u.write) {
			_ = d.violate(cuda.IllegalAddress, "%s and %s are unordered, and one writes what the other uses at %#x", u.op.name, op.name, s.address)
		}
		// Whatever conflicts with a use that this one covers conflicts with this one too.
		return ordered && s.lo <= u.lo && u.hi <= s.hi && (write || !u.write)
	})
	s.uses = append(s.uses, use{op, s.lo, s.hi, write})
	return s.bytes()
}
