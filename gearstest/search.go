package gearstest

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"
	"testing"
	"time"

	"pgregory.net/rapid"
)

// A search is all the runs of one program. Each way of searching returns the first run
// that has a finding, or nil.
type search struct {
	settings
	ctx       context.Context
	program   Program[reflect.Value]
	simulator simulator
	reference *run            // in spawn order
	met       map[string]bool // the names of gears
	notes     []string
	crowded   bool // other tests seem to be running
}

func newSearch(ctx context.Context, program Program[reflect.Value]) *search {
	return &search{settings: settings{patience: 2 * time.Second}, ctx: ctx, program: program, met: map[string]bool{}}
}

func (s *search) note(format string, about ...any) {
	if text := fmt.Sprintf(format, about...); !slices.Contains(s.notes, text) {
		s.notes = append(s.notes, text)
	}
}

// conduct returns the report of what it finds, or "".
func (s *search) conduct(test string, strategy func(*search) *run) string {
	replay, err := parseSeed(cmp.Or(s.seed, spawnOrderSeed))
	if err != nil {
		return err.Error()
	}
	if s.reference = s.confirmed(spawnOrder); s.reference.finding != nil {
		return s.reference.report(test)
	}
	if s.seed != "" {
		return s.replay(test, replay)
	}
	if r := s.try(spawnOrder); r != nil {
		return r.report(test)
	}
	r := s.sweep()
	if r == nil {
		r = strategy(s)
	}
	if r != nil {
		return s.shrink(r).report(test)
	}
	for _, name := range s.failing {
		if !s.met[name] {
			return fmt.Sprintf("Failures names %q, but the program's gears are %q", name, slices.Sorted(maps.Keys(s.met)))
		}
	}
	return s.runElsewhere()
}

// replay is persistent, since the program's goroutines may be numbered in another order.
func (s *search) replay(test string, choose chooser) string {
	for range 5 {
		if r := s.try(choose); r != nil {
			return r.report(test)
		}
	}
	s.note("seed %s finds nothing, and no other schedule was tried", s.seed)
	return ""
}

// try returns the run if it has a finding.
func (s *search) try(choose chooser) *run {
	if r := s.confirmed(choose); r.finding != nil {
		return r
	}
	return nil
}

// confirmed gives a second chance to a run that leaves a goroutine, which some library may
// have started once for the whole process.
func (s *search) confirmed(choose chooser) *run {
	r := s.run(choose)
	if r.finding != nil && r.finding.kind == strayGoroutine {
		return s.run(departuresOf(r.choices).chooser())
	}
	return r
}

// sweep tries the extreme of each dimension, and then each departure alone.
func (s *search) sweep() *run {
	const last = 1 << 30
	for _, choose := range []chooser{always(forwards, split), always(backwards, split), always(1, rubbish), programFirst, always(last, order)} {
		if r := s.try(choose); r != nil {
			return r
		}
	}
	onGPU := s.reference
	if slices.ContainsFunc(onGPU.choices, within(place, plan)) {
		onGPU = s.confirmed(always(1, place, plan))
	}
	if onGPU.finding != nil {
		return onGPU
	}
	if r := s.vary(s.reference, within(gearFault)); r != nil {
		return r
	}
	if r := s.vary(onGPU, within(deviceFault)); r != nil {
		return r
	}
	return s.vary(s.reference, within(order, place, plan))
}

// vary tries a run again with one more departure, for each of the choices that want picks.
// If there are too many, it takes them evenly.
func (s *search) vary(base *run, want func(choice) bool) *run {
	var variants departures
	for _, c := range base.choices {
		for answer := 1; answer < c.among && c.answer == 0 && want(c); answer++ {
			variants = append(variants, choice{question: c.question, answer: answer})
			if c.dimension == order {
				break // any other answer holds back several
			}
		}
	}
	n := min(len(variants), s.checks())
	for i := range n {
		if r := s.try(append(departuresOf(base.choices), variants[i*len(variants)/n]).chooser()); r != nil {
			return r
		}
	}
	return nil
}

func rapidFlag(name string) uint64 {
	n, _ := strconv.ParseUint(flag.Lookup("rapid."+name).Value.String(), 10, 64) // 0 if negative
	return n
}

func (s *search) checks() int {
	if testing.Short() {
		return cmp.Or(s.runs, int(rapidFlag("checks")/5))
	}
	return cmp.Or(s.runs, int(rapidFlag("checks")))
}

// sample tries schedules that rapid draws.
func (s *search) sample() *run {
	// A schedule has a rate of departure for each dimension, so that some are calm in most
	// and wild in one.
	rates, percent := rapid.SampledFrom([]int{0, 3, 15, 50, 100}), rapid.Uint64()
	schedules := rapid.Custom(func(t *rapid.T) *run {
		var rate [dimensions]int
		for dim := range rate {
			rate[dim] = rates.Draw(t, "rate")
		}
		rate[delay], rate[gearFault], rate[deviceFault] = 0, rate[gearFault]/10, rate[deviceFault]/10
		return s.try(func(at int, c choice) int {
			// rapid favours small numbers, which would skew the rate.
			if rand.New(rand.NewPCG(percent.Draw(t, "departs"), uint64(at))).IntN(100) >= rate[c.dimension] {
				return 0
			}
			return rapid.IntRange(1, c.among-1).Draw(t, "answer")
		})
	})
	seed := cmp.Or(rapidFlag("seed"), rand.Uint64())
	for i := range s.checks() {
		if r := schedules.Example(int(seed>>1) + i); r != nil {
			return r
		}
	}
	return nil
}
