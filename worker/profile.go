package worker

import "time"

// profilePause spreads the cost of asking over thousands of gears.
const profilePause = time.Millisecond

// followProfiler has gears labelled while, and only while, a CPU profile is being taken.
func (w *cpu) followProfiler(t time.Duration) {
	if t >= w.pace.askAt {
		w.pace.askAt = t + profilePause
		w.runner.Label(profiling())
	}
}
