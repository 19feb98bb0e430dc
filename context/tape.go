package context

import "slices"

// A Tape is a recorded stretch of gears, as records ready for the intake. Once it
// has been spawned, nothing changes it.
//
// Spawning it means what spawning its gears one by one would. It enters the intake
// in legs, each of which is one record there. An express run takes a leg's gears
// straight from the tape, and the linker gives them the edges of its [Plan].
type Tape struct {
	scope    *Scope
	plan     *Plan
	records  []record
	accesses []Access   // each data gear once for a record, as in a Context
	specials []*special // by record, up to the last that has one

	tag      uint64   // the parent in its Tasks, whose id is the record's number
	firstIDs []uint64 // those of its first run
	ordered  bool     // some gear comes After others
	foreign  bool     // some gear is to be refused for another scope's data
	viewed   bool     // some gear has a view, of whose overlaps a plan knows nothing
	once     bool     // it cannot stand for another run of its stretch
}

// special is what a record lacks to be more than a plain gear.
type special struct {
	code    Code
	args    []Arg
	release bool
}

// legLength bounds how far a replay overshoots the window.
const legLength = window / 4

// A leg is some of a tape's records on their way through the intake.
type leg struct {
	tape     *Tape
	from, to int
	planned  bool     // else its gears are linked like any others
	plain    bool     // it has no specials
	firstIDs []uint64 // of each leg so far, if the tape is ordered
}

func (t *Tape) add(rec record, accesses []Access) {
	// Doubling copies a long tape less often than append would.
	if len(t.records) == cap(t.records) {
		t.records, t.accesses = slices.Grow(t.records, len(t.records)), slices.Grow(t.accesses, len(t.accesses))
	}
	rec.from = int32(len(t.accesses))
	for _, a := range accesses {
		t.accesses = append(t.accesses, a)
		t.foreign = t.foreign || a.Meta.scope != rec.scope && !a.Meta.scope.encloses(rec.scope)
	}
	rec.to = int32(len(t.accesses))
	t.records = append(t.records, rec)
}

// addSpecial comes before the add of its record.
func (t *Tape) addSpecial(s *special) {
	t.specials = append(append(t.specials, make([]*special, len(t.records)-len(t.specials))...), s)
}

func (t *Tape) special(i int) *special {
	if i < len(t.specials) {
		return t.specials[i]
	}
	return nil
}

// Spawn spawns the tape's gears.
func (t *Tape) Spawn() {
	interruptRecorder()
	t.spawn()
}

// spawn returns the id of each leg's first gear, if anything may need them.
func (t *Tape) spawn() (firstIDs []uint64) {
	if t.scope.graph.entered() {
		defer t.scope.graph.left()
	}
	if t.ordered || t.once {
		firstIDs = make([]uint64, (len(t.records)+legLength-1)/legLength)
	}
	for from := 0; from < len(t.records); from += legLength {
		l := leg{tape: t, from: from, to: min(from+legLength, len(t.records)), plain: true, firstIDs: firstIDs}
		gears := l.to - l.from
		for _, s := range t.specials[min(l.from, len(t.specials)):min(l.to, len(t.specials))] {
			if l.plain = l.plain && s == nil; s != nil && s.release {
				gears--
			}
		}
		if last := t.scope.goLeg(l, gears); last != 0 && !l.plain {
			t.scope.graph.linkThrough(last)
		}
	}
	return firstIDs
}

// goLeg puts a leg in the intake, and returns the id of its last record, or 0 if
// the runtime is closed. One that is not plain is the caller's to link.
func (s *Scope) goLeg(l leg, gears int) (last uint64) {
	g := s.graph
	s.publish()
	in := &g.intake
	in.mu.Lock()
	if s.spawned.Load() >= s.limit {
		s.holdSpawner()
	}
	if in.closed {
		in.mu.Unlock()
		return 0
	}
	s.spawned.Publish(s.spawned.Load() + int64(gears))
	// Refusing or dooming a gear takes accesses from it, which a plan counts on.
	l.planned = !l.tape.foreign && !l.tape.viewed && !s.flooded.Load()
	if l.firstIDs != nil {
		l.firstIDs[l.from/legLength] = in.spawned.Load() + 1
	}
	seg, at := in.tail, in.at
	if seg.legs == nil {
		seg.legs = new([BatchSize]leg)
	}
	seg.legs[at.record] = l
	seg.records[at.record] = record{from: int32(at.access), to: int32(at.access)}
	if at.record++; at.atEnd() {
		seg.next = newSegment(at)
		in.tail, at = seg.next, cursor{}
	}
	in.at = at
	last = in.spawned.Load() + uint64(l.to-l.from)
	in.spawned.Publish(last)
	in.mu.Unlock()
	if l.plain {
		g.cpus.Notify()
	}
	return last
}

// linkThrough links the intake up to an id without waking a worker for it. The
// first batches are short, so that a device starts early.
func (g *Graph) linkThrough(last uint64) {
	w := g.newWaiter()
	defer w.done()
	for n := uint64(MaxChain); g.intake.taken.Load() < last; n = min(2*n, BatchSize) {
		g.linking.Lock()
		g.revoke()
		g.linkRecords(&w.runner, min(last, g.outlet.linked+n))
		g.endLinking(&w.runner)
		w.runner.Flush()
	}
}

// linkStep links record i of a leg's tape. The caller holds g.linking.
func (g *Graph) linkStep(r *Runner, l *leg, i int) {
	t := l.tape
	rec, s, as := &t.records[i], t.special(i), gearRole
	if s != nil && s.release {
		as = releaseRole
	}
	c := g.obtain(r, rec.scope, as)
	if l.planned {
		c.step = &t.plan.steps[i]
	}
	if s == nil || s.release {
		c.fillFrom(rec, t.accesses)
		g.link(c, nil)
		return
	}
	gear := Gear{&s.code, s.args}
	c.fill(gear)
	g.link(c, t.translate(gear.after(), l.firstIDs))
}

// translate turns the Tasks that the stretch was given into those of one run.
func (t *Tape) translate(tasks []Task, firstIDs []uint64) []Task {
	tasks = slices.Clone(tasks)
	for i, task := range tasks {
		if task.parent == t.tag {
			tasks[i] = Task{graph: task.graph, id: firstIDs[task.id/legLength] + task.id%legLength}
		}
	}
	return tasks
}
