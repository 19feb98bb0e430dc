package simcuda

import (
	"fmt"

	"github.com/gogears/gogears/internal/ptxvm"
)

// kernelOf returns the entry's twin in Go or, if it has none, what interprets its PTX.
func (d *Device) kernelOf(f *function) (Kernel, error) {
	if twin := d.config.Kernels[f.entry.Name]; twin != nil {
		return twin, nil
	}
	if f.program == nil {
		program, err := ptxvm.Decode(d.modules[f.module].Module, f.entry)
		if err != nil {
			return nil, fmt.Errorf("it is not in Config.Kernels, and cannot be interpreted: %w", err)
		}
		f.program = program
	}
	seed := d.random.Uint64()
	return func(k *Launch) { k.interpret(f.program, seed) }, nil
}

func (k *Launch) interpret(program *ptxvm.Program, seed uint64) {
	d := k.device
	used := map[*block]bool{}
	uses, err := program.Run(ptxvm.Launch{
		Grid: k.Blocks, Block: k.Block, Shared: k.Shared, Params: k.params, Seed: seed,
		Memory: func(address uint64) (uint64, []byte) {
			d.mu.Lock()
			defer d.mu.Unlock()
			b := d.memory.holding(address)
			if b == nil {
				return 0, nil
			}
			used[b] = true
			return b.address, b.data
		},
	})
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.fault != 0 {
		k.Fault() // its memory may have gone
	}
	if err != nil {
		panic(err)
	}
	for b := range used {
		for _, u := range within(b, uses) {
			d.touch(k.op, span{b, u.Lo, u.Hi}, u.Write)
		}
	}
}

// within returns the uses of a block, as offsets. So many that checking each
// would take too long count as one read and one write.
func within(b *block, uses []ptxvm.Use) (inside []ptxvm.Use) {
	const many = 512
	for _, u := range uses {
		if lo, hi := max(u.Lo, b.address), min(u.Hi, b.address+uint64(len(b.data))); lo < hi {
			inside = append(inside, ptxvm.Use{Lo: lo - b.address, Hi: hi - b.address, Write: u.Write})
		}
	}
	if len(inside) <= many {
		return inside
	}
	hulls := inside[:1]
	for _, u := range inside[1:] {
		if last := &hulls[len(hulls)-1]; last.Write == u.Write {
			last.Hi = u.Hi
		} else {
			hulls = append(hulls, u)
		}
	}
	return hulls
}
