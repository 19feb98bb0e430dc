package gearstest

import (
	"context"
	"os"
	"reflect"
	"testing"

	"github.com/gogears/gogears/gears"
)

// A Program is the code under test. It is called many times, each with a new runtime, so
// it has to make its own inputs. It returns whatever should be the same every time. An
// error fails the test, unless a failure was injected.
type Program[R any] func(ctx context.Context, rt *gears.Runtime) (R, error)

// Check runs the program in spawn order, and returns that result. It then runs it under
// schedules that depart from that in one way each, and under others that rapid draws. If
// any goes wrong, it ends the test with a report. With GEARSTEST_SEED set as that says, it
// runs only spawn order and the schedule of the report.
func Check[R any](t testing.TB, program Program[R], options ...Option) R {
	t.Helper()
	return explore(t, program, options, (*search).sample)
}

// Coverage is how much [Enumerate] has tried.
type Coverage struct {
	// Orders counts the distinct sequences of gears and their places.
	Orders int
	// Runs may be more, if the program has several goroutines or leaves gears unrun.
	Runs int
	// Finished reports that there is no other.
	Finished bool
}

// Enumerate is Check with every order and placement, in place of those that rapid draws.
// It stops after 10,000 runs unless [Runs] says otherwise, and logs the coverage too.
func Enumerate[R any](t testing.TB, program Program[R], options ...Option) (R, Coverage) {
	t.Helper()
	var coverage Coverage
	result := explore(t, program, options, func(s *search) *run { return s.enumerate(&coverage) })
	if coverage.Finished {
		t.Logf("gearstest: tried all %d orders, in %d runs", coverage.Orders, coverage.Runs)
	} else {
		t.Logf("gearstest: stopped after %d orders in %d runs, and there may be more", coverage.Orders, coverage.Runs)
	}
	return result, coverage
}

// seedVariable names the environment variable that picks one schedule to replay.
const seedVariable = "GEARSTEST_SEED"

func explore[R any](t testing.TB, program Program[R], options []Option, strategy func(*search) *run) (result R) {
	t.Helper()
	s := newSearch(t.Context(), func(ctx context.Context, rt *gears.Runtime) (reflect.Value, error) {
		result, err := program(ctx, rt)
		return reflect.ValueOf(&result).Elem(), err
	})
	s.seed = os.Getenv(seedVariable)
	for _, set := range options {
		set(&s.settings)
	}
	report := s.conduct(t.Name(), strategy)
	for _, note := range s.notes {
		t.Log("gearstest: " + note)
	}
	if report != "" {
		t.Fatal("gearstest: " + report)
		return result
	}
	reflect.ValueOf(&result).Elem().Set(s.reference.result)
	return result
}
