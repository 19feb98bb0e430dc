package views

import (
	"pgregory.net/rapid"

	"github.com/gogears/gogears/gears"
)

// A program works on arrays of one shape.
type program struct {
	Width, Height int
	Wrapped       [arrays]bool // else it starts as zeros
	Steps         []step
}

const arrays = 2

// A tile is a rectangle of an array. With all of its sides it may be the array itself.
type tile struct {
	Array, X, Y, W, H int
	Via               via
}

// via is how a tile's view comes about.
type via int

const (
	kept   via = iota // one view for all its uses; the array itself, if it is that large
	fresh             // a new one
	nested            // a view of a view
)

func (t tile) overlaps(u tile) bool {
	return t.Array == u.Array && max(t.X, u.X) < min(t.X+t.W, u.X+u.W) && max(t.Y, u.Y) < min(t.Y+t.H, u.Y+u.H)
}

func (t tile) same(u tile) bool { t.Via = u.Via; return t == u }

type action string

const (
	// Kernels:
	filling, blending, gathering, stirring action = "fill", "blend", "gather", "stir"
	// Bodies in Go:
	byHand, failing, parenting action = "by hand", "fail", "parent"
	// From outside:
	copyingTo, copyingFrom, waiting, prefetching action = "CopyTo", "CopyFrom", "Wait", "Prefetch"
	// Steps in another manner:
	replaying, scoping, commuting action = "replay", "scope", "commute"
)

// A step writes Out, and may read In.
type step struct {
	Action  action
	In, Out tile
	K       int
	Device  gears.Device
	Steps   []step
}

// A drawer makes steps over a few tiles, so that they meet again, and over others.
type drawer struct {
	*rapid.T
	whole      [arrays]tile
	favourites []tile
	faulty     bool // else no gear fails, since one failure soon stops most of a program
}

func programs(shapes [][2]int) *rapid.Generator[program] {
	return rapid.Custom(func(t *rapid.T) program {
		shape := rapid.SampledFrom(shapes).Draw(t, "shape")
		p, d := program{Width: shape[0], Height: shape[1]}, &drawer{T: t, faulty: rapid.Bool().Draw(t, "faulty")}
		for i := range arrays {
			p.Wrapped[i], d.whole[i] = rapid.Bool().Draw(t, "wrapped"), tile{Array: i, W: p.Width, H: p.Height}
		}
		for range 3 {
			favourite := d.part(d.whole[0])
			twin := favourite
			twin.Array = 1
			d.favourites = append(d.favourites, favourite, twin)
		}
		d.favourites = append(d.favourites, d.whole[:]...)
		gearActions := []action{filling, blending, blending, blending, gathering, gathering, stirring, byHand, parenting}
		p.Steps = d.steps(30, d.whole[:], append(gearActions, append(gearActions, failing, copyingTo, copyingFrom, waiting, prefetching, replaying, scoping, commuting)...))
		return p
	})
}

// roll is nearly uniform, where rapid's own numbers are mostly small.
func (d *drawer) roll(n int) int {
	return int(rapid.Uint64().Draw(d.T, "roll") * 0x9e3779b97f4a7c15 >> 33 % uint64(n))
}

// part has at least one element.
func (d *drawer) part(of tile) tile {
	t := tile{Array: of.Array, W: of.W - d.roll(of.W), H: of.H - d.roll(of.H), Via: via(max(d.roll(6)-3, 0))}
	if d.roll(4) == 0 {
		t.W = of.W
	}
	return d.place(t, of)
}

func (d *drawer) place(t, in tile) tile {
	t.Array, t.X, t.Y = in.Array, in.X+d.roll(in.W-t.W+1), in.Y+d.roll(in.H-t.H+1)
	if aligned := t.X &^ 3; aligned >= in.X && d.roll(2) == 0 {
		t.X = aligned
	}
	return t
}

// tile is in one of the held ones.
func (d *drawer) tile(held []tile) tile {
	of := held[d.roll(len(held))]
	if t := d.favourites[d.roll(len(d.favourites))]; d.roll(3) > 0 && of.same(d.whole[of.Array]) {
		t.Array = of.Array
		return t
	}
	return d.part(of)
}

var childActions = []action{filling, blending, gathering, stirring, byHand, byHand, failing, parenting}

func (d *drawer) steps(most int, held []tile, actions []action) []step {
	return rapid.SliceOfN(rapid.Custom(func(t *rapid.T) step {
		inner := *d
		inner.T = t
		return inner.step(held, actions)
	}), most/3, most).Draw(d.T, "steps")
}

func (d *drawer) step(held []tile, actions []action) step {
	s := step{Action: actions[d.roll(len(actions))], In: d.tile(held), Out: d.tile(held), K: d.roll(1000)}
	s.Device = []gears.Device{gears.Anywhere, gears.Anywhere, gears.CPU}[d.roll(3)]
	// Overlapping arguments are only an error, and so should be rare.
	if other := held[len(held)-1-s.Out.Array%len(held)]; s.In.overlaps(s.Out) && d.roll(8) > 0 {
		s.In = d.tile([]tile{other})
	}
	switch s.Action {
	case blending:
		if s.In = s.Out; len(held) == arrays && d.roll(4) > 0 {
			s.In.Array = 1 - s.Out.Array
			if d.roll(2) == 0 {
				s.In = d.place(s.In, held[s.In.Array])
			}
		}
		if d.roll(12) > 0 || !d.faulty {
			s.K = -1
		} else {
			s.K %= s.Out.W
		}
	case stirring:
		if s.Out.W < d.whole[0].W {
			s.Out.H = 1
		}
	case parenting:
		if d.roll(2) == 0 {
			s.Steps = d.steps(4, []tile{s.Out}, childActions)
		}
	case replaying, scoping:
		s.Steps = d.steps(5, held, childActions)
		if d.roll(2) == 0 { // a chain that can fuse
			there := d.step(held, []action{blending})
			back := there
			back.In, back.Out, back.K = there.Out, there.In, -1
			s.Steps = append(s.Steps, back, back, there, back)
		}
	}
	if !d.faulty && (s.Action == failing || s.In.overlaps(s.Out) && (s.Action == gathering || s.Action == byHand)) {
		s.Action = filling
	}
	return s
}
