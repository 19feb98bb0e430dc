package kernels

import (
	"slices"

	"github.com/gogears/gogears/gears"
)

// sequential is the state of a program that runs one gear, and one index, at a time.
type sequential struct {
	program
	arrays [arrays][]uint32
	bytes  []uint8
	sum    uint32
	// blamed has, for a slot that has failed, the gears that its error may name.
	blamed          [slots][]string
	failed, skipped int64
	unreported      bool // a gear has failed or been skipped since the last wait
}

func newSequential(p program) *sequential {
	m := &sequential{program: p, bytes: make([]uint8, p.len())}
	for i := range m.arrays {
		m.arrays[i] = make([]uint32, p.len())
		if i%2 == 0 {
			m.arrays[i] = pattern(p.len(), i)
		}
	}
	return m
}

// An effect is what a call does.
type effect struct {
	inputs []int
	output int
	// overwrites says that it needs no old value, given an extent that spans the output.
	overwrites bool
	at         func(gears.Index)
}

func (m *sequential) effect(c call) effect {
	a, b, out := m.arrays[c.A], m.arrays[c.B], m.arrays[c.Out]
	gridA, gridOut := gears.GridOf(a, m.Width, m.Height, m.Width), gears.GridOf(out, m.Width, m.Height, m.Width)
	fromA := []int{c.A}
	return map[string]effect{
		"scale":   {nil, c.Out, false, func(i gears.Index) { scale(i, c.K, out) }},
		"fill":    {nil, c.Out, true, func(i gears.Index) { fill(i, c.K, out) }},
		"add":     {[]int{c.A, c.B}, c.Out, true, func(i gears.Index) { add(i, a, b, out) }},
		"keepOdd": {fromA, c.Out, false, func(i gears.Index) { keepOdd(i, a, out) }},
		"rotate":  {fromA, c.Out, true, func(i gears.Index) { rotate(i, a, out) }},
		"trip":    {fromA, c.Out, true, func(i gears.Index) { trip(i, m.tripAt(c), a, out) }},
		"divide":  {fromA, c.Out, false, func(i gears.Index) { divide(i, c.K, a, out) }},
		"narrow":  {fromA, bytesSlot, true, func(i gears.Index) { narrow(i, a, m.bytes) }},
		"widen":   {[]int{bytesSlot}, c.Out, false, func(i gears.Index) { widen(i, m.bytes, out) }},
		"tally":   {fromA, sumSlot, false, func(i gears.Index) { tally(i, a, &m.sum) }},
		"bias":    {[]int{sumSlot}, c.Out, false, func(i gears.Index) { bias(i, &m.sum, out) }},
		"blend":   {fromA, c.Out, false, func(i gears.Index) { blend(i, gridA, gridOut) }},
		"blur":    {fromA, c.Out, true, func(i gears.Index) { blur(i, gridA, gridOut) }},
	}[c.Kernel]
}

func (m *sequential) call(c call) {
	switch out := m.arrays[c.Out]; c.Kernel {
	case "reverse":
		m.apply(c.Kernel, []int{c.Out}, c.Out, func() bool { slices.Reverse(out); return true })
	case "nested":
		m.apply(c.Kernel, []int{c.Out}, c.Out, func() bool {
			return each(gears.Index{X: len(out), Y: 1}, func(i gears.Index) { scale(i, c.K, out); scale(i, c.K+1, out) })
		})
	case "temporary":
		m.apply("add", []int{c.Out}, c.Out, func() bool {
			zeros := make([]uint32, len(out))
			return each(gears.Index{X: len(out), Y: 1}, func(i gears.Index) { scale(i, c.K, zeros); add(i, zeros, out, out) })
		})
	default:
		e, extent := m.effect(c), m.extent(c)
		if !e.overwrites || extent.X*extent.Y != m.len() {
			e.inputs = append(e.inputs, e.output)
		}
		overlaps := (c.Kernel == "rotate" || c.Kernel == "blur") && c.A == c.Out
		m.apply(c.Kernel, e.inputs, e.output, func() bool { return !overlaps && each(extent, e.at) })
	}
}

func (m *sequential) apply(name string, inputs []int, output int, succeeds func() bool) {
	var blamed []string
	for _, slot := range inputs {
		blamed = append(blamed, m.blamed[slot]...)
	}
	if blamed != nil {
		m.skipped++
	} else if !succeeds() {
		m.failed++
		blamed = []string{name}
	}
	slices.Sort(blamed)
	m.blamed[output] = slices.Compact(blamed)
	m.unreported = m.unreported || blamed != nil
}

// each reports whether the function returned at every index.
func each(extent gears.Index, at func(gears.Index)) (returned bool) {
	defer func() { returned = recover() == nil }()
	for y := range extent.Y {
		for x := range extent.X {
			at(gears.Index{X: x, Y: y})
		}
	}
	return true
}
