package analysis

import (
	"fmt"
	"slices"

	"github.com/gogears/gogears/internal/compiler/ir"
	"github.com/gogears/gogears/internal/compiler/source"
)

// Limit is the largest extent, in one dimension, at which two indices are not
// certain to conflict. Max is 0 where no conflict is proved.
type Limit struct {
	Max   int64
	Store *ir.Value
}

// Limits finds the conflicts among indices that a large enough extent makes
// certain: a store whose place ignores a coordinate, and a store to the place
// that another index also touches.
func Limits(k *ir.Kernel) (limits [3]Limit) {
	inputs, accesses := Inputs{}, certainAccesses(k.Body)
	lower := func(d int, most int64, store *ir.Value) {
		if limits[d].Max == 0 || most < limits[d].Max {
			limits[d] = Limit{most, store}
		}
	}
	for _, store := range accesses {
		if store.Op != ir.Store || store.Buffer.Space != ir.Global || inputs.Of(store.Args[0])&State != 0 {
			continue
		}
		for d := range limits {
			if inputs.Of(store.Args[0])&(X<<d) == 0 {
				lower(d, 1, store)
			}
		}
		if x := firstRepeat(k, store, inputs); x > 0 {
			lower(0, x, store)
		}
		step, _ := inputs.Step(store.Args[0])
		for _, other := range accesses {
			if gap := other.Imm - store.Imm; step != 0 && other.Buffer == store.Buffer && other.Args[0] == store.Args[0] && gap != 0 && gap%step == 0 {
				lower(0, max(gap/step, -gap/step), store)
			}
		}
	}
	return limits
}

// firstRepeat returns the first x, among the first few, at which a store goes
// where it went before, or 0.
func firstRepeat(k *ir.Kernel, store *ir.Value, inputs Inputs) int64 {
	_, offsets := newSweep(k.Index[0], ir.MaxThreads).split(store, func(v *ir.Value) bool { return inputs.Of(v)&X == 0 })
	seen := map[int64]bool{}
	for x, offset := range offsets {
		if seen[offset] {
			return int64(x)
		}
		seen[offset] = true
	}
	return 0
}

func certainAccesses(list []*ir.Value) (accesses []*ir.Value) {
	for _, v := range ir.Certain(list) {
		if v.Op.Accesses() && v.Op != ir.Zero {
			accesses = append(accesses, v)
		}
		accesses = append(accesses, certainAccesses(phaseBody(v))...)
	}
	return accesses
}

func phaseBody(v *ir.Value) []*ir.Value {
	if v.Op == ir.Phase {
		return v.Body
	}
	return nil
}

// Race returns an error if two threads of a phase are certain to conflict
// whenever it runs.
func Race(k *ir.Kernel) error {
	for v := range ir.All(k.Body) {
		if v.Op == ir.Phase {
			if err := raceIn(v); err != nil {
				return err
			}
		}
	}
	return nil
}

// area is a buffer seen from an offset that all threads share.
type area struct {
	buffer *ir.Buffer
	origin string
}

type touch struct {
	access *ir.Value
	thread int
}

// guarded is an access, and the threads that are certain to make it.
type guarded struct {
	*ir.Value
	threads []int
}

// accesses follows the branches that depend on the thread alone.
func (s *sweep) accesses(list []*ir.Value, threads []int) (found []guarded) {
	for _, v := range list {
		switch {
		case v.Op == ir.If && s.table(v.Args[0]) != nil:
			taken := func(t int) bool { return s.table(v.Args[0])[t] != 0 }
			found = append(found, s.accesses(v.Body, slices.DeleteFunc(slices.Clone(threads), func(t int) bool { return !taken(t) }))...)
			threads = slices.DeleteFunc(slices.Clone(threads), taken)
			continue
		case v.Op == ir.Block:
			found = append(found, s.accesses(v.Body, threads)...)
		case v.Op.Accesses() && (v.Buffer.Space == ir.Shared || v.Buffer.Space == ir.Global):
			found = append(found, guarded{v, threads})
		}
		if !v.Defines() && ir.Escapes(v) {
			break
		}
	}
	return found
}

func raceIn(phase *ir.Value) error {
	s, all := threadsOf(phase), make([]int, phase.Imm)
	for t := range all {
		all[t] = t
	}
	accesses, stores := s.accesses(phase.Body, all), map[area]map[int64]touch{}
	// Stores come first, so that everything else is compared with all of them.
	slices.SortStableFunc(accesses, func(a, b guarded) int { return storeRank(a.Value) - storeRank(b.Value) })
	for _, v := range accesses {
		origin, offsets := s.split(v.Value, func(w *ir.Value) bool { return w.ID < s.variable.ID })
		where := area{v.Buffer, origin}
		if offsets == nil || stores[where] == nil && v.Op != ir.Store {
			continue
		}
		if stores[where] == nil {
			stores[where] = map[int64]touch{}
		}
		for _, t := range v.threads {
			if first, ok := stores[where][offsets[t]]; ok && first.thread != t {
				return &source.Error{Pos: v.Site.Pos, Message: fmt.Sprintf("thread %d uses an element of %s that thread %d writes at line %d, and "+
					"the threads of a phase are unordered; end the phase between the two, give each thread its own element, or use an atomic",
					t, v.Buffer.Name, first.thread, first.access.Site.Pos.Line)}
			} else if !ok && v.Op == ir.Store {
				stores[where][offsets[t]] = touch{v.Value, t}
			}
		}
	}
	return nil
}

func storeRank(v *ir.Value) int {
	if v.Op == ir.Store {
		return 0
	}
	return 1
}

// split writes the offset of an access as a part that stays fixed and a part for
// each step. It returns nil if that cannot be done.
func (s *sweep) split(access *ir.Value, fixed func(*ir.Value) bool) (origin string, offsets []int64) {
	linear := access.Args[0].Linear()
	offsets = slices.Repeat([]int64{linear.Const + access.Imm}, s.n)
	for _, term := range linear.Terms {
		if table := s.table(term.Value); table != nil {
			for t := range offsets {
				offsets[t] += term.Factor * table[t]
			}
		} else if fixed(term.Value) {
			origin += fmt.Sprint(term.Value.ID, term.Factor, " ")
		} else {
			return "", nil
		}
	}
	return origin, offsets
}
