package gearstest

import (
	"errors"
	"time"

	"github.com/gogears/gogears/gears"
)

// An Option changes what is tried, or what counts as wrong.
type Option func(*settings)

type settings struct {
	runs         int    // 0 for the default
	seed         string // of the one schedule to replay
	tolerance    float64
	patience     time.Duration
	failures     bool
	failing      []string // nil for all
	synchronized []string
	allReleased  bool
	elsewhere    [][]gears.Option
}

// Runs limits the schedules of each kind that [Check] tries, and all that [Enumerate] does.
// For Check the default is -rapid.checks: 100, or 20 with -short.
func Runs(n int) Option { return func(s *settings) { s.runs = max(n, 1) } }

// Tolerance lets two floating-point numbers differ by this fraction of the larger, or of 1
// if that is more. By default they have to be equal, or both NaN.
func Tolerance(fraction float64) Option { return func(s *settings) { s.tolerance = fraction } }

// Patience is how long all of a program may be blocked before that is a deadlock, and how
// long its goroutines have to end. The default is 2 s. One that computes, sleeps or waits
// for the network gets 15 times as long.
func Patience(d time.Duration) Option { return func(s *settings) { s.patience = d } }

// ErrInjected is in the chain of every error that [Failures] causes.
var ErrInjected = errors.New("failure injected by gearstest")

// Failures adds runs in which one gear meets a failure: one with any of the names or, given
// none, any gear. It fails in place of running; or the GPU has no room for it, is lost during
// it, or is lost just after it, with all that only the GPU holds. The program then has to
// return an error or its usual result, and still must not panic, hang or leak.
func Failures(names ...string) Option {
	return func(s *settings) { s.failures, s.failing = true, append(s.failing, names...) }
}

// Synchronized names gears made by [gears.Func] whose indices share elements under a lock
// or through atomics, which cannot be seen from outside a body.
func Synchronized(names ...string) Option {
	return func(s *settings) { s.synchronized = append(s.synchronized, names...) }
}

// AllReleased makes it a leak to leave an array that gears have used to the garbage
// collector. The program has to take or release each, or close its scope.
func AllReleased() Option { return func(s *settings) { s.allReleased = true } }

// AlsoOn adds a run on an ordinary runtime with these options, which prefers a GPU. With
// cudaworker.IfPresent(), that compares a library's results with those of the CPU bodies.
func AlsoOn(options ...gears.Option) Option {
	return func(s *settings) { s.elsewhere = append(s.elsewhere, options) }
}
