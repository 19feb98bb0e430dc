package model

import (
	_ "embed"

	"github.com/gogears/gogears/gears"
	"github.com/gogears/gogears/internal/simcuda"
)

// A mixer is the one computation that all gears do. Each element of the target
// depends on its old value, on both sources and on the gear, so a gear that is
// lost, repeated or out of order changes the result. A source that is also the
// target is read only at the element being written.
type mixer struct {
	target     []int
	sources    [2][]int
	shape      gears.Index
	keep, salt int
	mask       int
}

func (p *Program) mixerOf(g *Gear) mixer {
	m := mixer{salt: g.ID + 1}
	if g.Target.Mode != 0 {
		m.shape, m.mask = p.Data[g.Target.Datum].Shape, p.Data[g.Target.Datum].mask()
	}
	if g.Target.Mode == InOut {
		m.keep = 31
	}
	return m
}

// box does the indices from lo to hi that are inside the target.
func (m *mixer) box(lo, hi gears.Index) {
	for z := lo.Z; z < min(hi.Z, m.shape.Z); z++ {
		for y := lo.Y; y < min(hi.Y, m.shape.Y); y++ {
			for x := lo.X; x < min(hi.X, m.shape.X); x++ {
				i := (z*m.shape.Y+y)*m.shape.X + x
				v := m.target[i]*m.keep + m.salt + i
				for _, source := range m.sources {
					if len(source) > 0 {
						v = v*17 + source[i%len(source)]
					}
				}
				m.target[i] = v & m.mask
			}
		}
	}
}

//go:embed mix.ptx
var mixSource string

// mixEntry also names the gears that have no CPU body.
const mixEntry = "mix"

var mixKernel = gears.PTX("mix.ptx", mixSource).Kernel(mixEntry)

// SimulatedKernels are the twins of the PTX, for a [simcuda.Device].
func SimulatedKernels() map[string]simcuda.Kernel {
	return map[string]simcuda.Kernel{mixEntry: func(k *simcuda.Launch) {
		param := func(i int) int { return simcuda.Param[int](k, i) }
		m := mixer{shape: gears.Index{X: param(5), Y: param(6), Z: param(7)}, keep: param(8), salt: param(9), mask: param(10)}
		m.target = simcuda.Write[int](k, 0, volume(m.shape))
		m.sources = [2][]int{simcuda.Read[int](k, 1, param(2)), simcuda.Read[int](k, 3, param(4))}
		corner := func(blocks [3]int) gears.Index {
			at := func(axis int) int { return (k.First[axis] + blocks[axis]) * k.Block[axis] }
			return gears.Index{X: at(0), Y: at(1), Z: at(2)}
		}
		m.box(corner([3]int{}), corner(k.Blocks))
	}}
}
