package libcuda

import (
	"errors"
	"fmt"
	"sync"

	"github.com/gogears/gogears/internal/cuda"
)

const (
	jitErrorLog      = 5
	jitErrorLogBytes = 6
	logBytes         = 16 << 10

	functionMaxThreads       = 0
	functionStaticShared     = 1
	functionMaxDynamicShared = 8

	launchEnd           = 0
	launchBufferPointer = 1
	launchBufferSize    = 2
)

// libraries own the modules that were loaded through them.
type libraries struct {
	sync.Mutex
	of map[cuda.Module]uintptr
}

// LoadModule goes by way of a library where it can, since cuModuleLoadDataEx holds up
// every launch in the context while it compiles. A library may keep its options for other
// contexts, so it is given no buffer for a log: after a failure, the other call provides that.
func (d *driver) LoadModule(ptx string) (cuda.Module, error) {
	if d.addresses[cuLibraryLoadData] != 0 {
		if m, err := d.loadAsLibrary(ptx); err == nil {
			return m, nil
		}
	}
	f := newFrame()
	defer f.release()
	log := make([]byte, logBytes)
	options := []int32{jitErrorLog, jitErrorLogBytes}
	values := []uintptr{pin(f, &log[0]), logBytes}
	m, err := fetch[cuda.Module](d, cuModuleLoadDataEx, cString(f, ptx), uintptr(len(options)), pin(f, &options[0]), pin(f, &values[0]))
	if text := goString(log); err != nil && text != "" {
		return 0, fmt.Errorf("%w:\n%s", err, text)
	}
	return m, err
}

func (d *driver) loadAsLibrary(ptx string) (cuda.Module, error) {
	f := newFrame()
	defer f.release()
	library, err := fetch[uintptr](d, cuLibraryLoadData, cString(f, ptx), 0, 0, 0, 0, 0, 0)
	if err != nil {
		return 0, err
	}
	m, err := fetch[cuda.Module](d, cuLibraryGetModule, library)
	if err != nil {
		return 0, errors.Join(err, d.call(cuLibraryUnload, library))
	}
	d.libraries.Lock()
	defer d.libraries.Unlock()
	d.libraries.of[m] = library
	return m, nil
}

func (d *driver) UnloadModule(m cuda.Module) error {
	d.libraries.Lock()
	library, owned := d.libraries.of[m]
	delete(d.libraries.of, m)
	d.libraries.Unlock()
	if owned {
		return d.call(cuLibraryUnload, library)
	}
	return d.call(cuModuleUnload, uintptr(m))
}

func (d *driver) Function(m cuda.Module, entry string) (cuda.Function, error) {
	f := newFrame()
	defer f.release()
	return fetch[cuda.Function](d, cuModuleGetFunction, uintptr(m), cString(f, entry))
}

func (d *driver) FunctionLimits(f cuda.Function) (limits cuda.FunctionLimits, err error) {
	if limits.MaxThreads, err = d.integer(cuFuncGetAttribute, functionMaxThreads, uintptr(f)); err != nil {
		return limits, err
	}
	limits.StaticShared, err = d.integer(cuFuncGetAttribute, functionStaticShared, uintptr(f))
	return limits, err
}

func (d *driver) AllowShared(f cuda.Function, bytes int) error {
	return d.call(cuFuncSetAttribute, uintptr(f), functionMaxDynamicShared, uintptr(bytes))
}

// Launch passes the parameters as one buffer, which needs no pointer to each.
func (d *driver) Launch(l *cuda.Launch) error {
	f := newFrame()
	defer f.release()
	return cuLaunchKernel.check(f.run(d, cuLaunchKernel, uintptr(l.Function),
		uintptr(l.Grid[0]), uintptr(l.Grid[1]), uintptr(l.Grid[2]),
		uintptr(l.Block[0]), uintptr(l.Block[1]), uintptr(l.Block[2]),
		uintptr(l.Shared), uintptr(l.Stream), 0, f.extra(l)))
}

// extra returns the address of the list that points to l's parameters.
func (f *frame) extra(l *cuda.Launch) uintptr {
	if len(l.Params) == 0 {
		return 0
	}
	f.out = uint64(len(l.Params))
	buffer := field(&f.params)
	if copy(f.params[:], l.Params) < len(l.Params) {
		buffer = pin(f, &l.Params[0])
	}
	f.options = [...]uintptr{launchBufferPointer, buffer, launchBufferSize, field(&f.out), launchEnd}
	return field(&f.options)
}
