package cudaworker

import "github.com/gogears/gogears/context"

// While results are being evicted, the next ones are likely to be too. So as long as
// uploads go on and the other direction of the bus has nothing to do, results that no
// job waits for are written back, and stay. Whoever needs their room or their value
// later then has less to wait for.
type cleaning struct {
	on      bool
	results []victim // in the order of their launches
}

// maxCleaning keeps one write-back queued behind another.
const maxCleaning = 2

// wrote is called for the outputs of each launch.
func (c *cleaning) wrote(in *context.Instance) {
	if in.Usage.Written = true; c.on && in.Bytes() > quickBytes {
		c.results = append(c.results, victim{Instance: in, stamp: in.Usage.Stamp})
	}
}

func (l *loop) clean() {
	c := &l.cleaning
	if l.preparing.running == 0 && len(l.preparing.waiting) == 0 {
		c.on, c.results = false, nil
	}
	for ; len(c.results) > 0; c.results = c.results[1:] {
		v := c.results[0]
		if u := &v.Usage; u.Stamp != v.stamp || !u.Written || len(u.Queued) > 0 || !v.Allocated() {
			continue
		}
		if l.room.short || l.eviction.running >= maxCleaning || !l.idle(v.Instance) {
			return
		}
		v.Usage.Leaving, v.Usage.Staying, v.Usage.Written = true, true, false
		l.dismiss([]departure{{Instance: v.Instance}}, 0)
	}
}
