// Package audit is a meta gear for tests. It checks what meta gears are promised, against
// the runtime's own counters.
package audit

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"pgregory.net/rapid"

	"github.com/gogears/gogears/gears"
)

// An Audit watches one runtime.
type Audit struct {
	mu       sync.Mutex
	open     map[key]int
	reported map[uint64]bool
	seen     gears.Stats // Gears counts those that succeeded
	all      int64
	faults   []error
}

type key struct {
	kind gears.EventKind
	id   uint64
}

// New returns an Audit that has seen nothing.
func New() *Audit { return &Audit{open: map[key]int{}, reported: map[uint64]bool{}} }

// Start is [gears.New] with an Audit, which is checked when the test ends. A property test
// draws whether to have one, since meta gears must make no difference.
func Start(t rapid.TB, options ...gears.Option) (*gears.Runtime, error) {
	if property, ok := t.(*rapid.T); ok && rapid.Bool().Draw(property, "without a meta gear") {
		return gears.New(options...)
	}
	a := New()
	rt, err := gears.New(append(slices.Clip(options), gears.WithMetaGear(gears.MetaGear{Before: a.Before, After: a.After, Timed: true}))...)
	if err == nil {
		ending, _ := t.(interface{ Cleanup(func()) }) // as every kind of test has
		ending.Cleanup(func() {
			_ = rt.Close() // its failures are the test's concern
			if err := a.Check(rt.Stats()); err != nil && !t.Failed() {
				t.Fatal(err) // rapid would blame a mere Error on the next case
			}
		})
	}
	return rt, err
}

func (a *Audit) require(ok bool, e *gears.Event, fault string) {
	if !ok && len(a.faults) < 5 {
		a.faults = append(a.faults, fmt.Errorf("%v %q %s: %+v", e.Kind, e.Name, fault, *e))
	}
}

// Before is the meta gear's.
func (a *Audit) Before(e *gears.Event) {
	a.mu.Lock()
	defer a.mu.Unlock()
	k := key{e.Kind, e.ID}
	a.require(!a.reported[e.ID], e, "begins after its end")
	if e.Kind == gears.ChunkEvent {
		a.require(a.open[key{gears.GearEvent, e.ID}] == 1, e, "is outside its gear")
	} else {
		a.require(a.open[k] == 0, e, "begins twice")
	}
	a.require(e.Parent == 0 || a.reported[e.Parent], e, "begins before its parent has ended")
	a.open[k]++
}

// After is the meta gear's.
func (a *Audit) After(e *gears.Event) {
	a.mu.Lock()
	defer a.mu.Unlock()
	k := key{e.Kind, e.ID}
	a.require(a.open[k] > 0, e, "ends without a beginning")
	if a.open[k]--; a.open[k] == 0 {
		delete(a.open, k)
	}
	a.require(0 <= e.Start && e.Start <= e.End && e.End <= e.Reported && e.Busy >= 0 && e.Together > 0, e, "has impossible times")
	a.require(!e.Skipped || e.Err != nil, e, "is skipped for no reason")
	a.reported[e.ID] = e.Kind != gears.ChunkEvent
	a.count(e)
}

func (a *Audit) count(e *gears.Event) {
	if e.Kind == gears.GearEvent {
		a.all++
	}
	switch s := &a.seen; {
	case e.Kind == gears.GearEvent && e.Skipped:
		if e.Name != "prefetch" { // the counters leave out a hint that comes to nothing
			s.Skipped++
		}
	case e.Kind == gears.GearEvent && e.Err != nil:
		s.Failed++
	case e.Err != nil:
	case e.Kind == gears.GearEvent:
		s.Gears++
	case e.Kind == gears.UploadEvent:
		s.UploadBytes += int64(e.Bytes)
	case e.Kind == gears.DownloadEvent:
		s.DownloadBytes += int64(e.Bytes)
	case e.Kind == gears.EvictionEvent:
		s.Evictions++
	}
}

// Check is given the counters of the runtime, which has been closed.
func (a *Audit) Check(stats gears.Stats) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	faults, s := a.faults, a.seen
	if len(a.open) > 0 {
		faults = append(faults, fmt.Errorf("events never ended: %v", a.open))
	}
	// A gear that fails or is skipped may or may not have been started.
	if stats.Gears < s.Gears || stats.Gears > a.all || s.Failed != stats.Failed || s.Skipped != stats.Skipped ||
		s.UploadBytes != stats.UploadBytes || s.DownloadBytes != stats.DownloadBytes || s.Evictions != stats.Evictions {
		faults = append(faults, fmt.Errorf("a meta gear saw %+v, but the counters are %+v", s, stats))
	}
	return errors.Join(faults...)
}
