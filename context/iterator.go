package context

import (
	"cmp"
	"fmt"
	"math/bits"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gogears/gogears/internal/release"
)

// An Index is a point, or an extent, in up to three dimensions.
type Index struct{ X, Y, Z int }

// ExtentOf makes an extent of one to three sides.
func ExtentOf(sides []int) (Index, error) {
	switch len(sides) {
	case 1:
		return Index{sides[0], 1, 1}, nil
	case 2:
		return Index{sides[0], sides[1], 1}, nil
	case 3:
		return Index{sides[0], sides[1], sides[2]}, nil
	}
	return Index{}, fmt.Errorf("%w: %d dimensions; give 1 to 3", ErrExtent, len(sides))
}

// maxVolume leaves room to add chunk sizes without overflow.
const maxVolume = 1 << (bits.UintSize - 2)

// Volume is the number of points in an extent.
func (e Index) Volume() (int, error) {
	if e.X < 0 || e.Y < 0 || e.Z < 0 {
		return 0, fmt.Errorf("%w: %d x %d x %d is negative", ErrExtent, e.X, e.Y, e.Z)
	}
	if e.X == 0 || e.Y == 0 || e.Z == 0 {
		return 0, nil
	}
	if e.Y > maxVolume/e.X || e.Z > maxVolume/(e.X*e.Y) {
		return 0, fmt.Errorf("%w: %d x %d x %d overflows", ErrExtent, e.X, e.Y, e.Z)
	}
	return e.X * e.Y * e.Z, nil
}

// box returns the largest box that starts at the point numbered at, x fastest,
// and holds at most n consecutive points; and how many it holds.
func (e Index) box(at, n int) (lo, hi Index, count int) {
	if e.Y == 1 && e.Z == 1 {
		return Index{X: at}, Index{at + n, 1, 1}, n
	}
	plane := e.X * e.Y
	lo = Index{at % e.X, at % plane / e.X, at / plane}
	switch {
	case lo.X > 0 || n < e.X:
		count = min(n, e.X-lo.X)
		return lo, Index{lo.X + count, lo.Y + 1, lo.Z + 1}, count
	case lo.Y > 0 || n < plane:
		rows := min(n/e.X, e.Y-lo.Y)
		return lo, Index{e.X, lo.Y + rows, lo.Z + 1}, rows * e.X
	}
	return lo, Index{e.X, e.Y, lo.Z + n/plane}, n / plane * plane
}

// A Loop is the progress of an iterator on the CPU. Its points are numbered,
// x fastest, and workers share them out by range.
type Loop struct {
	Points int // how many there are; set by Admit
	// Members counts the workers in the loop and the invitations to join it.
	// It is zero until the gear has been admitted.
	Members atomic.Int32
	Invited atomic.Int32  // invitations sent so far
	First   int           // how many points a member claims at first
	Alone   time.Duration // until when the first member has it to itself, on the workers' clock

	extent Index
	homes  []home
	limit  release.Int64 // the points from here on are not to run
	fusion fusion
	ahead  bool // it has run with a [Chain], before its turn

	mu       sync.Mutex
	failure  *Failure // that of the lowest chunk, as in a sequential run
	failedAt Index
	broods   []brood
}

// brood is the offspring of one chunk.
type brood struct {
	at Index
	offspring
}

func (e Index) compare(f Index) int {
	return cmp.Or(cmp.Compare(e.Z, f.Z), cmp.Compare(e.Y, f.Y), cmp.Compare(e.X, f.X))
}

// Loop returns the state of the gear's iterator, or nil if it has none.
func (c *Context) Loop() *Loop {
	if c.detailed && c.detail.iterated {
		return &c.detail.loop
	}
	return nil
}

// Extent is the size of an admitted gear's iterator: 1 x 1 x 1 without one.
func (c *Context) Extent() Index { return c.detail.loop.extent }

// size reads the extent from the counts, if it has any, and checks it.
func (c *Context) size() (err error) {
	loop := &c.detail.loop
	sides := [...]*int{&loop.extent.X, &loop.extent.Y, &loop.extent.Z}
	for i, m := range c.detail.counts {
		if err := m.useOnHost(In, m.whole()); err != nil {
			return err
		}
		*sides[i] = *(*int)(m.host)
	}
	if loop.Points, err = loop.extent.Volume(); err != nil || c.detail.kernel == nil {
		return err
	}
	return c.detail.kernel.Admit(loop.extent, c.detail.args)
}

// RunRange calls the body for the points from lo up to hi. As with Run, a
// panic passes through it.
func (r *Runner) RunRange(c *Context, lo, hi int) {
	r.workFor(c.scope)
	if !r.watch.on {
		r.runRange(c, lo, hi)
		return
	}
	r.beginChunk(c, hi-lo)
	r.runRange(c, lo, hi)
	r.endChunk(c)
}

func (r *Runner) runRange(c *Context, lo, hi int) {
	loop := &c.detail.loop
	if loop.fusion.tile > 0 {
		r.runFused(c, lo, hi)
		return
	}
	for lo < hi {
		var count int
		r.lo, r.hi, count = loop.extent.box(lo, hi-lo)
		var f *Failure
		if c.scope.cancelled() {
			f = c.scope.cancellation()
		} else {
			f = r.callBody(c)
		}
		if f != nil || !r.left.empty() {
			loop.gather(r, f)
		}
		if f != nil {
			return
		}
		lo += count
	}
}

// gather keeps the outcome of r's last call. A failure stops the loop.
func (loop *Loop) gather(r *Runner, f *Failure) {
	loop.mu.Lock()
	loop.broods = append(loop.broods, brood{r.lo, r.left})
	loop.mu.Unlock()
	r.left = offspring{}
	if f != nil {
		loop.stopAt(r.lo)
		loop.fail(f, r.lo)
	}
}

// fail records the failure of the chunk that starts at an index.
func (loop *Loop) fail(f *Failure, at Index) {
	loop.mu.Lock()
	defer loop.mu.Unlock()
	if loop.failure == nil || at.compare(loop.failedAt) < 0 {
		loop.failure, loop.failedAt = f, at
	}
}

// Leave takes a member out of c's loop. The last one concludes the gear, with
// the children of all chunks in the order of their indices.
func (r *Runner) Leave(c *Context) {
	loop := &c.detail.loop
	if loop.Members.Add(-1) > 0 {
		return
	}
	if loop.ahead {
		c.RanAhead()
	}
	if len(loop.broods) == 0 && loop.failure == nil {
		if r.watch.on {
			r.finished(c, nil, false)
		}
		r.End(c)
		return
	}
	slices.SortFunc(loop.broods, func(a, b brood) int { return a.at.compare(b.at) })
	var all offspring
	for _, b := range loop.broods {
		all.children = append(all.children, b.children...)
		all.orders = append(all.orders, b.orders...)
		all.created = append(all.created, b.created...)
	}
	r.conclude(c, &all, loop.failure)
}
