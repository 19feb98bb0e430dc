package harness

import (
	"fmt"
	"path"
	"slices"
	"sync"
	"time"
)

// A turn is at least one run, and more while both of these allow.
const (
	turnLength = 10 * time.Millisecond
	turnRuns   = 25
)

// A side is us, or one mode of a peer, at one size of one case.
type side struct {
	name     string
	peer     Peer
	process  *process
	launches int64     // in our last run
	turns    []float64 // the median nanoseconds of each
	err      error     // once set, the side does nothing more
}

// compare times all sides of c at one size, and reports each peer's best mode.
func (r *Runner) compare(c Case, size int, sweep bool, report func(Row)) {
	sides := r.sides(c)
	if c.Ladder != nil {
		r.descend(c, c.Ladder(size, r.Threads), sides)
	} else {
		r.takeTurns(c, size, sides)
	}
	for _, s := range sides {
		if s.err != nil {
			r.notef("FAILED: %s, size %d, %s", c.Name, size, s.name)
			r.fail(fmt.Errorf("%s, size %d, %s: %w", c.Name, size, s.name, s.err))
		}
	}
	for _, peer := range c.Peers {
		if theirs := bestTurns(peer, sides); theirs != nil && sides[0].err == nil {
			row := newRow(c, size, sweep, peer, sides[0].turns, theirs)
			row.Launches = sides[0].launches
			report(row)
		}
	}
}

func (r *Runner) takeTurns(c Case, size int, sides []*side) {
	problem, rounds := c.Problem(size, c.calls()), r.Rounds
	if c.InBytes {
		rounds = 1
	}
	for round := range rounds {
		if round == 0 || !c.Warm {
			r.open(c, size, problem.Input, sides)
		}
		for i := range sides {
			sides[(i+round)%len(sides)].try((*side).takeTurn)
		}
		if round == rounds-1 || !c.Warm {
			together(sides, func(s *side) error { return s.check(problem) })
		}
		for _, s := range sides {
			if !c.Warm && s.process != nil {
				s.process.stop()
			}
		}
	}
}

// sides lists ours first.
func (r *Runner) sides(c Case) []*side {
	sides := []*side{{name: ours}}
	for _, peer := range c.Peers {
		if peer.Open == nil && peer.Env == nil && r.folders[peer.Program] == "" {
			continue
		}
		if len(peer.Modes) == 0 {
			sides = append(sides, &side{name: peer.Name, peer: peer})
		}
		for _, mode := range peer.Modes {
			sides = append(sides, &side{name: path.Join(peer.Name, mode), peer: peer})
		}
	}
	return sides
}

// open gives each side a process and the input, and one untimed run to warm up.
func (r *Runner) open(c Case, size int, input []byte, sides []*side) {
	for _, s := range sides {
		s.try(func(s *side) error { return r.attach(s, c.Warm) })
	}
	open := func(s *side) error { return s.process.open(c.entry(s.entry(), s.peer.Program), size, c.calls(), input) }
	var others []*side
	for _, s := range sides {
		if s.peer.Program != nil && s.peer.Program.Tunes {
			s.try(open)
		} else {
			others = append(others, s)
		}
	}
	together(others, open)
	if c.InBytes {
		return
	}
	for _, s := range sides {
		s.try(func(s *side) error {
			_, err := s.process.run()
			return err
		})
	}
}

func (r *Runner) attach(s *side, warm bool) error {
	key := s.name
	if s.peer.Program != nil {
		key = path.Join(s.peer.Program.name(), key)
	}
	if p := r.warm[key]; warm && p != nil && !p.stopped {
		s.process = p
		return nil
	}
	p, err := r.start(s.peer)
	if err != nil {
		return err
	}
	s.process = p
	if warm {
		r.warm[key] = p
	}
	return nil
}

func (s *side) entry() string {
	if s.peer.Env != nil {
		return ours
	}
	return s.name
}

func (s *side) try(step func(*side) error) {
	if s.err == nil {
		s.err = step(s)
	}
}

// together runs a step that is not timed on all sides at once.
func together(sides []*side, step func(*side) error) {
	var group sync.WaitGroup
	for _, s := range sides {
		group.Go(func() { s.try(step) })
	}
	group.Wait()
}

func (s *side) takeTurn() error {
	var runs []float64
	for begin := time.Now(); len(runs) == 0 || len(runs) < turnRuns && time.Since(begin) < turnLength; {
		nanoseconds, err := s.process.run()
		if err != nil {
			return err
		}
		runs = append(runs, float64(nanoseconds))
	}
	s.turns = append(s.turns, median(runs))
	return nil
}

func (s *side) check(problem Problem) (err error) {
	if s.name == ours {
		if s.launches, err = s.process.number("launches\n"); err != nil {
			return err
		}
	}
	result, err := s.process.close()
	if err != nil {
		return err
	}
	if err := problem.Check(result); err != nil {
		return fmt.Errorf("wrong result: %w", err)
	}
	return nil
}

// bestTurns returns the turns of the peer's fastest mode, or nil if none has a result.
func bestTurns(peer Peer, sides []*side) (best []float64) {
	if peer.Limit > 0 {
		return slices.Repeat([]float64{float64(peer.Limit)}, len(sides[0].turns))
	}
	for _, s := range sides {
		if s.peer.Name == peer.Name && s.err == nil && (best == nil || median(s.turns) < median(best)) {
			best = s.turns
		}
	}
	return best
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
