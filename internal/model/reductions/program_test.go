package reductions

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync/atomic"

	"pgregory.net/rapid"

	"github.com/gogears/gogears/gears"
)

// A program has this many totals, and as many arrays and bags. Bags are what gears
// commute on.
const each = 3

type step struct {
	Action      string
	Total, A, B int
	Device      gears.Device
	Fails       bool
	Yields      int // a body gives way so often, to shuffle the order
}

type program struct {
	Length int
	Steps  []step
	Way    string
}

var actions = []string{"trace", "stir", "stir by", "stir last", "body", "chunks", "reset", "note", "add", "add", "add twice", "bump", "bump"}

func programs(devices ...gears.Device) *rapid.Generator[program] {
	return rapid.Custom(func(t *rapid.T) program {
		failing, which := rapid.Bool().Draw(t, "failing"), rapid.IntRange(0, each-1)
		steps := rapid.Custom(func(t *rapid.T) step {
			s := step{
				Action: rapid.SampledFrom(actions).Draw(t, "action"), Total: which.Draw(t, "total"), A: which.Draw(t, "a"), B: which.Draw(t, "b"),
				Device: rapid.SampledFrom(devices).Draw(t, "device"), Yields: rapid.SampledFrom([]int{0, 0, 3, 50}).Draw(t, "yields"),
				Fails: failing && rapid.IntRange(0, 9).Draw(t, "fails") == 5,
			}
			if failing && s.Action == "add twice" { // whether a failure got from one bag to the other would depend on the order
				s.Action = "add"
			}
			return s
		})
		return program{
			Length: rapid.SampledFrom([]int{1, 40, 257, 1100}).Draw(t, "length"),
			Steps:  rapid.SliceOfN(steps, 4, 30).Draw(t, "steps"),
			Way:    rapid.SampledFrom([]string{"spawned", "children", "replayed", "scope"}).Draw(t, "way"),
		}
	})
}

// cell is a data gear in the model. A single value has one element.
type cell struct {
	values []mark
	failed bool
}

type sequential struct {
	totals, arrays, bags [each]cell
	traps                []mark // for each step: an element that it will meet if it fails
}

func newSequential(p program) *sequential {
	m := &sequential{traps: make([]mark, len(p.Steps))}
	for k := range each {
		m.totals[k].values, m.bags[k].values = []mark{mark(k)}, []mark{0}
		for i := range p.Length {
			m.arrays[k].values = append(m.arrays[k].values, mix(mark(i+1), mark(k)))
		}
	}
	return m
}

const noTrap = 0xdeadbeef

// run plays the program. The traps are set in the first round, and stay.
func (m *sequential) run(p program, first bool) {
	for n, s := range p.Steps {
		total, a, b := &m.totals[s.Total], &m.arrays[s.A], &m.arrays[s.B]
		sum := &total.values[0]
		if first {
			if m.traps[n] = noTrap; s.Fails {
				m.traps[n] = a.values[p.Length/2]
			}
		}
		switch s.Action {
		case "trace":
			*sum = reduced(*sum, gears.Index{X: p.Length, Y: 2, Z: 1}, func(i gears.Index) mark { return trace(i, mark(n)) }, mix)
		case "stir", "stir by", "stir last":
			failed := a.failed || slices.Contains(a.values, m.traps[n])
			failed = failed || s.Action != "stir" && b.failed || s.Action == "stir last" && total.failed
			*sum = reduced(*sum, line(p.Length), func(i gears.Index) mark {
				v := a.values[i.X]
				b.values[i.X] = mix(v, mark(i.X))
				return v
			}, mix)
			b.failed, total.failed = failed, total.failed || failed
		case "body":
			*sum, total.failed = mix(*sum, a.values[0]), total.failed || a.failed || s.Fails
		case "chunks":
			for chunk := range slices.Chunk(a.values, (p.Length+1023)/1024) {
				*sum = mix(*sum, mix(chunk[0], mark(len(chunk))))
			}
			total.failed = total.failed || a.failed || s.Fails
		case "reset":
			*sum, total.failed, m.bags[s.A] = mark(n), false, cell{values: []mark{1}}
		case "note":
			*sum, total.failed = mix(*sum, m.bags[s.A].values[0]), total.failed || m.bags[s.A].failed
		case "add", "add twice":
			for _, k := range s.bags() {
				m.bags[k].values[0] += *sum
				m.bags[k].failed = m.bags[k].failed || total.failed || s.Fails
			}
		case "bump":
			for i := range a.values {
				a.values[i] += *sum
			}
			a.failed = a.failed || total.failed
		}
	}
}

func (s step) bags() []int {
	if s.Action == "add" {
		return []int{s.A}
	}
	return []int{s.A, (s.A + 1) % each}
}

var errPlanned = errors.New("as planned")

type actual struct {
	totals, bags [each]*gears.Value[mark]
	arrays       [each]*gears.Array[mark]
	length       *gears.Value[int]
	inBag        [each]atomic.Int32
	collided     atomic.Bool
}

func (s step) work() error {
	for range s.Yields {
		runtime.Gosched()
	}
	if s.Fails {
		return errPlanned
	}
	return nil
}

func (r *actual) gear(n int, s step, trap mark) gears.Gear {
	total, a, b, bag := r.totals[s.Total], r.arrays[s.A], r.arrays[s.B], r.bags[s.A]
	stirring := stirGear(a, b, trap, total).On(s.Device)
	switch s.Action {
	case "trace":
		return traceGear(mark(n), total).Iterate(a.Len(), 2).On(s.Device)
	case "stir":
		return stirring.Iterate(a.Len())
	case "stir by":
		return stirring.IterateBy(r.length)
	case "stir last":
		return gears.Func("before", func(c *gears.Context) error {
			c.Goto(stirring.Iterate(a.Len()))
			return nil
		}, a.In(), b.InOut(), total.InOut())
	case "body":
		return gears.Reduce("body", total, mix, func(c *gears.Context) (mark, error) { return a.Read(c)[0], s.work() }, a.In())
	case "chunks":
		s.Yields = 0
		return gears.Reduce("chunks", total, mix, func(c *gears.Context) (mark, error) {
			lo, hi := c.Chunk()
			return mix(a.Read(c)[lo.X], mark(hi.X-lo.X)), s.work()
		}, a.In()).Iterate(a.Len())
	case "reset":
		return gears.Func("reset", func(c *gears.Context) error {
			*total.Write(c), *bag.Write(c) = mark(n), 1
			return nil
		}, total.Out(), bag.Out())
	case "note":
		return gears.Func("note", func(c *gears.Context) error {
			*total.Write(c) = mix(total.Read(c), bag.Read(c))
			return nil
		}, total.InOut(), bag.In())
	case "bump":
		return bumpGear(a, total).Iterate(a.Len()).On(s.Device).Commute(a)
	}
	return r.add(s)
}

func (r *actual) add(s step) gears.Gear {
	total := r.totals[s.Total]
	args, bags := []gears.Arg{total.In()}, []gears.Data(nil)
	for _, k := range s.bags() {
		args, bags = append(args, r.bags[k].InOut()), append(bags, r.bags[k])
	}
	return gears.Func("add", func(c *gears.Context) error {
		for _, k := range s.bags() {
			if r.inBag[k].Add(1) > 1 {
				r.collided.Store(true)
			}
			defer r.inBag[k].Add(-1)
			*r.bags[k].Write(c) += total.Read(c)
		}
		return s.work()
	}, args...).Commute(bags...)
}

// check runs the program, and compares all data gears with the model's. plant may spoil that.
func (p program) check(ctx context.Context, rt *gears.Runtime, plant func(*sequential)) error {
	m, r := newSequential(p), &actual{length: gears.NewValue(rt, p.Length)}
	all := []gears.Arg{r.length.In()}
	for k := range each {
		r.totals[k], r.bags[k] = gears.NewValue(rt, mark(k)), gears.NewValue[mark](rt, 0)
		r.arrays[k] = gears.FromSlice(rt, slices.Clone(m.arrays[k].values))
		all = append(all, r.totals[k].InOut(), r.bags[k].InOut(), r.arrays[k].InOut())
	}
	m.run(p, true)
	spawn := func(o gears.Owner, _ int) {
		for n, s := range p.Steps {
			gears.Go(o, r.gear(n, s, m.traps[n]))
		}
	}
	switch p.Way {
	case "spawned":
		spawn(rt, 0)
	case "children":
		rt.Go(gears.Func("parent", func(c *gears.Context) error { spawn(c, 0); return nil }, all...))
	case "replayed":
		recording := gears.Record(spawn)
		recording.Replay(rt, 0)
		recording.Replay(rt, 0)
		m.run(p, false)
	case "scope":
		s := rt.NewScope(ctx)
		defer s.Close()
		spawn(s, 0)
		_ = s.Wait(ctx) // each data gear has its error
	}
	plant(m)
	return r.compare(ctx, m)
}

func (r *actual) compare(ctx context.Context, m *sequential) (wrong error) {
	judge := func(what string, want cell, got []mark, err error) {
		planned := errors.Is(err, errPlanned) || errors.Is(err, gears.ErrPanic)
		if want.failed != planned || !planned && (err != nil || !slices.Equal(got, want.values)) {
			wrong = errors.Join(wrong, fmt.Errorf("%s: got %.4v, %w; want %v", what, got[:min(len(got), 3)], err, cell{want.values[:1], want.failed}))
		}
	}
	for k := range each {
		total, err := r.totals[k].Take(ctx)
		judge(fmt.Sprint("total ", k), m.totals[k], []mark{total}, err)
		bag, err := r.bags[k].Take(ctx)
		judge(fmt.Sprint("bag ", k), m.bags[k], []mark{bag}, err)
		values, err := r.arrays[k].Take(ctx)
		judge(fmt.Sprint("array ", k), m.arrays[k], values, err)
	}
	if r.collided.Load() {
		return errors.Join(wrong, errors.New("two gears had one bag at once"))
	}
	return wrong
}
