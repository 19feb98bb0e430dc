package stress

import (
	"fmt"
	"strings"

	"github.com/gogears/gogears/cudaworker"
	"github.com/gogears/gogears/gears"
	"github.com/gogears/gogears/internal/cuda"
)

// A workload goes on after an error, as a careless program would.
type workload struct {
	name string
	run  func(*job)
	// tight says that it needs a GPU with only tightLimit bytes, times its scale.
	tight bool
	// whole says that its data is not to be cut into slabs, of which there would be hundreds.
	whole bool
	// reaches has driver methods that show it to do what its name says.
	reaches []string
	counts  func(gears.Stats) bool
}

const (
	tightLimit  = 3000
	streamBytes = 128 // slabs are four times that
)

var workloads = []workload{
	{name: "transfers", run: transfers, whole: true, reaches: []string{"LockHost", "Zero"}},
	{name: "streaming", run: streaming, counts: func(s gears.Stats) bool { return s.Launches > s.Gears }},
	{name: "graphs", run: graphs, reaches: []string{"LaunchChain", "UpdateChain"}},
	{name: "fusion", run: fusion, counts: func(s gears.Stats) bool { return s.Fused > 0 }},
	{name: "eviction", run: eviction, tight: true, counts: func(s gears.Stats) bool { return s.Evictions > 0 }},
	{name: "ring", run: ring, tight: true, counts: func(s gears.Stats) bool { return s.Launches > 2*s.Gears }},
	{name: "views", run: views, reaches: []string{"CopyRows"}},
	{name: "libraries", run: libraries, reaches: []string{"CopyRows"}},
	{name: "faults", run: faults, counts: func(s gears.Stats) bool { return s.Failed == 1 && s.Skipped > 0 }},
	{name: "nesting", run: nesting},
	{name: "dataflow", run: dataflow},
	{name: "request", run: request},
	{name: "tiny", run: tiny},
}

// transfers has a small array, and one that is staged in chunks until it earns page-locking.
func transfers(j *job) {
	const lockable = 33_000
	small, large := j.zeros(5), twinOf(j, ramp(lockable, 0))
	j.step(1, small, 3)
	j.check(small)
	for round := range uint32(3) {
		j.step(round, large, 4)
		j.check(large)
		if fresh := ramp(lockable-2, round); j.ok(large.CopyFrom(j.ctx, fresh, 2)) {
			copy(large.want[2:], fresh)
		}
	}
	j.step(9, large, 4)
	j.ok(large.compare(large.Take(j.ctx)))
}

func streaming(j *job) {
	n := 500 * j.scale
	in, a := j.input(n), j.zeros(n)
	for round := range uint32(2) { // the second time, the result is expected on the host
		j.together(a, func() {
			j.offset(round, in, a)
			j.step(2, a, n)
			j.spawn(j.body("look", func(c *gears.Context) { a.Read(c) }, a.In()))
		})
		j.check(a)
		in = twinOf(j, ramp(n, 1))
	}
}

type rotation struct {
	a, b *gears.Array[uint32]
	k    uint32
}

const rotationsRecorded = 3

var rotations = gears.Record(func(o gears.Owner, r rotation) {
	for range rotationsRecorded {
		gears.Go(o, rotateGear(r.a, r.b).Iterate(r.b.Len()))
		gears.Go(o, stepGear(r.k, r.a).Iterate(1))
	}
})

// graphs has a long run of launches, and replays that repeat and that differ.
func graphs(j *job) {
	a, b := twinOf(j, ramp(3, 1)), twinOf(j, ramp(3, 5))
	j.together(a, func() {
		for range 24 {
			j.rotate(a, b)
			j.rotate(b, a)
		}
	})
	for _, k := range []uint32{1, 1, 1, 1, 2, 3} {
		j.point(outside)
		rotations.Replay(j.Scope, rotation{a.Array, b.Array, k})
		for range rotationsRecorded {
			for x := range b.want {
				rotate(gears.Index{X: x}, a.want, b.want)
			}
			step(gears.Index{}, k, a.want)
		}
		j.ok(j.Wait(j.ctx))
	}
	j.check(a)
	j.check(b)
}

// fusion has a chain to fuse, and independent gears to batch.
func fusion(j *job) {
	n := 20 * j.scale
	in, a, between := j.input(n), j.zeros(n), j.zeros(n)
	var many []twin
	for range 6 {
		many = append(many, j.zeros(n))
	}
	for round := range uint32(2) {
		j.together(a, func() {
			j.step(round, a, n)
			j.offset(1, in, between)
			j.step(2, between, n)
			j.rotate(between, a)
			j.step(3, a, n)
			for _, each := range many {
				j.offset(round, a, each)
			}
		})
		j.check(a)
	}
	for _, each := range many {
		j.check(each)
	}
}

func eviction(j *job) {
	n := tightLimit / 4 / 3 * j.scale
	all := []twin{j.input(n), j.zeros(n), twinOf(j, ramp(n, 3)), j.zeros(n), j.zeros(n)}
	for round := range 2 {
		for i, a := range all[1:] {
			j.over(3, rotateGear(all[i].Array, a.Array), func(at gears.Index) { rotate(at, all[i].want, a.want) })
		}
		j.check(all[1+round])
	}
	for _, a := range all[1:] {
		j.check(a)
	}
}

// ring has arrays that do not fit, one of which is updated in place.
func ring(j *job) {
	n := tightLimit / 3 * j.scale
	in, a, out := j.input(n), twinOf(j, ramp(n, 1)), j.zeros(n)
	j.together(a, func() {
		j.step(1, a, n)
		j.offset(2, a, out)
	})
	j.check(out)
	j.check(a)
	j.offset(3, in, out)
	j.check(out)
}

// views has tiles that read their halos, on both kinds of worker, and then the whole.
func views(j *job) {
	const side, tile = 8, 3
	from, to := twinOf(j, ramp(side*side, 1), side, side), twinOf(j, make([]uint32, side*side), side, side)
	for round := range 3 {
		for n := range 4 {
			x, y := 1+n%2*tile, 1+n/2*tile
			out := to.Tile(x, y, x+tile, y+tile)
			j.spawn(blurGear(from.Tile(x, y, x+tile, y+tile).Halo(1), out).Iterate(tile, tile).On([]gears.Device{gears.Anywhere, gears.CPU}[(n+round)%4/3]))
			for i := range tile * tile {
				at := (y+i/tile)*side + x + i%tile
				to.want[at] = from.want[at-1] + 3*from.want[at+1] + from.want[at-side] + 5*from.want[at+side]
			}
		}
		from, to = to, from
	}
	j.check(twin{from.Tile(0, 1, side, 3), from.want[side : 3*side]})
	j.step(1, from, side*side)
	j.check(from)
	j.check(to)
}

var handles = &cudaworker.PerStream[uintptr]{Create: func(c *cudaworker.Call) (uintptr, error) { return c.Stream(), nil }}

// libraries copies by way of scratch memory.
func libraries(j *job) {
	const n = 10
	a, b := twinOf(j, ramp(n, 1)), j.zeros(n)
	library := cudaworker.Library("copy", func(c *cudaworker.Call) error {
		j.point(inGear)
		stream, err := handles.Get(c)
		if err != nil {
			return err
		}
		scratch, err := c.Scratch(4 * n)
		if err != nil {
			return err
		}
		row := func(address uintptr) cuda.Rows { return cuda.Rows{Address: cuda.Pointer(address), Pitch: 4 * n} }
		if err := j.driver.CopyRows(row(scratch), row(c.Read(a)), 4*n, 1, cuda.Stream(stream)); err != nil {
			return err
		}
		return j.driver.CopyRows(row(c.Write(b)), row(scratch), 4*n, 1, cuda.Stream(stream))
	})
	for round := range uint32(3) {
		j.step(round, a, n)
		j.spawn(j.body("copy", func(c *gears.Context) { copy(b.Write(c), a.Read(c)) }, a.In(), b.Out()).GPU(library))
		copy(b.want, a.want)
		j.rotate(b, a)
	}
	j.check(a)
	j.check(b)
}

// faults has a kernel that fails among others, and a reduction.
func faults(j *job) {
	const n = 40
	good, bad, total := twinOf(j, ramp(n, 0)), j.zeros(n), gears.NewValue[uint32](j, 0)
	j.over(n, tripGear(-1, good.Array), func(i gears.Index) { trip(i, -1, good.want) })
	j.spawn(tripGear(7, bad.Array).Iterate(n))
	j.spawn(rotateGear(good.Array, bad.Array).Iterate(n))
	j.spawn(sumGear(good.Array, total).Iterate(n))
	if _, err := bad.Get(j.ctx); err == nil {
		j.ok(fmt.Errorf("%w: a failed array reads as good", errWrong))
	} else if !strings.Contains(err.Error(), "tripped") {
		j.ok(err)
	}
	checkValue(j, total, n*(n+1)/2)
	j.offset(1, good, bad)
	j.check(bad)
	_ = j.Wait(j.ctx) // which has the same failures again
}

// nesting has children, continuations, an iterator, and children on the GPU.
func nesting(j *job) {
	var fibonacci func(n int, out *gears.Value[int]) gears.Gear
	fibonacci = func(n int, out *gears.Value[int]) gears.Gear {
		return j.body("fibonacci", func(c *gears.Context) {
			if n < 2 {
				*out.Write(c) = n
				return
			}
			a, b := gears.EmptyValue[int](c), gears.EmptyValue[int](c)
			c.Go(fibonacci(n-1, a))
			c.Go(fibonacci(n-2, b))
			c.Goto(j.body("add", func(c *gears.Context) { *out.Write(c) = a.Read(c) + b.Read(c) }, a.In(), b.In(), out.Out()))
		}, out.Out())
	}
	result, a := gears.EmptyValue[int](j), j.zeros(6)
	j.spawn(fibonacci(5, result))
	j.spawn(j.body("parent", func(c *gears.Context) {
		own := gears.FromSlice(c, ramp(6, 1))
		c.Go(stepGear(1, own).Iterate(6))
		c.Go(offsetGear(2, own, a.Array).Iterate(6))
		c.Release(own)
	}, a.Out()))
	j.spawn(j.body("double", func(c *gears.Context) {
		for i := range c.Indices() {
			a.Write(c)[i.X] *= 2
		}
	}, a.InOut()).Iterate(6))
	for i := range a.want {
		a.want[i] = 2 * (3*uint32(i+1) + 3)
	}
	checkValue(j, result, 5)
	j.check(a)
}

func (j *job) add(to *gears.Value[int], k int, from ...*gears.Value[int]) gears.Gear {
	args := []gears.Arg{to.InOut()}
	for _, v := range from {
		args = append(args, v.In())
	}
	return j.body("add", func(c *gears.Context) {
		*to.Write(c) += k
		for _, v := range from {
			*to.Write(c) += v.Read(c)
		}
	}, args...)
}

// dataflow has consumers before their producers, a promise, a spawner and gears that commute.
func dataflow(j *job) {
	promised, late, total := gears.EmptyValue[int](j), gears.EmptyValue[int](j), gears.NewValue(j, 0)
	j.spawn(j.add(total, 1, promised))
	j.spawn(j.add(total, 1, late))
	for range 3 {
		j.spawn(j.add(total, 10).Commute(total))
	}
	promise, done, kept := promised.Promise(), j.Spawner(), make(chan error)
	go func() {
		j.spawn(j.add(late, 100))
		done()
		j.point(outside)
		kept <- promise.Set(1000)
	}()
	checkValue(j, total, 1132)
	j.ok(<-kept)
}

// request stays out of the graph, and borrows outer data.
func request(j *job) {
	table, answer := j.input(4), gears.EmptyValue[int](j)
	for range 4 {
		j.spawn(j.body("look up", func(c *gears.Context) { *answer.Write(c) += int(table.Read(c)[2]) }, table.In(), answer.InOut()))
	}
	checkValue(j, answer, 4*int(table.want[2]))
}

// tiny has enough small gears for express runs and waves. Only a few have points.
func tiny(j *job) {
	const width, rounds, pointEvery = 32, 100, 257
	var all [width]*gears.Value[uint32]
	var want [width]uint32
	stir := func(v uint32, times int) uint32 {
		for range times {
			v = v*0x9e3779b9 + 1
		}
		return v
	}
	for i := range all {
		all[i] = gears.NewValue[uint32](j, 0)
	}
	for n := range width * rounds {
		v, times := all[n%width], 1+300*(2*n/(width*rounds))
		want[n%width] = stir(want[n%width], times)
		j.Go(gears.Func("stir", func(c *gears.Context) error {
			if n%pointEvery == 0 {
				j.point(inGear)
			}
			*v.Write(c) = stir(v.Read(c), times)
			return nil
		}, v.InOut()))
	}
	j.ok(j.Wait(j.ctx))
	for i, v := range all[:3] {
		checkValue(j, v, want[i])
	}
}
