package main

import (
	"math"
	"sync/atomic"

	"github.com/gogears/gogears/gears"
)

const (
	ambient, hot = 20, 100 // °C
	// stepsPerRound come between two tests for convergence. An even number leaves the
	// result in the first array.
	stepsPerRound = 64
)

// startingPlate has side² cells inside a border, which keeps its temperature: hot along
// the middle of the left edge and the right half of the bottom.
func startingPlate(side int) []float32 {
	n := side + 2
	cells := make([]float32, n*n)
	for i := range cells {
		cells[i] = ambient
	}
	for i := range n {
		if 4*i >= n && 4*i < 3*n {
			cells[i*n] = hot
		}
		if 2*i >= n {
			cells[(n-1)*n+i] = hot
		}
	}
	return cells
}

// A field is the plate at one time, and the views that cover its inside.
type field struct {
	whole        *gears.Array[float32]
	tiles, halos []*gears.Array[float32]
}

func newField(o gears.Owner, side, tileSide int) field {
	f := field{whole: gears.FromSlice(o, startingPlate(side), side+2, side+2)}
	for y := 0; y < side; y += tileSide {
		for x := 0; x < side; x += tileSide {
			tile := f.whole.Tile(1+x, 1+y, 1+min(x+tileSide, side), 1+min(y+tileSide, side))
			f.tiles, f.halos = append(f.tiles, tile), append(f.halos, tile.Halo(1))
		}
	}
	return f
}

// A plate steps to and fro between two fields.
type plate struct {
	now, next field
	device    gears.Device
	change    *gears.Value[float32] // in the last step
	steps     *gears.Value[int]
	// first and latest are the bits of change after those rounds, for other goroutines to see.
	first, latest atomic.Uint32
}

func newPlate(o gears.Owner, side, tileSide int, device gears.Device) *plate {
	return &plate{
		now: newField(o, side, tileSide), next: newField(o, side, tileSide), device: device,
		change: gears.NewValue[float32](o, 0), steps: gears.NewValue(o, 0),
	}
}

// round spawns some steps. A tile waits only for its neighbours, and not for the step before.
func (p *plate) round(c *gears.Context) {
	from, to := p.now, p.next
	for range stepsPerRound {
		for i, tile := range to.tiles {
			c.Go(p.over(tile, relaxGear(from.halos[i], tile)))
		}
		from, to = to, from
	}
	for i, tile := range p.now.tiles {
		c.Go(p.over(tile, warmingGear(p.next.tiles[i], tile, p.change)))
	}
}

func (p *plate) over(tile *gears.Array[float32], g gears.Gear) gears.Gear {
	return g.Iterate(tile.Shape().X, tile.Shape().Y).On(p.device)
}

// settle returns the gear that steps until no cell warms by more than the tolerance. No
// cell ever cools, even with rounding, so it ends for a tolerance of 0 too.
func (p *plate) settle(tolerance float32) gears.Gear {
	var loop gears.Gear
	loop = gears.Func("until settled", func(c *gears.Context) error {
		p.latest.Store(math.Float32bits(p.change.Read(c)))
		p.first.CompareAndSwap(0, p.latest.Load())
		if p.steps.Read(c) == 0 || p.change.Read(c) > tolerance {
			*p.change.Write(c) = 0
			*p.steps.Write(c) += stepsPerRound
			p.round(c)
			c.Goto(loop)
		}
		return nil
	}, p.now.whole.InOut(), p.next.whole.InOut(), p.change.InOut(), p.steps.InOut())
	return loop
}

// progress is how much of the way to the tolerance the change has gone, in orders of magnitude.
func (p *plate) progress(tolerance float64) float64 {
	const least = 1e-6 // a smaller change is lost in rounding
	first, latest := float64(math.Float32frombits(p.first.Load())), float64(math.Float32frombits(p.latest.Load()))
	if first == 0 {
		return 0
	}
	return math.Log(first/latest) / math.Log(first/max(tolerance, least))
}
