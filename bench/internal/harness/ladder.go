package harness

import (
	"math"
	"slices"
	"time"
)

// A Rung is a graph whose tasks all take one time. A ladder has the longest tasks first.
type Rung struct {
	Tasks   int
	Each    time.Duration // of a task's body, on a thread that does nothing else
	Problem func() Problem
}

// A point is how busy a side kept its threads with tasks of one length.
type point struct{ each, efficiency float64 }

const (
	half     = 0.5
	rungRuns = 3
)

// descend takes each side down the ladder once a round. A side is alone while it does so, since
// threads that spin after a run would slow the next side.
func (r *Runner) descend(c Case, ladder []Rung, sides []*side) {
	for round := range r.Rounds {
		for i := range sides {
			sides[(i+round)%len(sides)].try(func(s *side) error {
				if err := r.attach(s, false); err != nil {
					return err
				}
				defer s.process.stop()
				points, err := r.efficiencies(c, ladder, s)
				if err == nil {
					s.turns = append(s.turns, halfway(points))
				}
				return err
			})
		}
	}
}

// efficiencies stops once the side has been below half twice running, after having been above.
func (r *Runner) efficiencies(c Case, ladder []Rung, s *side) (points []point, err error) {
	lastGood := len(ladder)
	for i := 0; i < len(ladder) && i <= lastGood+2; i++ {
		rung := ladder[i]
		problem := rung.Problem()
		if err := s.process.open(c.entry(s.entry(), s.peer.Program), rung.Tasks, 1, problem.Input); err != nil {
			return nil, err
		}
		var runs []float64
		for range 1 + rungRuns {
			nanoseconds, err := s.process.run()
			if err != nil {
				return nil, err
			}
			runs = append(runs, float64(nanoseconds))
		}
		if err := s.check(problem); err != nil {
			return nil, err
		}
		each := float64(rung.Each)
		points = append(points, point{each, each * float64(rung.Tasks) / (median(runs[1:]) * float64(r.Threads))})
		if points[i].efficiency >= half {
			lastGood = i
		}
	}
	return points, nil
}

// halfway interpolates between the shortest task that keeps half and the next. If none does, it
// gives the longest, which flatters the side.
func halfway(points []point) float64 {
	for i, good := range slices.Backward(points) {
		if good.efficiency < half {
			continue
		}
		if i == len(points)-1 {
			return good.each
		}
		bad := points[i+1]
		return bad.each * math.Pow(good.each/bad.each, (half-bad.efficiency)/(good.efficiency-bad.efficiency))
	}
	return points[0].each
}
