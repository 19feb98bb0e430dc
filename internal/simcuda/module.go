package simcuda

import (
	"fmt"
	"maps"
	"slices"

	"github.com/gogears/gogears/internal/cuda"
	"github.com/gogears/gogears/internal/ptxvm"
	"github.com/gogears/gogears/ptx"
)

const (
	maxThreads    = 1024
	defaultShared = 48 << 10
	maxShared     = 227 << 10
)

var (
	maxGrid  = [3]uint32{1<<31 - 1, 65535, 65535}
	maxBlock = [3]uint32{1024, 1024, 64}
)

type module struct {
	*ptx.Module
	handles map[string]cuda.Function
}

type function struct {
	entry      *ptx.Entry
	module     cuda.Module
	maxThreads int
	maxShared  int
	program    *ptxvm.Program // once it has been interpreted
}

// LoadModule reads the signatures. A body is not looked at until it is launched.
func (d *Device) LoadModule(source string) (handle cuda.Module, err error) {
	err = d.call("LoadModule", 0, func() error {
		m, err := ptx.Parse("ptxas application ptx input", source)
		if err != nil {
			return fmt.Errorf("%w:\n%w", cuda.InvalidPTX, err)
		}
		if m.Source() != source {
			return d.violate(cuda.InvalidPTX, "the PTX is not plain ASCII")
		}
		handle = cuda.Module(d.handle())
		if len(d.sources) < keptSources {
			d.sources = append(d.sources, source)
		}
		d.modules[handle] = &module{m, map[string]cuda.Function{}}
		return nil
	})
	return handle, err
}

// keptSources bounds the memory of a device that is used for long.
const keptSources = 64

// Sources lists the first modules that have been loaded, in order.
func (d *Device) Sources() []string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Clone(d.sources)
}

// UnloadModule ends the module's functions too.
func (d *Device) UnloadModule(m cuda.Module) error {
	return d.call("UnloadModule", frees, func() error {
		maps.DeleteFunc(d.functions, func(_ cuda.Function, f *function) bool { return f.module == m })
		return destroy(d, d.modules, m)
	})
}

// Function gives the same handle each time.
func (d *Device) Function(handle cuda.Module, name string) (f cuda.Function, err error) {
	err = d.call("Function", 0, func() error {
		m, err := find(d, d.modules, handle)
		if err != nil {
			return err
		}
		entry, err := m.Entry(name)
		if err != nil {
			return cuda.NotFound
		}
		if m.handles[name] == 0 {
			m.handles[name] = cuda.Function(d.handle())
			d.functions[m.handles[name]] = &function{entry, handle, threadLimit(entry), defaultShared, nil}
		}
		f = m.handles[name]
		return nil
	})
	return f, err
}

func threadLimit(e *ptx.Entry) int {
	for _, b := range [][3]int{e.RequiredBlock, e.MaxBlock} {
		if b[0] != 0 {
			return min(b[0]*b[1]*b[2], maxThreads)
		}
	}
	return maxThreads
}

func (d *Device) withFunction(method string, handle cuda.Function, body func(*function) error) error {
	return d.call(method, 0, func() error {
		f, err := find(d, d.functions, handle)
		if err != nil {
			return err
		}
		return body(f)
	})
}

// FunctionLimits follows the entry's .maxntid or .reqntid.
func (d *Device) FunctionLimits(handle cuda.Function) (limits cuda.FunctionLimits, err error) {
	err = d.withFunction("FunctionLimits", handle, func(f *function) error {
		limits.MaxThreads = f.maxThreads
		return nil
	})
	return limits, err
}

// AllowShared sets the limit, which may also lower it.
func (d *Device) AllowShared(handle cuda.Function, bytes int) error {
	return d.withFunction("AllowShared", handle, func(f *function) error {
		if bytes < 0 || bytes > maxShared {
			return cuda.InvalidValue
		}
		f.maxShared = bytes
		return nil
	})
}

// Launch treats a launch that the driver would refuse as a violation.
func (d *Device) Launch(l *cuda.Launch) error {
	return d.withFunction("Launch", l.Function, func(f *function) error { return d.launch(f, l) })
}

func (d *Device) launch(f *function, l *cuda.Launch) error {
	name := "kernel " + f.entry.Name
	kernel, err := d.kernelOf(f)
	if err != nil {
		return d.violate(cuda.NotFound, "%s: %v", name, err)
	}
	if fault := f.refuse(l); fault != "" {
		return d.violate(cuda.InvalidValue, "%s, grid %v, block %v: %s", name, l.Grid, l.Block, fault)
	}
	k := &Launch{
		Grid: sides(l.Grid), Blocks: sides(l.Grid), Block: sides(l.Block), Shared: int(l.Shared),
		device: d, entry: f.entry, params: slices.Clone(l.Params),
	}
	k.op = &operation{name: name, run: func(*operation) { k.run(kernel) }}
	return d.enqueue(l.Stream, k.op)
}

func sides(s [3]uint32) [3]int { return [3]int{int(s[0]), int(s[1]), int(s[2])} }

func (f *function) refuse(l *cuda.Launch) string {
	for axis := range l.Grid {
		if l.Grid[axis] == 0 || l.Grid[axis] > maxGrid[axis] || l.Block[axis] == 0 || l.Block[axis] > maxBlock[axis] {
			return "a side is zero or past its limit"
		}
	}
	switch block := sides(l.Block); {
	case block[0]*block[1]*block[2] > f.maxThreads:
		return "too many threads"
	case f.entry.RequiredBlock[0] != 0 && block != f.entry.RequiredBlock:
		return "not the block that .reqntid requires"
	case int(l.Shared) > f.maxShared:
		return "more shared memory than is allowed"
	case len(l.Params) != f.entry.ParamBytes:
		return fmt.Sprintf("%d bytes of parameters, not %d", len(l.Params), f.entry.ParamBytes)
	}
	return ""
}
