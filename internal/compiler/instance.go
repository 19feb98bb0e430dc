// Package compiler is gearsc: from the kernels of a package it generates stubs,
// PTX, Go and assembly.
//
// Package source finds the kernels, lower turns each instance into ir, opt
// improves that, analysis proves facts about it, and ptxgen, gogen and vecgen print it.
package compiler

import (
	"fmt"
	"go/token"
	"strings"

	"github.com/gogears/gogears/internal/compiler/analysis"
	"github.com/gogears/gogears/internal/compiler/ir"
	"github.com/gogears/gogears/internal/compiler/lower"
	"github.com/gogears/gogears/internal/compiler/opt"
	"github.com/gogears/gogears/internal/compiler/ptxgen"
	"github.com/gogears/gogears/internal/compiler/source"
	"github.com/gogears/gogears/ptx"
)

// The most memory that a block may share, which is what an H100 offers, and
// that a thread may keep to itself.
const (
	maxShared = 227 << 10
	maxLocal  = 256 << 10
)

// instance is one kernel with one choice of types and values, compiled.
type instance struct {
	*lower.Result
	choices source.Instance
	title   string // as in sort[T=int32]
	id      string // unique in the package, and valid in Go, PTX and file names

	gpu, cpu  *ir.Kernel
	perThread int
	accesses  map[*ir.Buffer]analysis.Access
	sites     ir.Sites
	locate    func(token.Position) ptx.SourceNote
	ptx       string
	fusion    fusion
	vectors   vectors

	// The user's arguments, and the conflicts among the user's indices.
	own    int
	limits [3]analysis.Limit
	fold   *instance // nil unless it reduces
}

func (in *instance) compile(program *source.Program, k *source.Kernel) (err error) {
	if in.Result, err = lower.Lower(program, k, in.choices, "gears_"+in.id); err != nil {
		return err
	}
	if err := in.Kernel.Verify(); err != nil {
		return err
	}
	in.Kernel = opt.Common(in.Kernel)
	if err := checkMemory(in.Kernel); err != nil {
		return err
	}
	if err := analysis.Race(in.Kernel); err != nil {
		return err
	}
	in.accesses, in.limits, in.own = analysis.Accesses(in.Kernel), analysis.Limits(in.Kernel), len(in.Kernel.Args)
	gpu := in.Kernel
	if in.fold != nil {
		if gpu, err = in.reduce(program, k); err != nil {
			return err
		}
	}
	return in.finish(program, k, gpu)
}

// finish runs the back ends. The GPU's starts from a form of its own.
func (in *instance) finish(program *source.Program, k *source.Kernel, gpu *ir.Kernel) (err error) {
	in.Kernel, gpu = opt.HoistLoads(in.Kernel), opt.HoistLoads(gpu)
	in.cpu = opt.ForCPU(in.Kernel)
	in.gpu, in.perThread = opt.ForGPU(gpu)
	for _, form := range []*ir.Kernel{in.Kernel, in.cpu, in.gpu} {
		if err := form.Verify(); err != nil {
			return err
		}
	}
	in.locate = locator(program, k, in.Reached)
	in.ptx = ptxgen.Module(in.gpu, ptxgen.Options{PerThread: in.perThread, Resident: k.Resident, Accesses: in.accesses, Sites: &in.sites, Note: in.locate})
	if in.fusion, err = in.prepareFusion(); err != nil {
		return err
	}
	return in.vectorise(k)
}

func checkMemory(k *ir.Kernel) error {
	limits, used := map[ir.Space]int64{ir.Shared: maxShared, ir.Local: maxLocal, ir.Register: maxLocal}, map[ir.Space]int64{}
	for _, b := range k.Buffers() {
		used[b.Space] += (b.Size + 15) &^ 15
		if limit, ok := limits[b.Space]; ok && used[b.Space] > limit {
			return &source.Error{Pos: b.Pos, Message: fmt.Sprintf("with %s the kernel takes %d bytes of %s memory, and the limit is %d; "+
				"use smaller tiles, or pass a data gear as scratch space", b.Name, used[b.Space], b.Space, limit)}
		}
	}
	return nil
}

// newInstance names an instance. Names that are taken, in any case, get a suffix.
func newInstance(k *source.Kernel, choices source.Instance, taken map[string]bool) *instance {
	in := &instance{choices: choices, title: k.Func.Name(), id: k.Func.Name()}
	var texts []string
	for _, c := range choices {
		texts = append(texts, c.Name+"="+c.Text)
		in.id += "_" + c.Text
	}
	if texts != nil {
		in.title += "[" + strings.Join(texts, ",") + "]"
	}
	in.id = strings.Map(func(r rune) rune {
		if r >= '0' && r <= '9' || r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' {
			return r
		}
		return '_'
	}, in.id)
	in.id = unique(in.id, taken)
	if k.Operator != nil {
		in.fold = &instance{choices: choices, title: "fold of " + in.title, id: unique(in.id+"_fold", taken)}
	}
	return in
}

func unique(id string, taken map[string]bool) string {
	for taken[strings.ToLower(id)] {
		id += "_"
	}
	taken[strings.ToLower(id)] = true
	return id
}
