package simcuda

import "github.com/gogears/gogears/internal/cuda"

// CreateChain launches nothing.
func (d *Device) CreateChain(launches []cuda.Launch) (chain *cuda.Chain, err error) {
	err = d.call("CreateChain", 0, func() error {
		chain = &cuda.Chain{Nodes: make([]uintptr, len(launches))}
		d.chains[chain] = struct{}{}
		return nil
	})
	return chain, err
}

// LaunchChain is one call, however many kernels it queues.
func (d *Device) LaunchChain(chain *cuda.Chain, launches []cuda.Launch, s cuda.Stream) error {
	return d.call("LaunchChain", 0, func() error {
		if _, live := d.chains[chain]; !live || len(launches) != len(chain.Nodes) {
			return d.violate(cuda.InvalidValue, "the chain is destroyed, or of another length")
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
