package model

import (
	"slices"

	"github.com/gogears/gogears/gears"
)

// A cause is one acceptable explanation of a failure.
type cause struct {
	gear string // if a gear is to blame
	kind error
}

// A state is one datum at one point of the sequential run.
type state struct {
	values    []int
	unwritten bool
	released  bool
	// failure is empty while the value is good. A gear that meets several
	// failures may pass on any, so all are kept.
	failure []cause
	// unsure says that timing decides whether the datum has failed, by a
	// cancellation or a failure of the driver. If it has not, it is as predicted.
	unsure bool

	// Coherence: which elements are current in each memory.
	current   [2][]bool
	blank     bool // never written, so any memory can have it for nothing
	allocated bool // on the device
}

// The memories.
const (
	host = iota
	device
)

const elementBytes = 8

func newState(d Datum, id int) *state {
	n := d.len()
	s := &state{values: make([]int, n), unwritten: d.Start == Empty, blank: d.Start != Given}
	s.current = [2][]bool{slices.Repeat([]bool{true}, n), make([]bool, n)}
	if d.Start == Given {
		s.values = d.fill(n, id)
	}
	return s
}

// fetch counts the fewest bytes that make elements lo to hi current in a memory.
func (s *state) fetch(memory, lo, hi int, stats *gears.Stats) {
	moved := [...]*int64{host: &stats.DownloadBytes, device: &stats.UploadBytes}[memory]
	for i := lo; i < hi; i++ {
		if !s.current[memory][i] && !s.blank {
			*moved += elementBytes
		}
		s.current[memory][i] = true
	}
	s.allocated = s.allocated || memory == device
}

func (s *state) wrote(memory, lo, hi int) {
	for i := lo; i < hi; i++ {
		s.current[memory][i], s.current[1-memory][i] = true, false
	}
	s.blank, s.unwritten, s.failure = false, false, nil
	s.allocated = s.allocated || memory == device
}

func (s *state) fail(why []cause) { s.failure, s.unwritten = why, false }

func (s *state) release() { s.released, s.unwritten, s.allocated = true, false, false }

// unreadable is why a read from outside fails, if it does.
func (s *state) unreadable() []cause {
	if s.released {
		return []cause{{kind: gears.ErrReleased}}
	}
	return s.failure
}
