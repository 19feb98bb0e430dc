// Package census keeps track of the goroutines that descend from some known ones, and of
// whether they are blocked. Go tells that only in a dump of all stacks, which stops the
// world, so a counter is consulted first.
package census

import (
	"path"
	"runtime"
	"runtime/metrics"
	"strconv"
	"strings"
	"time"

	"github.com/gogears/gogears/internal/goroutine"
)

// An ID numbers a goroutine. Numbers are never used again.
type ID uint64

// Self is the calling goroutine.
func Self() ID {
	var header [40]byte
	return firstID(string(header[:runtime.Stack(header[:], false)]))
}

// firstID reads the number after the first "goroutine ".
func firstID(text string) ID {
	_, text, _ = strings.Cut(text, "goroutine ")
	end := strings.IndexFunc(text+" ", func(r rune) bool { return r < '0' || r > '9' })
	n, _ := strconv.ParseUint(text[:end], 10, 64)
	return ID(n)
}

// A Goroutine is one in a dump.
type Goroutine struct {
	ID     ID
	State  string // such as "running" or "chan receive"
	parent ID
	stack  string
}

// Blocked reports whether it goes on only when another goroutine, a timer or the network lets it.
func (g Goroutine) Blocked() bool {
	return g.Expectant() || strings.HasPrefix(g.State, "chan ") || strings.HasPrefix(g.State, "select") ||
		strings.HasPrefix(g.State, "sync.") || g.State == "coroutine"
}

// Expectant reports whether it is blocked on something other than a goroutine.
func (g Goroutine) Expectant() bool { return g.State == "sleep" || g.State == "IO wait" }

// Where is the file and line of its innermost call in a function that is wanted, or "".
func (g Goroutine) Where(want func(function string) bool) string {
	lines := strings.Split(g.stack, "\n")
	for i := 1; i < len(lines); i++ {
		if location, ok := strings.CutPrefix(lines[i], "\t"); ok && want(strings.TrimPrefix(lines[i-1], "created by ")) {
			location, _, _ = strings.Cut(location, " +0x")
			return path.Base(location)
		}
	}
	return ""
}

// A Census is of one family. It is for one goroutine at a time.
type Census struct {
	founders, family map[ID]bool
	counted          uint64 // goroutines that the process had created at the last dump, and founders since
	descendants      bool   // were alive then
	sample           [3]metrics.Sample
	// Crowded says that goroutines of no family were at work in the last dump.
	Crowded bool
}

// New returns a census with no members.
func New() *Census {
	c := &Census{founders: map[ID]bool{}, family: map[ID]bool{}}
	c.sample[0].Name = "/sched/goroutines-created:goroutines"
	c.sample[1].Name, c.sample[2].Name = "/sched/goroutines/running:goroutines", "/sched/goroutines/runnable:goroutines"
	c.counted = c.created()
	return c
}

func (c *Census) created() uint64 {
	metrics.Read(c.sample[:1])
	return c.sample[0].Value.Uint64()
}

// AwaitQuiet spins for some time at most, until the caller seems to be the only goroutine
// of the process at work. It reports whether it does.
func (c *Census) AwaitQuiet(d time.Duration) bool {
	for start := time.Now(); time.Since(start) < d; {
		metrics.Read(c.sample[1:])
		if running, runnable := c.sample[1].Value.Uint64(), c.sample[2].Value.Uint64(); runnable > 0 {
			runtime.Gosched()
		} else if running <= 1 {
			return true
		}
	}
	return false
}

// Found adds a goroutine that was started after New.
func (c *Census) Found(id ID) {
	c.founders[id], c.family[id] = true, true
	c.counted++
}

// Adopt counts a goroutine as a descendant, whoever started it.
func (c *Census) Adopt(id ID) {
	if !c.family[id] {
		c.family[id], c.descendants = true, true
	}
}

// Founder reports whether a goroutine was given to Found.
func (c *Census) Founder(id ID) bool { return c.founders[id] }

// Grown reports whether there may be members other than founders.
func (c *Census) Grown() bool { return c.descendants || c.created() != c.counted }

// Take returns the members that are alive, as they were at one moment. It misses one
// whose parent was born and ended between two calls.
func (c *Census) Take() (members []Goroutine) {
	c.counted = c.created()
	all := parse(goroutine.Stacks())
	for grew := true; grew; {
		grew = false
		for _, g := range all {
			if c.family[g.parent] && !c.family[g.ID] {
				c.family[g.ID], grew = true, true
			}
		}
	}
	c.descendants, c.Crowded = false, false
	for i, g := range all {
		c.Crowded = c.Crowded || i > 0 && !c.family[g.ID] && (g.State == "running" || g.State == "runnable") // the first is the caller
		if c.family[g.ID] {
			members, c.descendants = append(members, g), c.descendants || !c.founders[g.ID]
		}
	}
	return members
}

func parse(dump string) (all []Goroutine) {
	for stack := range strings.SplitSeq(dump, "\n\n") {
		g := Goroutine{ID: firstID(stack), stack: stack}
		header, _, _ := strings.Cut(stack, "\n")
		_, state, _ := strings.Cut(header, "[")
		g.State = state[:strings.IndexAny(state+"]", ",]")]
		g.State, _, _ = strings.Cut(g.State, " labels:")
		if _, creation, found := strings.Cut(stack, "\ncreated by "); found {
			g.parent = firstID(creation)
		}
		all = append(all, g)
	}
	return all
}
