package libcuda

import (
	"errors"

	"github.com/gogears/gogears/internal/cuda"
)

// kernelNode is CUDA_KERNEL_NODE_PARAMS_v1, which the unsuffixed calls take.
type kernelNode struct {
	function    cuda.Function
	grid, block [3]uint32
	shared      uint32
	_, extra    uintptr
}

// describe returns the address of l as a node's parameters, good until the next
// call on the frame.
func (f *frame) describe(l *cuda.Launch) uintptr {
	f.node = kernelNode{function: l.Function, grid: l.Grid, block: l.Block, shared: l.Shared, extra: f.extra(l)}
	return field(&f.node)
}

func (d *driver) CreateChain(launches []cuda.Launch) (*cuda.Chain, error) {
	graph, err := fetch[uintptr](d, cuGraphCreate, 0)
	if err != nil {
		return nil, err
	}
	chain := &cuda.Chain{Graph: graph, Nodes: make([]uintptr, len(launches))}
	f := newFrame()
	defer f.release()
	var previous, dependencies uintptr
	for i := 0; i < len(launches) && err == nil; i++ {
		chain.Nodes[i], err = fetch[uintptr](d, cuGraphAddKernelNode, graph, previous, dependencies, f.describe(&launches[i]))
		previous, dependencies = pin(f, &chain.Nodes[i]), 1
	}
	if err == nil {
		chain.Executable, err = fetch[uintptr](d, cuGraphInstantiateWithFlags, graph, 0)
	}
	if err != nil {
		return nil, errors.Join(err, d.call(cuGraphDestroy, graph))
	}
	return chain, nil
}

func (d *driver) UpdateChain(chain *cuda.Chain, launches []cuda.Launch) error {
	f := newFrame()
	defer f.release()
	for i, node := range chain.Nodes {
		r := f.run(d, cuGraphExecKernelNodeSetParams, chain.Executable, node, f.describe(&launches[i]))
		if f.pinner.Unpin(); r != 0 {
			return cuGraphExecKernelNodeSetParams.check(r)
		}
	}
	return nil
}

func (d *driver) LaunchChain(chain *cuda.Chain, s cuda.Stream) error {
	return d.call(cuGraphLaunch, chain.Executable, uintptr(s))
}

func (d *driver) DestroyChain(chain *cuda.Chain) error {
	return errors.Join(d.call(cuGraphExecDestroy, chain.Executable), d.call(cuGraphDestroy, chain.Graph))
}
