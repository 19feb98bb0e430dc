package context

import (
	"math"
	"math/bits"
	"slices"
)

// A curve is how long something has taken, by its size. Placement counts time in
// nanoseconds, as float64.
//
// Each doubling of the size is measured apart, since caches, fixed costs and the
// number of cores in use bend the line.
type curve struct {
	measured uint64 // a bit for each class
	gauges   [sizeClasses]gauge
}

// A gauge is the median of the latest rates, so one disturbed run changes nothing.
// Whatever disturbs a run makes it longer, so of two the lesser counts.
type gauge struct {
	rate   float32
	latest [5]float32 // the newest first
	count  uint8
}

func (g *gauge) add(rate float32) {
	copy(g.latest[1:], g.latest[:])
	g.latest[0], g.count = rate, min(g.count+1, uint8(len(g.latest)))
	sorted := g.latest
	slices.Sort(sorted[:g.count])
	g.rate = sorted[(g.count-1)/2]
}

const (
	sizeClasses = 52
	// A time below telling is mostly fixed costs, and says little about larger sizes.
	telling = 30e3
)

func classOf(size float64) int { return min(bits.Len64(uint64(size)), sizeClasses-1) }

func (c *curve) add(size, took float64) {
	c.gauges[classOf(size)].add(float32(took / size))
	c.measured |= 1 << classOf(size)
}

// addLater is add for a device, where the first sample pays for buffers and pools
// that the next will find. It does not count yet, unless it is below the guess.
func (c *curve) addLater(size, took, guess float64) {
	if g := &c.gauges[classOf(size)]; g.count == 0 && took > guess {
		g.add(float32(took / size))
	} else {
		c.add(size, took)
	}
}

// reopen lets the next sample count at once, if it is better than what is known.
func (c *curve) reopen(size float64) {
	if g := &c.gauges[classOf(size)]; g.count > 1 {
		g.latest[0], g.count = g.rate, 1
	}
}

// knows reports whether about this size has been measured.
func (c *curve) knows(size float64) bool { return c.measured&(1<<classOf(size)) != 0 }

// sure is knows, and that more than a few times.
func (c *curve) sure(size float64) bool { return c.gauges[classOf(size)].count >= 4 }

// at scales the nearest measurement that tells anything, or else returns the guess.
func (c *curve) at(size, guess float64) float64 { return c.scaled(size, guess, 1) }

// atWide is at for a device. A smaller gear may have left most of that idle, so the time
// is taken to grow with the root of the size. If that is too hopeful, one run shows it.
func (c *curve) atWide(size, guess float64) float64 { return c.scaled(size, guess, math.Sqrt2) }

// scaled takes each doubling beyond what is measured to improve the rate by a factor.
func (c *curve) scaled(size, guess, factor float64) float64 {
	i := classOf(size)
	above, below := bits.TrailingZeros64(c.measured>>i), bits.LeadingZeros64(c.measured<<(63-i))
	if below < above {
		if rate := float64(c.gauges[i-below].rate); below == 1 || math.Ldexp(rate, i-below) > telling {
			return rate * size / math.Pow(factor, float64(below))
		}
	}
	if above < 64 {
		return float64(c.gauges[i+above].rate) * size
	}
	return guess
}
