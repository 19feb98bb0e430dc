package views

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gogears/gogears/gears"
)

// blame is the failures that an element may have: a skipped gear passes on that of any input.
type blame uint8

const (
	tripped blame = 1 << iota
	planted
	overlapped
)

var errPlanted = errors.New("planted")

func (b blame) check(err error) error {
	for bit, matches := range map[blame]bool{
		0:          err == nil && b == 0,
		tripped:    errors.Is(err, gears.ErrPanic) && strings.Contains(err.Error(), "tripped"),
		planted:    errors.Is(err, errPlanted),
		overlapped: errors.Is(err, gears.ErrOverlap),
	} {
		if matches && b&bit == bit {
			return nil
		}
	}
	return fmt.Errorf("the error is [%w], and the model's blame %03b", err, b)
}

// sequential runs a program one index at a time.
type sequential[L lane, T element[L]] struct {
	width  int
	values [arrays][]T
	blames [arrays][]blame
}

func newSequential[L lane, T element[L]](p program) *sequential[L, T] {
	m := &sequential[L, T]{width: p.Width}
	for i := range arrays {
		m.values[i], m.blames[i] = make([]T, p.Width*p.Height), make([]blame, p.Width*p.Height)
		if p.Wrapped[i] {
			m.values[i] = ramp[L, T](p.Width*p.Height, i)
		}
	}
	return m
}

func ramp[L lane, T element[L]](n, k int) []T {
	values := make([]T, n)
	for i := range values {
		values[i] = mix[L](values[i], values[i], 11*i+k)
	}
	return values
}

func gridOf[E any](all []E, width int, t tile) gears.Grid[E] {
	return gears.GridOf(all[t.Y*width+t.X:], t.W, t.H, width)
}

func (m *sequential[L, T]) grid(t tile) gears.Grid[T] { return gridOf(m.values[t.Array], m.width, t) }

func (m *sequential[L, T]) elements(t tile) (values []T) {
	for y := range t.H {
		values = append(values, m.grid(t).Row(y)...)
	}
	return values
}

func (m *sequential[L, T]) blame(tiles ...tile) (all blame) {
	for _, t := range tiles {
		each(t, func(i gears.Index) { all |= gridOf(m.blames[t.Array], m.width, t).At(i.X, i.Y) })
	}
	return all
}

func each(t tile, visit func(gears.Index)) {
	for y := range t.H {
		for x := range t.W {
			visit(gears.Index{X: x, Y: y})
		}
	}
}

func (m *sequential[L, T]) setBlame(t tile, b blame) {
	each(t, func(i gears.Index) { gridOf(m.blames[t.Array], m.width, t).Set(i.X, i.Y, b) })
}

// verdict is how a gear ends.
func (m *sequential[L, T]) verdict(s step) blame {
	clash := s.In.overlaps(s.Out)
	switch s.Action {
	case blending:
		if b := m.blame(s.In, s.Out); b != 0 || s.K < 0 {
			return b
		}
		return tripped
	case gathering, byHand:
		// A kernel that does not keep to its index cannot have one tile twice either.
		if clash && (s.Action == gathering || !s.In.same(s.Out)) {
			return overlapped | m.blame(s.In)
		}
		return m.blame(s.In)
	case stirring, parenting, commuting:
		return m.blame(s.Out)
	case failing:
		return planted
	}
	return 0
}

func (m *sequential[L, T]) run(steps ...step) {
	for _, s := range steps {
		switch s.Action {
		case replaying:
			m.run(slices.Repeat(s.Steps, replays)...)
			continue
		case scoping:
			m.run(s.Steps...)
			continue
		}
		b := m.verdict(s)
		if m.setBlame(s.Out, b); b == 0 {
			m.compute(s)
		}
	}
}

func (m *sequential[L, T]) compute(s step) {
	in, out := m.grid(s.In), m.grid(s.Out)
	switch s.Action {
	case filling:
		each(s.Out, func(i gears.Index) { fill[L](i, s.K, out) })
	case blending:
		each(s.Out, func(i gears.Index) { blend[L](i, s.K, in, out) })
	case gathering:
		each(s.Out, func(i gears.Index) { gather[L](i, in, out) })
	case stirring:
		each(s.Out, func(i gears.Index) { stir[L](i, s.K, out.Row(i.Y)) })
	case byHand:
		each(s.Out, func(i gears.Index) { handWork[L](i, in, out) })
	case commuting:
		each(s.Out, func(i gears.Index) { addTo[L](i, commuters*s.K, out) })
	case parenting:
		m.run(s.Steps...)
	}
}

func handWork[L lane, T element[L]](i gears.Index, in, out gears.Grid[T]) {
	v := in.At(i.X%in.Width(), i.Y%in.Height())
	out.Set(i.X, i.Y, mix[L](v, v, 1))
}

func addTo[L lane, T element[L]](i gears.Index, k int, out gears.Grid[T]) {
	v := out.At(i.X, i.Y)
	v[0] += L(k)
	out.Set(i.X, i.Y, v)
}

// copyFrom is all or nothing: a part cannot make a failed tile good.
func (m *sequential[L, T]) copyFrom(t tile, values []T, offset int) blame {
	if b := m.blame(t); b != 0 && len(values) < t.W*t.H {
		return b
	}
	m.setBlame(t, 0)
	for i, v := range values {
		m.grid(t).Set((offset+i)%t.W, (offset+i)/t.W, v)
	}
	return 0
}
