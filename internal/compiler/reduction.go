package compiler

import (
	"maps"

	"github.com/gogears/gogears/gears/stub"
	"github.com/gogears/gogears/internal/compiler/analysis"
	"github.com/gogears/gogears/internal/compiler/ir"
	"github.com/gogears/gogears/internal/compiler/lower"
	"github.com/gogears/gogears/internal/compiler/opt"
	"github.com/gogears/gogears/internal/compiler/source"
)

// lowering makes one of the two block kernels of a kernel that reduces.
type lowering func(*source.Program, *source.Kernel, source.Instance, string, stub.Schedule) (*lower.Result, error)

// foldSchedule keeps many loads in flight, since one block's latency is all that a fold costs.
var foldSchedule = stub.Schedule{Group: 1, Strips: 8}

// reduce replaces the index kernel with the block kernel around it, and compiles
// the fold. What was proved of the indices still holds of the user's arguments.
func (in *instance) reduce(program *source.Program, k *source.Kernel) (gpu *ir.Kernel, err error) {
	indices, proved := in.Kernel, in.accesses
	forCPU, forGPU := schedules(indices)
	if gpu, err = in.lowerBlocks(lower.Partials, program, k, forCPU, forGPU); err != nil {
		return nil, err
	}
	for _, form := range []*ir.Kernel{in.Kernel, gpu} {
		for i, arg := range indices.Args {
			if arg.Buffer != nil {
				in.accesses[form.Args[i].Buffer] = proved[arg.Buffer]
			}
		}
	}
	foldOnGPU, err := in.fold.lowerBlocks(lower.Fold, program, k, stub.Schedule{Group: 1}, foldSchedule)
	if err != nil {
		return nil, err
	}
	in.fold.own = len(in.fold.Kernel.Args)
	return gpu, in.fold.finish(program, k, foldOnGPU)
}

// lowerBlocks makes the form for the CPU the instance's own, and returns the other.
func (in *instance) lowerBlocks(lowering lowering, program *source.Program, k *source.Kernel, forCPU, forGPU stub.Schedule) (gpu *ir.Kernel, err error) {
	in.accesses = map[*ir.Buffer]analysis.Access{}
	for _, s := range []stub.Schedule{forGPU, forCPU} {
		if in.Result, err = lowering(program, k, in.choices, "gears_"+in.id, s); err != nil {
			return nil, err
		}
		if err := in.Kernel.Verify(); err != nil {
			return nil, err
		}
		if in.Kernel = opt.Columns(opt.Common(in.Kernel), stub.Lanes, totalSize(in.Kernel)); gpu == nil {
			gpu = in.Kernel
		}
		maps.Copy(in.accesses, analysis.Accesses(in.Kernel))
	}
	return gpu, nil
}

// totalSize is that of an element of the last data gear: the parts' results, or the total.
func totalSize(k *ir.Kernel) (size int64) {
	for _, arg := range k.Args {
		if arg.Buffer != nil {
			size = arg.Buffer.Elem
		}
	}
	return size
}

// schedules repeats a short body, whose time is that of its loads. A GPU thread also
// takes four lanes where that can make one access of four.
func schedules(indices *ir.Kernel) (cpu, gpu stub.Schedule) {
	const short = 100 // instructions
	cpu = stub.Schedule{Group: 1}
	if ir.Count(indices.Body, func(*ir.Value) bool { return true }) > short || ir.Contains(indices.Body, ir.Is(ir.Loop)) {
		return cpu, cpu
	}
	cpu.Strips = 4
	gpu = cpu
	if !ir.Contains(indices.Body, func(v *ir.Value) bool { return v.Op == ir.If || v.Buffer != nil && len(v.Buffer.Strides) > 0 }) {
		gpu.Group = 4
	}
	return cpu, gpu
}
