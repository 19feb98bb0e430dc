package gearstest

import (
	"cmp"
	"fmt"
	"path"
	"runtime"
	"slices"
	"sort"
	"strings"

	"github.com/gogears/gogears/gearstest/internal/census"
	thread "github.com/gogears/gogears/internal/goroutine"
)

// A goroutine of the program stops at a gate after each call of the runtime, so that gears
// can come between that call and its next statement. It stops before a call too, unless it
// is the one that was last let go: it may be new, or have been woken by another.
type goroutine struct {
	actor
	id     census.ID
	wake   chan struct{}
	inCall bool
	site   *site       // of its latest call
	held   bool        // at a gate, or in a wait
	over   func() bool // set in a wait
}

const programName = "the program"

// The cast is the goroutines that have called the runtime. It is guarded by run.mu.
type cast struct {
	main     goroutine
	mainAddr uintptr // quicker to compare than its id
	others   []*goroutine
	named    uint64
	current  *goroutine
	spawns   []spawn

	worker  census.ID
	running *step // the gear that it has
}

// A spawn is the call that spawned gears up to a rank.
type spawn struct {
	rank uint64
	site *site
}

func (g *goroutine) init() *goroutine {
	g.name, g.goroutine, g.wake = programName, g, make(chan struct{}, 1)
	return g
}

func (r *run) takeMain() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.mainAddr, r.current = uintptr(thread.Current()), r.main.init()
}

// self returns the calling goroutine, with r.mu locked.
func (r *run) self() *goroutine {
	if r.mu.Lock(); uintptr(thread.Current()) == r.mainAddr && !r.closed {
		return &r.main
	}
	id := census.Self()
	at, known := slices.BinarySearchFunc(r.others, id, func(g *goroutine, id census.ID) int { return cmp.Compare(g.id, id) })
	if !known {
		r.others = slices.Insert(r.others, at, (&goroutine{id: id}).init())
	}
	return r.others[at]
}

// Enter implements [meta.Director], as do Leave and Await.
func (r *run) Enter() bool {
	g := r.self()
	if g.inCall || r.closed {
		r.mu.Unlock()
		return false
	}
	g.inCall, g.site = true, here()
	if g.site.before = true; g == r.current {
		r.mu.Unlock()
	} else {
		r.hold(g, nil)
	}
	return true
}

func (r *run) Leave(rank uint64) {
	g := r.self()
	g.inCall, g.site = false, &site{calls: g.site.calls}
	if last := len(r.spawns) - 1; last < 0 || r.spawns[last].rank < rank {
		r.spawns = append(r.spawns, spawn{rank, g.site})
	}
	r.hold(g, nil)
}

func (r *run) Await(over func() bool) { r.hold(r.self(), over) }

// hold unlocks r.mu, and returns when the driver has released g.
func (r *run) hold(g *goroutine, over func() bool) {
	if r.closed {
		r.mu.Unlock()
		return
	}
	g.held, g.over, g.since = true, over, r.taken
	r.mu.Unlock()
	r.Notify()
	<-g.wake
}

func (r *run) release(g *goroutine) {
	g.held, g.over, r.current = false, nil, g
	g.wake <- struct{}{}
}

// dismiss lets go all that are held, once the runtime is closed.
func (r *run) dismiss() {
	for _, g := range r.others {
		if g.held {
			r.release(g)
		}
	}
}

// everybody numbers the goroutines that are new, so it is for when all are still. Their ids
// are the best guide there is to the order in which they were started.
func (r *run) everybody() []*goroutine {
	for _, g := range r.others {
		if g.number == 0 {
			r.named++
			g.number = r.named
		}
	}
	return append([]*goroutine{&r.main}, r.others...)
}

func (r *run) gated() (actors []*actor) {
	for _, g := range r.everybody() {
		if g.held && g.over == nil && (g != &r.main || !r.closed) {
			actors = append(actors, &g.actor)
		}
	}
	return actors
}

// endWait releases one goroutine whose wait is over. That is no choice: it only does the
// runtime's part of its call, and then comes to a gate.
func (r *run) endWait() bool {
	r.mu.Lock()
	waiting := slices.DeleteFunc(r.everybody(), func(g *goroutine) bool { return g.over == nil })
	r.mu.Unlock()
	for _, g := range waiting {
		if g.over() {
			r.update(func() { r.release(g) })
			return true
		}
	}
	return false
}

func (r *run) spawnOf(rank uint64) *site {
	if at := sort.Search(len(r.spawns), func(i int) bool { return r.spawns[i].rank >= rank }); at < len(r.spawns) {
		return r.spawns[at].site
	}
	return nil
}

// A site is a call of the runtime. Few are ever printed.
type site struct {
	calls  [12]uintptr
	before bool
}

func here() *site {
	s := new(site)
	runtime.Callers(3, s.calls[:])
	return s
}

// describe returns the method that the program called, and where.
func (s *site) describe() (method, where string) {
	if s == nil {
		return "", ""
	}
	frames := runtime.CallersFrames(s.calls[:])
	for frame, more := frames.Next(); frame.Function != ""; frame, more = frames.Next() {
		if theirs(frame.Function) {
			return method, fmt.Sprint(path.Base(frame.File), ":", frame.Line)
		}
		if !strings.HasPrefix(frame.Function, "runtime.") {
			method = strings.ReplaceAll(frame.Function, "[...]", "")
			method = method[strings.LastIndex(method, ".")+1:]
		}
		if !more {
			break
		}
	}
	return method, ""
}

// theirs reports whether a function is neither gogears's own nor of Go's machinery.
func theirs(function string) bool {
	_, name, _ := strings.Cut(function, "/gogears/gogears/")
	return !slices.ContainsFunc([]string{"context.", "gears.", "gears/stub.", "gearstest.", "worker."}, func(own string) bool { return strings.HasPrefix(name, own) }) &&
		!slices.ContainsFunc([]string{"runtime.", "sync.", "internal/", "time.", "context."}, func(own string) bool { return strings.HasPrefix(function, own) })
}
