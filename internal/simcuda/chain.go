package simcuda

import (
	"slices"

	"github.com/gogears/gogears/internal/cuda"
)

func cloneLaunches(launches []cuda.Launch) []cuda.Launch {
	launches = slices.Clone(launches)
	for i := range launches {
		launches[i].Params = slices.Clone(launches[i].Params)
	}
	return launches
}

// CreateChain launches nothing.
func (d *Device) CreateChain(launches []cuda.Launch) (chain *cuda.Chain, err error) {
	err = d.call("CreateChain", 0, func() error {
		chain = &cuda.Chain{Nodes: make([]uintptr, len(launches))}
		d.chains[chain] = cloneLaunches(launches)
		return nil
	})
	return chain, err
}

// UpdateChain leaves what is queued as it was.
func (d *Device) UpdateChain(chain *cuda.Chain, launches []cuda.Launch) error {
	return d.call("UpdateChain", 0, func() error {
		if len(d.chains[chain]) != len(launches) {
			return d.violate(cuda.InvalidValue, "the chain is destroyed, or of another length")
		}
		d.chains[chain] = cloneLaunches(launches)
		return nil
	})
}

// LaunchChain is one call, however many kernels it queues.
func (d *Device) LaunchChain(chain *cuda.Chain, s cuda.Stream) error {
	return d.call("LaunchChain", 0, func() error {
		launches, live := d.chains[chain]
		if !live {
			return d.violate(cuda.InvalidValue, "the chain is destroyed")
		}
		for _, l := range launches {
			f, err := find(d, d.functions, l.Function)
			if err != nil {
				return err
			}
			l.Stream = s
			if err := d.launch(f, &l); err != nil {
				return err
			}
		}
		return nil
	})
}

// DestroyChain lets queued kernels finish.
func (d *Device) DestroyChain(chain *cuda.Chain) error {
	return d.call("DestroyChain", frees, func() error {
		delete(d.chains, chain)
		return nil
	})
}
