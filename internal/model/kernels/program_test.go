package kernels

import (
	"fmt"
	"slices"

	"pgregory.net/rapid"

	"github.com/gogears/gogears/gears"
)

// A program works on arrays of one shape, and on one array of bytes and one
// value. Slots number them all.
type program struct {
	Width, Height int
	Stretches     [][]call // what is recorded
	Steps         []step
}

const (
	arrays    = 4
	bytesSlot = arrays
	sumSlot   = arrays + 1
	slots     = arrays + 2
)

func (p program) len() int { return p.Width * p.Height }

// A call is one gear. A, B and Out are arrays, and may be the same.
type call struct {
	Kernel    string
	A, B, Out int
	K         uint32
	Excess    int // of the extent over the arrays' length or width
	Pin       gears.Device
}

// A binding is what changes from one replay to the next.
type binding struct {
	Shift int // of every array's slot
	K     uint32
}

func (c call) bound(b binding) call {
	c.A, c.B, c.Out, c.K = (c.A+b.Shift)%arrays, (c.B+b.Shift)%arrays, (c.Out+b.Shift)%arrays, c.K+b.K
	return c
}

type action string

const (
	spawn   action = "spawn"
	gated   action = "gated" // spawn, and let nothing start until all are linked
	replay  action = "replay"
	read    action = "read"
	write   action = "write"
	take    action = "take"    // and wrap the slice again
	release action = "release" // and make zeros in its place
	wait    action = "wait"
)

type step struct {
	Action   action
	Calls    []call
	Stretch  int
	Bindings []binding
	Slot     int
}

func (s step) String() string {
	switch s.Action {
	case spawn, gated:
		return fmt.Sprintf("%s %v", s.Action, s.Calls)
	case replay:
		return fmt.Sprintf("replay %d with %v", s.Stretch, s.Bindings)
	default:
		return fmt.Sprintf("%s %d", s.Action, s.Slot)
	}
}

// families are the kernels that a run of calls is drawn from, so that long
// fusable runs are common.
var families = [][]string{
	{"scale", "fill", "add"},
	{"scale", "scale", "fill", "add", "add", "keepOdd", "narrow", "widen", "bias"},
	{"scale", "fill", "add", "keepOdd", "trip", "divide"},
	{"blend", "blend", "blend", "blur"},
	{"scale"},
	{"rotate"},
	{"reverse", "nested", "temporary"},
	{"scale", "fill", "add", "keepOdd", "rotate", "trip", "divide", "narrow", "widen", "tally", "bias", "blend", "blur", "reverse", "nested", "temporary"},
}

func drawCalls(t *rapid.T, pins []gears.Device) []call {
	family := rapid.SampledFrom(families).Draw(t, "family")
	pin := rapid.SampledFrom(pins).Draw(t, "pin")
	excess := rapid.SampledFrom([]int{0, 0, 0, 0, 0, 0, -1, -5}).Draw(t, "excess")
	array := rapid.IntRange(0, arrays-1)
	calls := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) call {
		c := call{
			Kernel: rapid.SampledFrom(family).Draw(t, "kernel"),
			A:      array.Draw(t, "a"), B: array.Draw(t, "b"), Out: array.Draw(t, "out"),
			K:      rapid.Uint32Range(0, 3000).Draw(t, "k"),
			Excess: excess, Pin: pin,
		}
		switch rapid.IntRange(0, 39).Draw(t, "oddity") {
		case 20:
			c.Excess = 1
		case 21:
			c.Pin = gears.CPU
		}
		if (c.Kernel == "rotate" || c.Kernel == "blur") && c.A == c.Out && c.K%8 != 7 {
			c.Out = (c.A + 1) % arrays
		}
		return c
	}), 1, 10).Draw(t, "calls")
	return slices.Repeat(calls, rapid.SampledFrom([]int{1, 1, 1, 2, 5}).Draw(t, "repeats"))
}

// programs draws programs whose arrays have one of the shapes.
func programs(shapes [][2]int, pins ...gears.Device) *rapid.Generator[program] {
	return rapid.Custom(func(t *rapid.T) program {
		shape := rapid.SampledFrom(shapes).Draw(t, "shape")
		p := program{Width: shape[0], Height: shape[1]}
		p.Stretches = rapid.SliceOfN(rapid.Custom(func(t *rapid.T) []call {
			return slices.Concat(rapid.SliceOfN(rapid.Custom(func(t *rapid.T) []call { return drawCalls(t, pins) }), 1, 2).Draw(t, "runs")...)
		}), 1, 2).Draw(t, "stretches")
		bindings := rapid.SliceOfN(rapid.SampledFrom([]binding{{}, {}, {}, {Shift: 1}, {K: 9}, {Shift: 2, K: 1}}), 1, 4)
		p.Steps = rapid.SliceOfN(rapid.Custom(func(t *rapid.T) step {
			s := step{Action: rapid.SampledFrom([]action{spawn, gated, replay, read, spawn, gated, replay, read, write, take, release, wait}).Draw(t, "action")}
			switch s.Action {
			case spawn, gated:
				s.Calls = drawCalls(t, pins)
			case replay:
				s.Stretch, s.Bindings = rapid.IntRange(0, len(p.Stretches)-1).Draw(t, "stretch"), bindings.Draw(t, "bindings")
			case read:
				s.Slot = rapid.IntRange(0, slots-1).Draw(t, "slot")
			default:
				s.Slot = rapid.IntRange(0, arrays-1).Draw(t, "slot")
			}
			return s
		}), 1, 12).Draw(t, "steps")
		return p
	})
}

// extent is the iterator of a call.
func (p program) extent(c call) gears.Index {
	if c.Kernel == "blend" || c.Kernel == "blur" {
		return gears.Index{X: max(p.Width+c.Excess, 1), Y: p.Height, Z: 1}
	}
	return gears.Index{X: max(p.len()+c.Excess, 1), Y: 1, Z: 1}
}

// tripAt is within the extent for about half of all calls.
func (p program) tripAt(c call) int { return int(c.K) * 7919 % (2 * p.len()) }

func pattern(n, seed int) []uint32 {
	values := make([]uint32, n)
	for i := range values {
		values[i] = uint32(i*2654435761 + seed*40503)
	}
	return values
}
