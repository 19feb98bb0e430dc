package model

import "slices"

// A queue runs work in spawn order, with the one exception: a reader of an
// empty datum waits for the first writer, and so does whatever must follow that
// reader. Work that can run does so as soon as it is added.
type queue struct {
	waiting []*work
	// empty has the data whose first writer has not run, and whether there is one.
	empty map[int]bool
}

type work struct {
	modes map[int]Mode
	gear  *Gear // nil for a release or a visit
	scope int
	run   func()

	follows []*work
	reads   []int // the empty data that it waits for
	fills   []int // those of which it is the first writer
	held    bool  // an open promise
	done    bool
}

func newQueue() *queue { return &queue{empty: map[int]bool{}} }

// link finds what w has to wait for, and changes nothing else.
func (q *queue) link(w *work) {
	for d, mode := range w.modes {
		if claimed, empty := q.empty[d]; empty && mode&Out == 0 {
			w.reads = append(w.reads, d)
		} else if empty && !claimed {
			w.fills = append(w.fills, d)
		}
	}
	for _, earlier := range q.waiting {
		if w.mustFollow(earlier) {
			w.follows = append(w.follows, earlier)
		}
	}
}

func (w *work) mustFollow(earlier *work) bool {
	for d, mode := range w.modes {
		if other := earlier.modes[d]; other != 0 && (mode|other)&Out != 0 && !slices.Contains(w.fills, d) {
			return true
		}
	}
	return w.gear != nil && earlier.gear != nil && slices.Contains(w.gear.After, earlier.gear.ID)
}

func (q *queue) ready(w *work) bool {
	return !w.held &&
		!slices.ContainsFunc(w.follows, func(earlier *work) bool { return !earlier.done }) &&
		!slices.ContainsFunc(w.reads, func(d int) bool { _, empty := q.empty[d]; return empty })
}

// blocks reports whether an access would have to wait for something yet to be spawned or promised.
func (q *queue) blocks(d int, mode Mode) bool {
	w := &work{modes: map[int]Mode{d: mode}}
	q.link(w)
	return !q.ready(w)
}

func (q *queue) add(w *work) {
	q.link(w)
	for _, d := range w.fills {
		q.empty[d] = true
	}
	q.waiting = append(q.waiting, w)
	q.advance()
}

func (q *queue) advance() {
	for {
		i := slices.IndexFunc(q.waiting, q.ready)
		if i < 0 {
			return
		}
		w := q.waiting[i]
		q.waiting = slices.Delete(q.waiting, i, i+1)
		w.run()
		w.done = true
		for _, d := range w.fills {
			delete(q.empty, d)
		}
	}
}
