package gearstest

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A run is a function of its choices. Choice 0 is always that of spawn order on the CPU
// with nothing going wrong, and any other is a departure.

// A dimension is a kind of choice.
type dimension uint8

const (
	order       dimension = iota // how many of those that could go next are held back
	delay                        // after how many steps those are let go, if they are
	place                        // the CPU or the GPU
	plan                         // the same for gears.GoEither
	split                        // how an iterator is cut, and the order of GPU threads
	rubbish                      // whether outputs lose their old contents
	gearFault                    // whether the gear fails
	deviceFault                  // what befalls the GPU
	dimensions
)

// A question names a choice by whom it concerns, so that it means much the same in a run
// whose earlier choices differ.
type question struct {
	dimension
	about actorName
	nth   int
}

// An actorName is that of a gear, with its rank, or of a goroutine.
type actorName struct {
	name   string
	number uint64
}

type choice struct {
	question
	answer, among int
	// goroutines are the answers about order that let the program go on, and no gear.
	goroutines []int
}

// A chooser answers the choice at a position in a run. Too high an answer is the last.
type chooser func(at int, c choice) int

// departures are the answers that are not 0.
type departures []choice

func departuresOf(choices []choice) (ds departures) {
	for _, c := range choices {
		if c.answer != 0 {
			ds = append(ds, c)
		}
	}
	return ds
}

func (ds departures) chooser() chooser {
	answers := map[question]int{}
	for _, d := range ds {
		answers[d.question] = d.answer
	}
	return func(_ int, c choice) int { return answers[c.question] }
}

func (ds departures) has(dim dimension) bool { return slices.ContainsFunc(ds, within(dim)) }

func within(dims ...dimension) func(choice) bool {
	return func(c choice) bool { return slices.Contains(dims, c.dimension) }
}

func spawnOrder(int, choice) int { return 0 }

// always gives one answer throughout some dimensions.
func always(answer int, dims ...dimension) chooser {
	return func(_ int, c choice) int {
		if within(dims...)(c) {
			return answer
		}
		return 0
	}
}

// programFirst runs no gear while the program can go on.
func programFirst(_ int, c choice) int {
	if len(c.goroutines) > 0 {
		return c.goroutines[0]
	}
	return 0
}

// A seed lists a run's departures as position.answer, with dashes between.
const spawnOrderSeed = "0"

func seedOf(choices []choice) string {
	var parts []string
	for at, c := range choices {
		if c.answer != 0 {
			parts = append(parts, fmt.Sprint(at, ".", c.answer))
		}
	}
	if parts == nil {
		return spawnOrderSeed
	}
	return strings.Join(parts, "-")
}

func parseSeed(seed string) (chooser, error) {
	answers := map[int]int{}
	for part := range strings.SplitSeq(seed, "-") {
		position, answer, _ := strings.Cut(part, ".")
		at, err1 := strconv.ParseUint(position, 10, 31)
		value, err2 := strconv.ParseUint(answer, 10, 31)
		if seed != spawnOrderSeed && errors.Join(err1, err2) != nil {
			return nil, fmt.Errorf("%q is no seed; copy one such as 3.1-8.2 from a report", seed)
		}
		answers[int(at)] = int(value)
	}
	return func(at int, _ choice) int { return answers[at] }, nil
}

// choose makes a choice. Once the outcome of the run is known, none is left to make.
func (r *run) choose(dim dimension, about actorName, among int, goroutines ...int) int {
	r.mu.Lock()
	defer r.mu.Unlock()
	if among < 2 || r.returned || r.finding != nil {
		return 0
	}
	first := question{dimension: dim, about: about}
	c := choice{question: question{dim, about, r.asked[first]}, among: among, goroutines: goroutines}
	r.asked[first]++
	c.answer = min(r.chooser(len(r.choices), c), among-1)
	r.choices = append(r.choices, c)
	return c.answer
}
