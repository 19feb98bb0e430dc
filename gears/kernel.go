package gears

import (
	"fmt"

	meta "github.com/gogears/gogears/context"
	"github.com/gogears/gogears/ptx"
	"github.com/gogears/gogears/worker"
)

// A Module is GPU code written in another language and compiled to PTX. Make it
// once, in a package-level variable: each runtime compiles a Module the first
// time that it is used, and keeps it.
type Module struct {
	module *ptx.Module
	err    error
}

// PTX makes a module of source. The name, usually the file's, stands in errors.
// A mistake in the source fails the gears that use it.
func PTX(name, source string) *Module {
	module, err := ptx.Parse(name, source)
	return &Module{module, err}
}

// A Kernel is an entry of a [Module], and the way to launch it. Its methods
// return a changed copy.
//
// A gear's iterator is rounded up to whole blocks, so the kernel must test its
// index against a size that it is passed.
type Kernel worker.Kernel

// Kernel returns the named entry.
func (m *Module) Kernel(entry string) *Kernel {
	k, err := &Kernel{Name: entry, Module: m.module}, m.err
	if err == nil {
		k.Entry, err = m.module.Entry(entry)
	}
	if err != nil {
		k.Err = fmt.Errorf("%w: %w", ErrCompile, err)
	}
	return k
}

// With makes a gear that has only this GPU body. The arguments are the entry's
// parameters, in order; a data gear arrives as a pointer to its first element.
func (k *Kernel) With(args ...Arg) Gear {
	return Gear(meta.NewGear(&meta.Code{Name: k.Name, Kernel: (*worker.Kernel)(k)}, args))
}

func (k *Kernel) require(ok bool, format string, value int) *Kernel {
	changed := *k
	if !ok && changed.Err == nil {
		changed.Err = fmt.Errorf("%w: "+format, ErrArguments, value)
	}
	return &changed
}

// Block fixes the shape of a block, in one to three dimensions. By default the
// worker picks one that suits the iterator.
func (k *Kernel) Block(threads ...int) *Kernel {
	k = k.require(len(threads) >= 1 && len(threads) <= 3, "a block has 1 to 3 dimensions, not %d", len(threads))
	k.Threads = [3]int{1, 1, 1}
	copy(k.Threads[:], threads)
	for i, most := range [...]int{1024, 1024, 64} {
		k = k.require(k.Threads[i] >= 1 && k.Threads[i] <= most, "a block cannot have a side of %d there; the limits are 1024, 1024 and 64", k.Threads[i])
	}
	total := k.Threads[0] * k.Threads[1] * k.Threads[2]
	return k.require(total <= 1024, "a block has at most 1024 threads, not %d", total)
}

// Shared gives each block this many bytes of dynamic shared memory.
func (k *Kernel) Shared(bytes int) *Kernel {
	k = k.require(bytes >= 0, "%d bytes of shared memory", bytes)
	k.SharedBytes = bytes
	return k
}

// PerThread says that each thread covers n indices of x, so that the kernel is
// launched with that many times fewer.
func (k *Kernel) PerThread(n int) *Kernel {
	k = k.require(n >= 1 && n <= 1<<30, "a thread cannot cover %d indices", n)
	k.Coarsening = n
	return k
}

// PerBlock says that each index of the iterator is a whole block.
func (k *Kernel) PerBlock() *Kernel {
	changed := *k
	changed.IndexIsBlock = true
	return &changed
}
