package simcuda

import "maps"

// A clock is a vector clock: for each stream, how many of its operations are
// certain to have ended. It follows the calls made and never the timing, so a
// missing wait is found even when the streams happen to run in a good order.
type clock map[*stream]int

// join returns the later of each count. Clocks are shared, so neither changes.
func (c clock) join(other clock) clock {
	joined := make(clock, len(c)+1)
	maps.Copy(joined, c)
	for s, n := range other {
		joined[s] = max(joined[s], n)
	}
	return joined
}

func (c clock) reached() bool {
	for s, n := range c {
		if s.ended < n {
			return false
		}
	}
	return true
}
