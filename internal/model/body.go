package model

import (
	"runtime"
	"sync/atomic"

	"github.com/gogears/gogears/gears"
)

// A tally is what one gear's CPU body did.
type tally struct {
	starts, indices atomic.Int64
	inside          atomic.Int64 // calls that have not returned
	early           atomic.Bool  // it ran while a gear that it comes After was running
}

func (r *runner) arg(a Access) gears.Arg {
	switch d := r.data[a.Datum]; a.Mode {
	case In:
		return d.In()
	case Out:
		return d.Out()
	default:
		return d.InOut()
	}
}

func (r *runner) build(g *Gear) gears.Gear {
	gear := r.code(g)
	if len(g.Counts) > 0 {
		var counts []*gears.Value[int]
		for _, d := range g.Counts {
			count, _ := r.data[d].(value)
			counts = append(counts, count.Value)
		}
		gear = gear.IterateBy(counts...)
	} else if g.Iterated {
		shape := r.program.Data[g.Target.Datum].Shape
		gear = gear.Iterate(shape.X, shape.Y, shape.Z)
	}
	for _, earlier := range g.After {
		gear = gear.After(r.tasks[earlier])
	}
	return gear
}

func (r *runner) code(g *Gear) gears.Gear {
	body := func(c *gears.Context) error { return r.body(c, g) }
	if g.Placement == CPUOnly {
		var args []gears.Arg
		for _, d := range g.Sources {
			args = append(args, r.data[d].In())
		}
		for _, a := range append([]Access{g.Target}, g.Holds...) {
			if a.Mode != 0 {
				args = append(args, r.arg(a))
			}
		}
		return gears.Func(g.name(), body, args...)
	}
	k := mixKernel
	if g.TinyBlocks || len(g.Counts) > 0 {
		k = k.Block(1) // with no rounding up, the kernel need not know the counts
	}
	both := gears.Func(g.name(), body, r.kernelArgs(g)...).GPU(k)
	switch {
	case g.Placement == PinnedCPU:
		return both.On(gears.CPU)
	case !r.mayDemandGPU(g):
	case g.Placement == PinnedGPU:
		return both.On(gears.GPU)
	case g.Placement == GPUOnly:
		return k.With(r.kernelArgs(g)...)
	}
	return both
}

// mayDemandGPU is false where losing the GPU would change what waits for what: a
// gear that is refused at its spawn does not wait for empty data.
func (r *runner) mayDemandGPU(g *Gear) bool {
	for d := range g.modes() {
		if r.machine.Flaky && r.program.Data[d].Start == Empty {
			return false
		}
	}
	return r.machine.GPU
}

func (r *runner) kernelArgs(g *Gear) []gears.Arg {
	m := r.program.mixerOf(g)
	args := []gears.Arg{r.arg(g.Target)}
	for i := range m.sources {
		if i < len(g.Sources) {
			args = append(args, r.data[g.Sources[i]].In(), gears.Scalar(r.program.Data[g.Sources[i]].len()))
		} else {
			args = append(args, r.arg(g.Target), gears.Scalar(0))
		}
	}
	for _, n := range []int{m.shape.X, m.shape.Y, m.shape.Z, m.keep, m.salt, m.mask} {
		args = append(args, gears.Scalar(n))
	}
	return args
}

// body runs one chunk. What a gear does only once falls to the chunk at the origin.
func (r *runner) body(c *gears.Context, g *Gear) error {
	lo, hi := c.Chunk()
	t := &r.tallies[g.ID]
	t.inside.Add(1)
	defer t.inside.Add(-1)
	t.indices.Add(int64((hi.X - lo.X) * (hi.Y - lo.Y) * (hi.Z - lo.Z)))
	first := lo == gears.Index{}
	if first {
		r.checkAfter(g)
	}
	m := r.program.mixerOf(g)
	if !g.Iterated {
		hi = m.shape
	}
	if first || lo.X < m.shape.X && lo.Y < m.shape.Y && lo.Z < m.shape.Z {
		for i, d := range g.Sources {
			m.sources[i] = r.data[d].Read(c)
		}
		if g.Target.Mode != 0 {
			m.target = r.data[g.Target.Datum].Write(c)
		}
		if first && g.ID%3 == 0 {
			runtime.Gosched() // let a gear that should be waiting show that it is not
		}
		m.box(lo, hi)
	}
	if !first {
		return nil
	}
	t.starts.Add(1)
	r.offspring(c, g)
	return strike(g.Fault)
}

// checkAfter notes a gear named in After that is running, or is sure to run and has not.
func (r *runner) checkAfter(g *Gear) {
	for _, id := range g.After {
		earlier, want := &r.tallies[id], r.runs[id]
		if earlier.inside.Load() > 0 || want.indices > 0 && !want.unsure && earlier.starts.Load() == 0 {
			r.tallies[g.ID].early.Store(true)
		}
	}
}

func (r *runner) offspring(c *gears.Context, g *Gear) {
	for _, d := range g.Creates {
		r.create(c, d)
	}
	for _, child := range g.Children {
		if child.Action == Release {
			c.Release(r.data[child.Datum])
		} else {
			r.tasks[child.Gear.ID] = c.Go(r.build(child.Gear))
		}
	}
	if g.Next != nil {
		c.Goto(r.build(g.Next))
	}
}

func strike(f Fault) error {
	switch f {
	case Returns:
		return errBody
	case Panics:
		panic("planted")
	case Exits:
		runtime.Goexit()
	}
	return nil
}
