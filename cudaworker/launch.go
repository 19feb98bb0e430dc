package cudaworker

import (
	"github.com/gogears/gogears/context"
	"github.com/gogears/gogears/internal/cuda"
	"github.com/gogears/gogears/worker"
)

// launcher is what the loop reuses from launch to launch.
type launcher struct {
	launch cuda.Launch
	words  []uint64 // the parameters' values
	faults faults
}

// launch sends off a gear whose data and code are in place. If it returns an
// error, the gear has no flight.
func (l *loop) launch(c *context.Context, k *worker.Kernel, fn *function, g *geometry) error {
	if err := l.allowShared(k, fn); err != nil {
		return err
	}
	if k.Generated != nil {
		if err := l.launcher.faults.create(l.device); err != nil {
			return err
		}
	}
	f, m := l.board(c), member{function: fn, geometry: *g}
	f.kernel = k
	if k.Generated != nil {
		f.producers = l.producers(f.producers, c, context.In)
		for _, p := range f.producers {
			p.users++
		}
		m.fuses = k.Generated.Fuses(c.Extent(), c.Args())
		f.uncertain = k.CanFail() && (!m.fuses || k.Generated.Fragment.Fails) || len(f.producers) > 0
	}
	l.runner.Started()
	if m.flight = f; m.gains() {
		l.written(c)
		l.gather(&m)
		return nil
	}
	s := l.takeOff(f, g.tiny())
	if err := l.launchSlices(f, s, s.launched+1, fn, g); err != nil {
		// Its successors have not been released, and will find the outputs failed.
		c.Fail(c.Failure(l.classify(err)), true, nil)
		f.reported = true
	} else {
		l.written(c)
	}
	l.depart(f, s)
	return nil
}

func (l *loop) written(c *context.Context) {
	for _, a := range c.Accesses() {
		if a.Mode.Writes() {
			a.Meta.Written(l.place)
		}
	}
}

// launchSlices sends f as a part of the flights from the number lowest on.
func (l *loop) launchSlices(f *flight, s *stream, lowest uint64, fn *function, g *geometry) error {
	if err := l.Err(); err != nil {
		return err
	}
	l.stopwatch.cover(f.gear)
	args := f.gear.Args()
	words := appendArgs(l.launcher.words[:0], f.gear, l.place, nil)
	launch := &l.launcher.launch
	launch.Function, launch.Stream = fn.handle, s.handle
	launch.Shared = uint32(f.kernel.SharedBytes)
	part := g.start
	for more := true; more; more = part.advance(g) {
		words = l.appendHidden(words[:len(args)], f, fn, g, &part)
		launch.Grid, launch.Block, launch.Params = part.grid, part.block, fn.entry.Pack(launch.Params, words)
		if err := l.send(s, lowest, fn, launch); err != nil {
			return err
		}
		l.launches.Add(1)
	}
	l.launcher.words = words
	return nil
}

func appendArgs(words []uint64, c *context.Context, p context.Place, moved func(*context.Meta) (uint64, bool)) []uint64 {
	for _, arg := range c.Args() {
		var word uint64
		known := false
		if moved != nil && arg.IsData() {
			word, known = moved(arg.Meta)
		}
		if !known {
			word = arg.At(p)
		}
		words = append(words, word)
	}
	return words
}

// appendRange adds the indices that some blocks cover, if the extent starts at origin.
func (g *geometry) appendRange(words []uint64, origin context.Index, part *slice) []uint64 {
	first, size, at := &part.first, &part.size, [...]int{origin.X, origin.Y, origin.Z}
	for axis := range first {
		words = append(words, uint64(at[axis]+first[axis]*g.tile[axis]))
	}
	for axis := range first {
		words = append(words, uint64(at[axis]+min((first[axis]+size[axis])*g.tile[axis], g.extent[axis])))
	}
	return words
}

// appendWords adds where a generated kernel reports a failure, and learns of others.
func (fs *faults) appendWords(words []uint64, f *flight) []uint64 {
	var producers [worker.Producers]uint64
	for i, p := range f.producers {
		producers[i] = fs.word(p)
	}
	return append(append(words, fs.word(f), fs.record(f)), producers[:]...)
}

// appendHidden adds the parameters that follow the gear's own.
func (l *loop) appendHidden(words []uint64, f *flight, fn *function, g *geometry, part *slice) []uint64 {
	switch {
	case f.kernel.Generated != nil && !f.uncertain:
		// With no failure word, a replayed launch is the same to the last bit.
		words = append(g.appendRange(words, context.Index{}, part), make([]uint64, 2+worker.Producers)...)
	case f.kernel.Generated != nil:
		words = l.launcher.faults.appendWords(g.appendRange(words, context.Index{}, part), f)
	case fn.entry.Sliced:
		for _, n := range [...]int{part.first[0], part.first[1], part.first[2], g.grid[0], g.grid[1], g.grid[2]} {
			words = append(words, uint64(n))
		}
	}
	return words
}

func sides(v [3]int) [3]uint32 { return [3]uint32{uint32(v[0]), uint32(v[1]), uint32(v[2])} }
