package gearstest

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"

	meta "github.com/gogears/gogears/context"
	"github.com/gogears/gogears/gearstest/internal/deep"
)

// The ways to split an iterator.
const (
	whole = iota
	forwards
	backwards
	shuffled
	splits
)

var splitNames = [splits]string{forwards: "one by one, unseen by each other", backwards: "backwards", shuffled: "out of order"}

// A chunk is the points from lo up to hi.
type chunk struct{ lo, hi int }

// chunks cuts the iterator. The outputs are compared after each chunk, so there are fewer
// if those are large. The first half are then single indices, since neighbours conflict most.
func (e *execution) chunks(watched []*trail) []chunk {
	const most, comparing = 1024, 4 << 20
	n, size := 4, 1
	for _, t := range watched {
		size += len(t.last)
		n = min(max(comparing/size, 8), most)
	}
	n = min(n, e.points)
	chunks, at := make([]chunk, n), 0
	for i := range chunks {
		length := (e.points - at) / (n - i)
		if i < n/2 {
			length = 1
		}
		chunks[i], at = chunk{at, at + length}, at+length
	}
	switch e.cut {
	case backwards:
		slices.Reverse(chunks)
	case shuffled:
		rand.New(rand.NewPCG(e.gear.number, 0)).Shuffle(n, func(i, j int) { chunks[i], chunks[j] = chunks[j], chunks[i] })
	}
	return chunks
}

// A trail says which chunk has changed each byte of an output.
type trail struct {
	*datum
	last    []byte
	changer []uint16 // one more than its number
	// If merged is set, each chunk finds the output as the gear did, and its changes are
	// kept here. So a store shows even if an earlier chunk has stored the same.
	merged reflect.Value
}

// watches leaves out a kernel in Go, all of which the interpreter has seen, and a failed
// output, whose bytes at the start are unknown.
func (e *execution) watches(d *datum) bool {
	synchronized := slices.Contains(e.synchronized, e.name) || e.launch != nil && e.launch.atomics
	return d.Mode.Writes() && !e.generated() && !synchronized && (d.Meta.Good() || d.Meta.Fresh())
}

func (e *execution) watch(d *datum) *trail {
	t := &trail{datum: d, last: deep.Bytes(d.before), changer: make([]uint16, d.Meta.Bytes())}
	if e.cut == forwards && !d.Meta.HoldsPointers() {
		t.merged = clone(d.before)
	}
	return t
}

// iterate runs the body over the iterator.
func (e *execution) iterate(loop *meta.Loop) {
	if e.cut == whole {
		e.runner.RunRange(e.c, 0, e.points)
		return
	}
	var watched []*trail
	for _, d := range e.data {
		if e.watches(d) {
			watched = append(watched, e.watch(d))
		}
	}
	chunks, end := e.chunks(watched), e.points
	for number, c := range chunks {
		if c.lo >= end {
			continue
		}
		if e.runner.RunRange(e.c, c.lo, c.hi); end == e.points && loop.Outcome().Failed {
			end = c.lo // an earlier index may yet fail, and its error is the gear's
		}
		for _, t := range watched {
			if at, other, clash := t.advance(number); clash {
				e.find(conflict, "two indices write one element",
					fmt.Sprintf("In %v, %s and %s both write %s of %v.", e.gear, e.indices(chunks[other]), e.indices(c), elementAt(t.Meta, at/int(t.Meta.Elem().Size())), t.Meta),
					"Chunks run at once. Give each index its own element, or use gears.Reduce.",
					fmt.Sprintf("If the body takes a lock or uses atomics, pass gearstest.Synchronized(%q).", e.name))
			}
		}
	}
	for _, t := range watched {
		if t.merged.IsValid() && !bytes.Equal(deep.Bytes(t.merged), t.last) {
			_ = t.Meta.Poke(t.merged) // a body has written it
		}
	}
}

func (e *execution) generated() bool { return e.kernel != nil && e.kernel.Generated != nil }

// advance returns a byte that a chunk has changed after another did.
func (t *trail) advance(number int) (at, other int, clash bool) {
	const stride = 256
	now, last := deep.Bytes(t.Meta.Peek()), t.last
	var merged []byte
	switch {
	case bytes.Equal(now, last):
		return 0, 0, false
	case t.merged.IsValid():
		merged = deep.Bytes(t.merged)
		_ = t.Meta.Poke(t.before) // the body has written it
	default:
		t.last = now
	}
	for lo := 0; lo < len(now); lo += stride {
		hi := min(lo+stride, len(now))
		if bytes.Equal(now[lo:hi], last[lo:hi]) {
			continue
		}
		for at = lo; at < hi; at++ {
			if now[at] == last[at] {
				continue
			}
			if t.changer[at] != 0 {
				return at, int(t.changer[at] - 1), true
			}
			if t.changer[at] = uint16(number + 1); merged != nil {
				merged[at] = now[at]
			}
		}
	}
	return 0, 0, false
}

func (e *execution) indices(c chunk) string {
	extent := e.c.Extent()
	index := func(point int) string {
		return coordinates([3]int{point % extent.X, point / extent.X % extent.Y, point / extent.X / extent.Y}, sidesOf(extent))
	}
	if c.hi-c.lo == 1 {
		return "index " + index(c.lo)
	}
	return fmt.Sprintf("one of the indices %s to %s", index(c.lo), index(c.hi-1))
}

func sidesOf(extent meta.Index) [3]int { return [3]int{extent.X, extent.Y, extent.Z} }

// coordinates prints as many as the sides need.
func coordinates(at, sides [3]int) string {
	switch {
	case sides[2] > 1:
		return fmt.Sprintf("(%d, %d, %d)", at[0], at[1], at[2])
	case sides[1] > 1:
		return fmt.Sprintf("(%d, %d)", at[0], at[1])
	}
	return fmt.Sprint(at[0])
}
