package cudaworker

import (
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/gogears/gogears/context"
	"github.com/gogears/gogears/internal/cuda"
	"github.com/gogears/gogears/ptx"
	"github.com/gogears/gogears/worker"
)

// modules are those that have been compiled for this device. They are keyed by
// their text, so one that a program parses again is still loaded once.
type modules struct {
	mu       sync.Mutex // held while compiling, so never taken by the loop
	bySource map[string]compiled
}

type compiled struct {
	module cuda.Module
	err    error // the compiler's verdict, which is final
}

// A function is a loaded entry.
type function struct {
	handle   cuda.Function
	limits   cuda.FunctionLimits
	entry    *ptx.Entry
	serial   int // tells it from all others that the loop has seen
	accepted acceptedShapes
}

// defaultShared is the shared memory that a function may use without asking.
const defaultShared = 48 << 10

// load returns the kernel's entry, or its variant for a grid that takes several
// launches. The context is current.
func (d *device) load(k *worker.Kernel, sliced bool) (f *function, err error) {
	source, entry := k.Module, k.Entry
	if sliced {
		if source, err = source.Sliced(k.Entry.Name); err != nil {
			return nil, fmt.Errorf("%w: the grid passes 65,535 blocks in y or z, and cannot be split: %w", context.ErrExtent, err)
		}
		if entry, err = source.Entry(k.Entry.Name); err != nil {
			return nil, err
		}
	}
	module, err := d.compile(source)
	if err != nil {
		return nil, err
	}
	return d.function(module, entry)
}

func (d *device) function(module cuda.Module, entry *ptx.Entry) (f *function, err error) {
	f = &function{entry: entry}
	if f.handle, err = d.driver.Function(module, entry.Name); err != nil {
		return nil, err
	}
	if f.limits, err = d.driver.FunctionLimits(f.handle); err != nil {
		return nil, err
	}
	return f, nil
}

func (d *device) compile(source *ptx.Module) (cuda.Module, error) {
	m := &d.modules
	m.mu.Lock()
	defer m.mu.Unlock()
	if known, ok := m.bySource[source.Source()]; ok {
		return known.module, known.err
	}
	start := time.Now()
	module, err := d.driver.LoadModule(source.Source())
	if err != nil {
		switch result, _ := errors.AsType[cuda.Result](err); result {
		case cuda.InvalidPTX, cuda.UnsupportedPTXVersion, cuda.InvalidImage, cuda.NoBinaryForGPU, cuda.JITCompilerNotFound, cuda.JITDisabled:
			err = fmt.Errorf("%w: %s: %w", context.ErrCompile, source.Name(), err)
		default:
			return 0, err
		}
	}
	if m.bySource == nil {
		m.bySource = map[string]compiled{}
	}
	m.bySource[source.Source()] = compiled{module, err}
	d.graph.Log().Debug().Str("module", source.Name()).Dur("took", time.Since(start)).AnErr("error", err).Msg("module compiled")
	return module, err
}

func (m *modules) unload(driver cuda.Driver) error {
	var errs []error
	for _, c := range m.bySource {
		if c.err == nil {
			errs = append(errs, driver.UnloadModule(c.module))
		}
	}
	return errors.Join(errs...)
}

// functions is the loop's own index of loaded entries.
type functions struct {
	loaded map[functionKey]*function
	added  int
	shared map[cuda.Function]int // the dynamic shared memory that each has been allowed
}

type functionKey struct {
	entry  *ptx.Entry
	sliced bool
}

func (fs *functions) add(key functionKey, f *function) {
	// A program that parses its PTX for each request must not fill this up.
	if len(fs.loaded) >= 1<<12 || fs.loaded == nil {
		fs.loaded = map[functionKey]*function{}
	}
	if fs.loaded[key] == nil {
		fs.added++
		fs.loaded[key], f.serial = f, fs.added
	}
}

// allowShared makes sure that f can be launched with k's shared memory.
func (l *loop) allowShared(k *worker.Kernel, f *function) error {
	total := k.SharedBytes + f.limits.StaticShared
	if total <= defaultShared || k.SharedBytes <= l.functions.shared[f.handle] {
		return nil
	}
	if most := l.properties.MaxShared; total > most {
		return fmt.Errorf("%w: %v needs %d bytes of shared memory, but the %s has %d", context.ErrArguments, k, total, l.Name(), most)
	}
	if err := l.driver.AllowShared(f.handle, k.SharedBytes); err != nil {
		return err
	}
	if l.functions.shared == nil {
		l.functions.shared = map[cuda.Function]int{}
	}
	l.functions.shared[f.handle] = k.SharedBytes
	return nil
}
