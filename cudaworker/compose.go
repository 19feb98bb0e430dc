package cudaworker

import (
	"cmp"
	"encoding/binary"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/gogears/gogears/internal/cuda"
	"github.com/gogears/gogears/ptx"
)

// compositions are the fused and batched kernels that windows have called for.
// Compiling one takes as long as thousands of launches, so it has to be earned: the
// same call must come again, and the calls must add up to a saving. Meanwhile, and
// while a goroutine compiles, the gears are launched one by one.
type compositions struct {
	byKey  map[string]*composition
	loaded int
	most   int // that may be loaded
	eager  bool
	clock  uint64 // counts the calls

	compiling *composition
	compiled  chan compilation
	// Compiling takes a tenth of the time at most, once an allowance is spent.
	restUntil time.Time
}

type composition struct {
	calls    int
	missed   time.Duration // what it would have saved so far
	lastCall uint64
	refused  bool // by the driver, for good

	module   cuda.Module
	function *function // nil unless it is loaded
	used     positions // the last flights that it ran
}

// A recipe makes a module, on any goroutine.
type recipe struct {
	entry string
	make  func() (*ptx.Module, error)
}

type compilation struct {
	module   cuda.Module
	function *function
	took     time.Duration
}

const (
	maxLoaded = 128
	maxKnown  = 4096

	launchTime = 1300 * time.Nanosecond // in a convoy
	earned     = 500 * time.Microsecond
	// A single call that saves this much is worth waiting for the compiler.
	worthWaiting = 60 * time.Millisecond

	restPerCompile = 10
	allowance      = 300 * time.Millisecond
)

func launchesSaved(gears int) time.Duration { return time.Duration(gears-1) * launchTime }

func appendKey(key []byte, n int) []byte { return binary.AppendUvarint(key, uint64(n)) }

func (cs *compositions) init(settings cuda.Settings) {
	cs.byKey, cs.compiled = map[string]*composition{}, make(chan compilation, 1)
	cs.most, cs.eager = cmp.Or(settings.MaxComposed, maxLoaded), settings.Eager
}

// composed returns the kernel with the key if it is loaded, and otherwise notes
// what it would have saved.
func (l *loop) composed(key []byte, saves time.Duration, describe func() recipe) *composition {
	cs := &l.compositions
	c := cs.find(key)
	if c.function == nil && !c.refused {
		var patience time.Duration
		if cs.eager {
			patience = time.Hour
		} else if saves >= worthWaiting {
			patience = saves
		}
		cs.collect(0)
		c.calls, c.missed = c.calls+1, c.missed+saves
		if c.function == nil && !c.refused && cs.compiling == nil && (patience > 0 || cs.hasEarned(c)) {
			l.startCompiling(c, describe())
		}
		if cs.compiling == c {
			cs.collect(patience)
		}
	}
	if c.function == nil || c.refused {
		return nil
	}
	return c
}

func (cs *compositions) hasEarned(c *composition) bool {
	return c.calls > 1 && c.missed >= earned && time.Until(cs.restUntil) <= 0
}

func (cs *compositions) find(key []byte) *composition {
	c := cs.byKey[string(key)]
	if c == nil {
		if len(cs.byKey) >= maxKnown {
			maps.DeleteFunc(cs.byKey, func(_ string, c *composition) bool { return c.function == nil && c != cs.compiling })
		}
		c = new(composition)
		cs.byKey[string(key)] = c
	}
	cs.clock++
	c.lastCall = cs.clock
	return c
}

func (l *loop) startCompiling(c *composition, r recipe) {
	cs := &l.compositions
	stale := l.evict()
	if cs.loaded >= cs.most {
		return
	}
	cs.compiling = c
	go func() {
		var result compilation
		start := time.Now()
		err := l.use(func() (err error) {
			for _, module := range stale {
				err = errors.Join(err, l.driver.UnloadModule(module))
			}
			if err == nil {
				result.module, result.function, err = l.build(r)
			}
			return err
		})
		result.took = time.Since(start)
		if err != nil {
			l.graph.Log().Warn().Err(err).Str("entry", r.entry).Msg("gears will not share a launch")
		} else {
			l.graph.Log().Debug().Str("entry", r.entry).Dur("took", result.took).Msg("kernel composed")
		}
		cs.compiled <- result
	}()
}

// build compiles a module that, unlike those of [modules], may be unloaded.
func (d *device) build(r recipe) (cuda.Module, *function, error) {
	source, err := r.make()
	if err != nil {
		return 0, nil, err
	}
	entry, err := source.Entry(r.entry)
	if err != nil {
		return 0, nil, err
	}
	module, err := d.driver.LoadModule(source.Source())
	if err != nil {
		return 0, nil, err
	}
	f, err := d.function(module, entry)
	if err != nil {
		return 0, nil, errors.Join(err, d.driver.UnloadModule(module))
	}
	return module, f, nil
}

// collect takes the compiler's result, if it comes in time.
func (cs *compositions) collect(patience time.Duration) {
	if cs.compiling == nil || patience == 0 && len(cs.compiled) == 0 {
		return
	}
	var late <-chan time.Time
	if patience > 0 {
		late = time.After(patience)
	}
	select {
	case <-late:
	case result := <-cs.compiled:
		c := cs.compiling
		c.module, c.function, c.refused, cs.compiling = result.module, result.function, result.function == nil, nil
		if !c.refused {
			cs.loaded++
		}
		if earliest := time.Now().Add(-restPerCompile * allowance); cs.restUntil.Before(earliest) {
			cs.restUntil = earliest
		}
		cs.restUntil = cs.restUntil.Add(restPerCompile * result.took)
	}
}

// evict makes room, if there is none, by forgetting the quarter of the loaded
// kernels that were called for longest ago. It returns their modules.
func (l *loop) evict() (stale []cuda.Module) {
	cs := &l.compositions
	if cs.loaded < cs.most {
		return nil
	}
	var idle []*composition
	for _, c := range cs.byKey {
		if c.function != nil && l.reached(&c.used) {
			idle = append(idle, c)
		}
	}
	if len(idle) == 0 || l.forgetChains() != nil { // their graphs may name the functions
		return nil
	}
	slices.SortFunc(idle, func(a, b *composition) int { return cmp.Compare(a.lastCall, b.lastCall) })
	for _, c := range idle[:min(len(idle), ceilDiv(cs.most, 4))] {
		stale = append(stale, c.module)
		delete(l.functions.shared, c.function.handle)
		*c = composition{}
		cs.loaded--
	}
	return stale
}

// sendComposed sends the launcher's parameters for a part of the window, and
// reports whether the driver took them.
func (l *loop) sendComposed(s *stream, c *composition, grid, block [3]int, sharedBytes int) bool {
	launch := &l.launcher.launch
	launch.Function, launch.Stream = c.function.handle, s.handle
	launch.Grid, launch.Block, launch.Shared = sides(grid), sides(block), uint32(sharedBytes)
	if err := l.classify(l.send(s, s.window.first, c.function, launch)); err != nil {
		l.graph.Log().Warn().Err(err).Str("entry", c.function.entry.Name).Msg("gears will not share a launch")
		c.refused = true
		return false
	}
	c.used[s.number] = s.launched
	l.launches.Add(1)
	return true
}

func (cs *compositions) unload(driver cuda.Driver) (err error) {
	cs.collect(time.Hour)
	for _, c := range cs.byKey {
		if c.function != nil {
			err = errors.Join(err, driver.UnloadModule(c.module))
		}
	}
	return err
}
