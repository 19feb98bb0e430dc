package simcuda

import (
	"hash/crc32"
	"slices"
	"unsafe"

	"github.com/gogears/gogears/internal/cuda"
)

// CreatePool makes a pool. All pools draw on the one Config.Memory.
func (d *Device) CreatePool(device int) (p cuda.Pool, err error) {
	err = d.call("CreatePool", 0, func() error {
		if err := onlyDevice(device); err != nil {
			return err
		}
		p = cuda.Pool(d.handle())
		d.pools[p] = true
		return nil
	})
	return p, err
}

// DestroyPool does not free what was allocated from the pool.
func (d *Device) DestroyPool(p cuda.Pool) error {
	return d.call("DestroyPool", frees, func() error { return destroy(d, d.pools, p) })
}

// TrimPool only checks its handle: these pools hold nothing back.
func (d *Device) TrimPool(p cuda.Pool) error {
	return d.call("TrimPool", 0, func() error {
		_, err := find(d, d.pools, p)
		return err
	})
}

// PoolCapacity is the memory that no other pool holds.
func (d *Device) PoolCapacity(p cuda.Pool) (bytes uint64, err error) {
	err = d.call("PoolCapacity", 0, func() error {
		bytes = d.config.Memory - d.memory.deviceBytes
		for _, b := range d.memory.blocks {
			if b.pool == p && !b.freeing {
				bytes += uint64(len(b.data))
			}
		}
		_, err := find(d, d.pools, p)
		return err
	})
	return bytes, err
}

// Alloc counts as a write, so another stream must wait for it before any use.
func (d *Device) Alloc(pool cuda.Pool, bytes uint64, s cuda.Stream) (p cuda.Pointer, err error) {
	err = d.call("Alloc", 0, func() error {
		if _, err := find(d, d.pools, pool); err != nil {
			return err
		}
		if bytes == 0 {
			return d.violate(cuda.InvalidValue, "Alloc of no bytes")
		}
		if bytes > d.config.Memory-d.memory.deviceBytes {
			return cuda.OutOfMemory
		}
		var b *block
		if err := d.enqueue(s, &operation{name: "Alloc", run: func(op *operation) { d.touch(op, b.whole(), true) }}); err != nil {
			return err
		}
		b = d.memory.add(bytes, false)
		b.pool = pool
		d.memory.deviceBytes += bytes
		d.memory.peakBytes = max(d.memory.peakBytes, d.memory.deviceBytes)
		p = cuda.Pointer(b.address)
		return nil
	})
	return p, err
}

func (d *Device) startFree(address uint64, host bool) (*block, error) {
	b := d.memory.holding(address)
	if b == nil || b.address != address || b.host != host || b.freeing {
		return nil, d.violate(cuda.InvalidValue, "%#x is freed twice, or is not an allocation", address)
	}
	b.freeing = true
	return b, nil
}

// Free counts as a write, so it must be ordered after every use.
func (d *Device) Free(p cuda.Pointer, s cuda.Stream) error {
	return d.call("Free", frees, func() error {
		b, err := d.startFree(uint64(p), false)
		if err != nil {
			return err
		}
		d.memory.deviceBytes -= uint64(len(b.data))
		return d.enqueue(s, &operation{name: "Free", run: func(op *operation) {
			d.touch(op, b.whole(), true)
			d.memory.remove(b)
		}})
	})
}

// Zero queues a fill.
func (d *Device) Zero(dst cuda.Pointer, bytes uint64, s cuda.Stream) error {
	return d.call("Zero", 0, func() error {
		if bytes == 0 {
			return nil
		}
		to, err := d.spanAt("Zero", uint64(dst), bytes)
		if err != nil {
			return err
		}
		return d.enqueue(s, &operation{name: "Zero", run: func(op *operation) { clear(d.touch(op, to, true)) }})
	})
}

// AllocHost returns poisoned memory.
func (d *Device) AllocHost(bytes uint64) (p unsafe.Pointer, err error) {
	err = d.call("AllocHost", 0, func() error {
		if bytes == 0 {
			return d.violate(cuda.InvalidValue, "AllocHost of no bytes")
		}
		d.memory.hostBytes += bytes
		p = unsafe.Pointer(&d.memory.add(bytes, true).data[0])
		return nil
	})
	return p, err
}

// FreeHost must come after the host has seen every use end.
func (d *Device) FreeHost(p unsafe.Pointer) error { return d.freeHost("FreeHost", p, false) }

func (d *Device) freeHost(method string, p unsafe.Pointer, borrowed bool) error {
	return d.call(method, frees, func() error {
		b, err := d.startFree(uint64(uintptr(p)), true)
		if err != nil {
			return err
		}
		if b.borrowed != borrowed {
			return d.violate(cuda.InvalidValue, "%s is given the other kind of page-locked memory", method)
		}
		d.touch(&operation{name: method, clock: d.hostClock, number: 1}, b.whole(), true)
		d.memory.hostBytes -= uint64(len(b.data))
		d.memory.remove(b)
		return nil
	})
}

// LockHost refuses memory that overlaps what is page-locked already.
func (d *Device) LockHost(p unsafe.Pointer, bytes uint64) error {
	return d.call("LockHost", 0, func() error {
		b := &block{address: uint64(uintptr(p)), data: unsafe.Slice((*byte)(p), bytes), host: true, borrowed: true}
		at, _ := d.memory.search(b.address)
		if d.memory.holding(b.address) != nil || at < len(d.memory.blocks) && d.memory.blocks[at].address < b.address+bytes {
			return d.violate(cuda.InvalidValue, "%#x is page-locked twice", b.address)
		}
		d.memory.blocks = slices.Insert(d.memory.blocks, at, b)
		d.memory.hostBytes += bytes
		return nil
	})
}

// UnlockHost must come after the host has seen every use end.
func (d *Device) UnlockHost(p unsafe.Pointer) error { return d.freeHost("UnlockHost", p, true) }

// copyCall checks both ends of a copy, and queues what prepare returns.
func (d *Device) copyCall(method string, device cuda.Pointer, host unsafe.Pointer, bytes uint64, s cuda.Stream,
	prepare func(device, host span) func(*operation),
) error {
	return d.call(method, 0, func() error {
		if bytes == 0 {
			return nil
		}
		if b := d.memory.holding(uint64(uintptr(host))); b == nil || !b.host {
			return d.violate(cuda.InvalidValue, "%s uses host memory that is not page-locked", method)
		}
		onHost, err := d.spanAt(method, uint64(uintptr(host)), bytes)
		if err != nil {
			return err
		}
		onDevice, err := d.spanAt(method, uint64(device), bytes)
		if err != nil {
			return err
		}
		return d.enqueue(s, &operation{name: method, run: prepare(onDevice, onHost)})
	})
}

// Upload reads src only when its stream gets there. The host must leave it alone till then.
func (d *Device) Upload(dst cuda.Pointer, src unsafe.Pointer, bytes uint64, s cuda.Stream) error {
	return d.copyCall("Upload", dst, src, bytes, s, func(device, host span) func(*operation) {
		settled, sum := host.writers == 0, crc32.ChecksumIEEE(host.bytes())
		return func(op *operation) {
			from := d.touch(op, host, false)
			if settled && sum != crc32.ChecksumIEEE(from) {
				_ = d.violate(cuda.InvalidValue, "the source of an Upload changed while it was queued")
			}
			copy(d.touch(op, device, true), from)
		}
	})
}

// Download writes dst only when its stream gets there.
func (d *Device) Download(dst unsafe.Pointer, src cuda.Pointer, bytes uint64, s cuda.Stream) error {
	return d.copyCall("Download", src, dst, bytes, s, func(device, host span) func(*operation) {
		host.writers++
		return func(op *operation) {
			host.writers--
			copy(d.touch(op, host, true), d.touch(op, device, false))
		}
	})
}
