// Package harness times gogears and its peers on the same work, and checks what each computed.
//
// Every side, ours included, runs in a child process. The harness makes the input once,
// sends it to all of them, lets them take turns, and checks each one's result against the
// same rule. So a peer holds only the work, and no side shares a heap with another.
package harness

import (
	"path"
	"time"
	"unsafe"
)

// A Case is one kind of work, at several sizes, against several peers.
type Case struct {
	Name string
	// Work starts the name of the entry that a program is asked for: Work/peer, or Work/peer/mode.
	Work string
	// Sizes are those that the targets are stated for. Sweep are reported under Name/sweep.
	Sizes, Sweep []int
	// Calls is how often the work is started, back to back, before the one wait. Zero means once.
	Calls int
	// Unit, if set, is what the size counts. Times are then given for one of them.
	Unit string
	// Needs, if set, says what this machine lacks for the case.
	Needs func() error
	// Warm keeps each side's process between rounds and cases, where setting up is slow.
	// Otherwise each round has new processes, since CPU timings vary most between processes.
	Warm bool
	// InBytes says that the figure, and a peer's Limit, are bytes. One run gives it.
	InBytes bool
	// Ladder, if set, stands in for Problem. The figure is then the shortest task with
	// which a side keeps its threads half busy.
	Ladder  func(size, threads int) []Rung
	Problem func(size, calls int) Problem
	Ours    Opener
	Peers   []Peer
}

// A Problem is the input that every side gets, and the rule for its result.
type Problem struct {
	Input []byte
	// Check is called from several goroutines at once.
	Check func(result []byte) error
}

// A Peer is what we are compared with. It has one of Program, Open, Env and Limit.
type Peer struct {
	Name string
	// Target is the least ratio, the peer's time over ours, at the case's Sizes. Zero only lists.
	Target float64
	// Modes are the peer's ways of doing the work. All are timed and the fastest counts.
	Modes   []string
	Program *Program
	Open    Opener
	// Env makes the peer our own side again, with these variables set.
	Env []string
	// Limit stands for a peer that always takes this long.
	Limit time.Duration
}

// An Opener sets up a side that is written in Go.
type Opener func(size int, input []byte) (Trial, error)

// A Trial is one piece of work, set up to be timed many times. The clock runs over Start
// and Wait alone. Only Start and Result are required.
type Trial struct {
	Reset, Start, Wait func() error
	// Figure gives the time to report for the last run, in place of the clock's.
	Figure func() time.Duration
	// Launches counts the kernel launches of the last run.
	Launches func() int64
	Result   func() ([]byte, error)
	Close    func() error
}

// ours is the name of our own side.
const ours = "gogears"

func (c Case) calls() int { return max(c.Calls, 1) }

// entry is what a side's process is asked for. Cases may share a program's work, and
// still differ in their sides that are written in Go.
func (c Case) entry(side string, program *Program) string {
	if program == nil {
		return path.Join(c.Name, side)
	}
	return path.Join(c.Work, side)
}

// Bytes returns the memory of values, which must hold no pointers.
func Bytes[T any](values []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(*new(T))))
}

// Values is the inverse of [Bytes].
func Values[T any](bytes []byte) []T {
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(bytes))), len(bytes)/int(unsafe.Sizeof(*new(T))))
}
