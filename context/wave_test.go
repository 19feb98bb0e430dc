package context

import (
	stdcontext "context"
	"reflect"
	"slices"
	"testing"
	"unsafe"

	"github.com/rs/zerolog"
	"pgregory.net/rapid"
)

// bench is a Graph whose workers a test plays by hand, on its own goroutine.
type bench struct {
	*Graph
	ready []*Context
}

func (b *bench) Submit(ready []*Context) { b.ready = append(b.ready, ready...) }
func (b *bench) SubmitOne(c *Context)    { b.ready = append(b.ready, c) }
func (*bench) Notify()                   {}

func newBench() *bench {
	b := &bench{Graph: NewGraph(stdcontext.Background(), zerolog.Nop())}
	b.SetCPUs(b, 1)
	return b
}

// drain runs all that is left, in an order that the test draws.
func (b *bench) drain(t *rapid.T, r *Runner) {
	for r.Flush(); len(b.ready) > 0 || b.Backlog() > 0; r.Flush() {
		if len(b.ready) == 0 {
			r.Link()
			continue
		}
		i := rapid.IntRange(0, len(b.ready)-1).Draw(t, "next")
		c := b.ready[i]
		b.ready = slices.Delete(b.ready, i, i+1)
		r.Run(c)
	}
}

// cells are ints in data gears, and what running their gears in spawn order gives.
type cells struct {
	metas     []Meta
	got, want []int
}

func newCells(s *Scope, n int) *cells {
	c := &cells{make([]Meta, n), make([]int, n), make([]int, n)}
	for i := range n {
		c.metas[i].InitValue(Origin{Scope: s}, reflect.TypeFor[int](), unsafe.Pointer(&c.got[i]))
	}
	return c
}

// spawn has a gear mix one cell into another, and call during when it is half done.
func (c *cells) spawn(s *Scope, to, from int, during func()) {
	c.want[to] = 31*c.want[to] + c.want[from] + 1
	s.Go(NewGear(&Code{Body: func(*Call) error {
		sum := 31*c.got[to] + c.got[from] + 1
		during()
		c.got[to] = sum
		return nil
	}}, []Arg{{Meta: &c.metas[from], Mode: In}, {Meta: &c.metas[to], Mode: InOut}}))
}

// Riders take turns at random, also in the middle of each other's gears, and the
// wave is broken at any of those moments.
func TestAWaveKeepsSpawnOrderWhereverItIsBroken(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		b, n := newBench(), rapid.IntRange(1, 400).Draw(t, "cells")
		data, breaker := newCells(b.root, n), b.NewRunner()
		var idle []*Runner
		for range rapid.IntRange(1, 8).Draw(t, "riders") {
			idle = append(idle, b.NewRunner())
		}
		gears := rapid.IntRange(1, 1500).Draw(t, "gears")
		untilBreak := rapid.IntRange(1, 2*gears).Draw(t, "break")
		step := func() {
			if untilBreak--; untilBreak == 0 {
				breaker.BreakWave()
			} else if len(idle) > 0 && b.Waving() {
				i := rapid.IntRange(0, len(idle)-1).Draw(t, "rider")
				r := idle[i]
				idle = slices.Delete(idle, i, i+1)
				r.Ride(rapid.Bool().Draw(t, "impatient"))
				idle = append(idle, r)
			}
		}
		reach := rapid.IntRange(0, n-1).Draw(t, "reach")
		for i := range gears {
			data.spawn(b.root, i%n, (i+reach+i/7%2)%n, step)
		}
		if !idle[0].BeginWave(len(idle)) || slices.ContainsFunc(idle, func(r *Runner) bool { return !r.JoinWave() }) {
			t.Fatal("no wave to join")
		}
		for b.Waving() && b.Stats().Gears < int64(gears) {
			step()
		}
		breaker.BreakWave()
		for _, r := range idle {
			r.LeaveWave()
			r.Flush()
		}
		b.drain(t, breaker)
		if !slices.Equal(data.got, data.want) || b.Stats().Gears != int64(gears) || b.root.settled.Load() != int64(gears) || !b.empty() {
			t.Fatalf("%d of %d gears ran and %d settled, giving\n%v, want\n%v", b.Stats().Gears, gears, b.root.settled.Load(), data.got, data.want)
		}
	})
}
