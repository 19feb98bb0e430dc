package context

import "cmp"

// A Gear is code with its arguments. Both are behind pointers that spawning
// does not keep, so a Gear built at the call stays on the stack. For the same
// reason the methods that change one are given room for the new Code by a
// caller that inlines.
type Gear struct {
	code *Code
	args []Arg
}

// NewGear pairs code with arguments.
func NewGear(code *Code, args []Arg) Gear { return Gear{code, args} }

// noCode stands in for the zero Gear's code. Having no body, it is refused.
var noCode Code

func (g Gear) orNoCode() *Code {
	if g.code == nil {
		return &noCode
	}
	return g.code
}

// Iterate sets the extent.
//
//go:noinline
func (g Gear) Iterate(room *Code, sides []int) Gear {
	*room = *g.orNoCode()
	g.code = room
	var err error
	room.Extent, err = ExtentOf(sides)
	room.Iterated = true
	if err != nil || room.Rare != nil {
		room.Rare = room.Rare.with(func(rare *Rare) { rare.Counts, rare.Err = nil, cmp.Or(rare.Err, err) })
	}
	return g
}

// On sets the pin.
//
//go:noinline
func (g Gear) On(room *Code, pin Pin) Gear {
	*room = *g.orNoCode()
	room.Pin = pin
	return Gear{room, g.args}
}

// WithKernel sets the GPU code.
//
//go:noinline
func (g Gear) WithKernel(room *Code, k Kernel) Gear {
	*room = *g.orNoCode()
	room.Kernel = k
	return Gear{room, g.args}
}

// WithRare changes what few gears have.
func (g Gear) WithRare(change func(*Rare)) Gear {
	code := *g.orNoCode()
	code.Rare = code.Rare.with(change)
	return Gear{&code, g.args}
}

func (rare *Rare) with(change func(*Rare)) *Rare {
	changed := new(Rare)
	if rare != nil {
		*changed = *rare
	}
	change(changed)
	return changed
}

func (g Gear) after() []Task {
	if g.code.Rare == nil {
		return nil
	}
	return g.code.Rare.After
}
