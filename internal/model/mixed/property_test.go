package mixed

import (
	"context"
	"errors"
	"math/rand/v2"
	"testing"
	"time"

	"pgregory.net/rapid"

	meta "github.com/gogears/gogears/context"
	"github.com/gogears/gogears/cudaworker"
	"github.com/gogears/gogears/gears"
	"github.com/gogears/gogears/internal/audit"
	"github.com/gogears/gogears/internal/cuda"
	"github.com/gogears/gogears/internal/gputest"
	"github.com/gogears/gogears/internal/simcuda"
)

type program struct {
	world
	ctx     context.Context
	library cuda.Driver // stands in for one, if there is a single GPU
	scopes  []*gears.Scope
}

// A stretch is some gears, and their effect on the model.
type stretch []effect

type effect struct {
	gear  gears.Gear
	over  rectangle
	model func(gears.Index)
}

func (s stretch) spawn(o gears.Owner) {
	for _, e := range s {
		gears.Go(o, e.gear)
	}
}

func (s stretch) apply() {
	for _, e := range s {
		e.over.each(e.model)
	}
}

func (p *program) effect() effect {
	out, k := p.pick(), uint32(p.below(100))
	in, e := p.alike(out), effect{over: out.rectangle}
	switch kind := p.below(9); {
	case kind == 0:
		e.over.width -= p.below(out.width) // so that it may overwrite only a part
		e.gear, e.model = fillGear(k, out.view), func(i gears.Index) { fill(i, k, out.model) }
	case kind == 1:
		e.gear, e.model = addGear(k, out.view).Commute(out.view), func(i gears.Index) { add(i, k, out.model) }
	case kind == 2:
		e.gear, e.model = scaleGear(p.total, out.view), func(i gears.Index) { scale(i, &p.modelTotal, out.model) }
	case kind == 3:
		e.gear, e.model = weighGear(out.view, p.total), func(i gears.Index) { p.modelTotal += weigh(i, out.model) }
	case kind == 4:
		e.gear, e.model = carryGear(in.view, out.view, p.total), func(i gears.Index) { p.modelTotal += carry(i, in.model, out.model) }
	case kind == 5 && p.library != nil:
		e.gear, e.model = p.copyGear(in, out), func(i gears.Index) { out.model.Set(i.X, i.Y, in.model.At(i.X, i.Y)) }
	default:
		e.gear, e.model = tripleGear(in.view, out.view), func(i gears.Index) { triple(i, in.model, out.model) }
	}
	if e.gear = e.gear.Iterate(e.over.width, e.over.height); p.below(4) == 3 {
		e.gear = e.gear.On(gears.CPU)
	}
	return e
}

func (p *program) copyGear(in, out tile) gears.Gear {
	return gears.Func("copy", func(c *gears.Context) error {
		from, to := in.view.ReadGrid(c), out.view.WriteGrid(c)
		for i := range c.Indices() {
			to.Set(i.X, i.Y, from.At(i.X, i.Y))
		}
		return nil
	}, in.view.In(), out.view.Out()).GPU(cudaworker.Library("copy", func(c *cudaworker.Call) error {
		from := cuda.Rows{Address: cuda.Pointer(c.Read(in.view)), Pitch: uint64(4 * c.Stride(in.view))}
		to := cuda.Rows{Address: cuda.Pointer(c.Write(out.view)), Pitch: uint64(4 * c.Stride(out.view))}
		return p.library.CopyRows(to, from, uint64(4*out.width), uint64(out.height), cuda.Stream(c.Stream()))
	}))
}

func (p *program) stretch() (s stretch) {
	for range 1 + p.below(4) {
		s = append(s, p.effect())
	}
	s.apply()
	return s
}

func (p *program) must(err error) {
	if err != nil {
		p.Fatal(err)
	}
}

func (p *program) steps() map[string]func(*rapid.T) {
	return map[string]func(*rapid.T){
		"spawn": func(*rapid.T) { p.stretch().spawn(p.rt) },
		"read":  func(*rapid.T) { t := p.pick(); p.must(t.compare(p.ctx, t.view.Get)) },
		"keep":  func(*rapid.T) { p.pick().view.Keep(gears.Device(p.below(3))) },
		"end": func(*rapid.T) {
			array := p.below(len(p.sheets))
			if whole := p.sheets[array].favourite[0]; p.below(2) == 0 {
				whole.view.Release()
			} else {
				p.must(whole.compare(p.ctx, whole.view.Take))
			}
			p.renew(array)
		},
		"replay": func(*rapid.T) {
			s := p.stretch()
			recording := gears.Record(func(o gears.Owner, _ struct{}) { s.spawn(o) })
			recording.Replay(p.rt, struct{}{})
			recording.Replay(p.rt, struct{}{})
			s.apply()
		},
		"nest": func(*rapid.T) {
			s := p.stretch()
			p.rt.Go(gears.Func("parent", func(c *gears.Context) error { s.spawn(c); return nil },
				p.sheets[0].whole.InOut(), p.sheets[1].whole.InOut(), p.sheets[2].whole.InOut(), p.total.InOut()))
		},
		"request": func(*rapid.T) {
			p.scopes = append(p.scopes, p.rt.NewScope(p.ctx))
			p.stretch().spawn(p.scopes[len(p.scopes)-1])
		},
		"abandon a reader": func(*rapid.T) {
			in, s := p.pick(), p.rt.NewScope(p.ctx)
			own := gears.NewArray[uint32](s, in.width+4, in.height).Tile(4, 0, 4+in.width, in.height)
			s.Go(tripleGear(in.view, own).Iterate(in.width, in.height))
			s.Go(weighGear(own, gears.NewValue[uint32](s, 0)).Iterate(in.width, in.height))
			time.Sleep(time.Duration(p.below(3)) * 50 * time.Microsecond)
			p.must(s.Close())
		},
	}
}

// gpu draws a simulated one, and returns what checks it after Close.
func (p *program) gpu() (gears.Option, func() error) {
	sim, meter := simcuda.New(simcuda.Config{Seed: rapid.Uint64().Draw(p.T, "delays")}), new(gputest.Meter)
	if p.library = sim; p.below(3) == 2 {
		meter.Refuse = []int{1 + p.below(10), 1 + p.below(20)}
	}
	streamBytes := 64 * p.below(2)
	limit := p.width * p.height * rapid.SampledFrom([]int{1 << 16, 2, 5, 10, 20, 100}).Draw(p.T, "limit")
	option := cudaworker.Required(sim.Option(), meter.Option(), cudaworker.MemoryLimit(limit), func(s *cuda.Settings) { s.StreamBytes, s.Eager = streamBytes, true })
	return option, func() error { return errors.Join(sim.Audit(), meter.Within(limit)) }
}

func TestSimulatedGPUs(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
		defer cancel()
		shape := rapid.SampledFrom([][2]int{{8, 4}, {16, 6}, {96, 1}, {36, 3}}).Draw(t, "shape")
		p := &program{world: world{T: t, width: shape[0], height: shape[1]}, ctx: ctx}
		options := []gears.Option{gears.WithCPUs(1 + p.below(3)), gears.WithPreferred([]gears.Device{gears.GPU, gears.Anywhere}[p.below(2)])}
		var audits []func() error
		for range 1 + p.below(2) {
			option, check := p.gpu()
			options, audits = append(options, option), append(audits, check)
		}
		if len(audits) > 1 {
			p.library = nil
		}
		rt, err := audit.Start(t, options...)
		p.must(err)
		defer rt.Close()
		(*meta.Scope)(rt.Scope).Scramble(rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "placement"), 0)).IntN)

		p.rt, p.total = rt, gears.NewValue[uint32](rt, 0)
		p.shapes = []rectangle{{0, 0, p.width, p.height}, p.rectangle(), p.rectangle(), p.rectangle()}
		for array := range p.sheets {
			p.renew(array)
		}
		t.Repeat(p.steps())
		for _, s := range p.sheets {
			p.must(s.favourite[0].compare(ctx, s.whole.Get))
		}
		if total, err := p.total.Get(ctx); err != nil || total != p.modelTotal {
			t.Fatalf("the total is %d, %v; want %d", total, err, p.modelTotal)
		}
		for _, s := range append(p.scopes, rt.Scope) {
			p.must(s.Wait(ctx))
		}
		p.must(rt.Close())
		for _, audit := range audits {
			p.must(audit())
		}
	})
}
