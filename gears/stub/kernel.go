// Package stub is what the code that gearsc generates calls. Programs have no
// need of it, and it changes along with gearsc.
package stub

import (
	"encoding/binary"
	"fmt"
	"io/fs"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/gogears/gogears/context"
	"github.com/gogears/gogears/gears"
	"github.com/gogears/gogears/ptx"
	"github.com/gogears/gogears/worker"
)

// Version1 is named by generated code, which stops building if this package
// has moved on, or if an int has fewer than 64 bits.
const Version1 = 1 << (strconv.IntSize - 2) >> 62

// Call is one call of a CPU body.
type Call = context.Call

// Fault says where a kernel failed. Site 0 is success.
type Fault = worker.FaultRecord

// The parts of a kernel's fragment.
//
//nolint:revive // one comment serves the group
type (
	Fragment = ptx.Fragment
	Operand  = ptx.Operand
	Cell     = ptx.Cell
)

// Kernel is one instance of a kernel function, compiled.
type Kernel struct {
	Name  string
	Files fs.FS  // holds the PTX and the package's own Sources
	PTX   string // a path in Files
	Body  func(*Call) Fault

	Threads, SharedBytes int // of a block kernel; Threads is 0 for an index kernel
	PerThread            int // indices of x that a GPU thread covers

	Accesses []Access
	Limits   []Limit
	Sites    []Site
	Sources  []Source
	Fragment *Fragment // nil if a GPU cannot fuse it
	// Fold is set if the kernel reduces. The rest is then of [Partials] around it, but
	// for Accesses and Limits, which are of its own indices.
	Fold *Kernel

	vector  atomic.Pointer[VectorBody]
	contest atomic.Pointer[contest]

	once  sync.Once
	code  context.Code
	lines map[string]int // where each of the package's own Sources starts now
}

// Site is a place where a kernel can fail. Message has {a} and {b} for the
// values of the Fault, unless it is Verbatim.
type Site struct {
	Place
	Message  string
	Verbatim bool
}

// Place is a line of source. If Decl is set, Line counts from the start of that
// declaration, so that edits around a kernel do not call for generating again.
type Place struct {
	File, Decl string
	Line       int
}

// Gear returns the kernel with its arguments.
func (k *Kernel) Gear(args []gears.Arg) gears.Gear {
	k.once.Do(k.load)
	return gears.Gear(context.NewGear(&k.code, args))
}

// Unlisted returns a gear that fails because the kernel has no such instance.
func Unlisted(name string, args []gears.Arg, instance ...any) gears.Gear {
	err := fmt.Errorf("%w: it was not compiled for %v; add that to its //gears:kernel line and run go generate", gears.ErrInvalid, instance)
	return gears.Gear(context.NewGear(&context.Code{Name: name, Kernel: &worker.Kernel{Err: err}}, args))
}

func (k *Kernel) load() {
	gpu := &worker.Kernel{
		Name: k.Name, SharedBytes: k.SharedBytes, Coarsening: k.PerThread, IndexIsBlock: k.Threads > 0,
		Generated: &worker.Generated{Prepare: k.prepare, Admit: k.admit, Fragment: k.Fragment, Data: k.Accesses},
	}
	gpu.Generated.Where = func(file, decl string, line int) string { return k.where(Place{file, decl, line}) }
	if k.Threads > 0 {
		gpu.Threads = [3]int{k.Threads, 1, 1}
	} else {
		gpu.Generated.Footprints = k.Accesses
	}
	if k.Fold != nil {
		gpu.Generated.Prepare, gpu.Generated.Admit = k.prepareParts, k.admitParts
	}
	if len(k.Sites) > 0 {
		gpu.Generated.Fault = k.explain
	}
	if k.lines, gpu.Err = k.checkSources(); gpu.Err == nil {
		gpu.Module, gpu.Entry, gpu.Err = k.loadPTX()
	}
	if binary.NativeEndian.Uint16([]byte{1, 0}) != 1 {
		gpu.Err = fmt.Errorf("%w: compiled kernels need a little-endian machine", gears.ErrInvalid)
	}
	if errLevel != nil {
		gpu.Err = errLevel
	}
	gpu.Generated.Unaligned = sync.OnceValue(func() *worker.Kernel { return unaligned(*gpu) })
	k.code = context.Code{Name: k.Name, Kernel: gpu, Body: func(c *Call) error {
		if fault := k.run(c); fault.Site != 0 {
			return k.explain(fault)
		}
		return nil
	}}
}

// unaligned does not fuse, since a fused kernel has wide accesses of its own.
func unaligned(k worker.Kernel) *worker.Kernel {
	generated := *k.Generated
	generated.Fragment, k.Generated = nil, &generated
	if k.Module, k.Err = k.Module.Unaligned(); k.Err == nil {
		k.Entry, k.Err = k.Module.Entry(k.Entry.Name)
	}
	return &k
}

func (k *Kernel) loadPTX() (*ptx.Module, *ptx.Entry, error) {
	text, err := fs.ReadFile(k.Files, k.PTX)
	if err != nil {
		return nil, nil, err
	}
	module, err := ptx.Parse(k.PTX, string(text))
	if err != nil {
		return nil, nil, err
	}
	entry, err := module.Entry(strings.Join(module.Entries(), ""))
	return module, entry, err
}

func (k *Kernel) where(p Place) string { return fmt.Sprintf("%s:%d", p.File, k.lines[p.Decl]+p.Line) }

func (k *Kernel) explain(fault Fault) error {
	if fault.Site > uint64(len(k.Sites)) {
		return fmt.Errorf("%w: a kernel that it depends on failed", gears.ErrPanic)
	}
	site := k.Sites[fault.Site-1]
	if !site.Verbatim {
		site.Message = strings.NewReplacer("{a}", fmt.Sprint(int64(fault.A)), "{b}", fmt.Sprint(int64(fault.B))).Replace(site.Message)
	}
	return fmt.Errorf("%w: %s: %s", gears.ErrPanic, k.where(site.Place), site.Message)
}
