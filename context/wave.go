package context

import (
	"math/bits"
	"sync/atomic"
	"unsafe"

	"github.com/gogears/gogears/internal/release"
)

// A wave is an express run on several cores, for gears that are worth sharing out
// but not worth their edges. The intake is cut into ranks: consecutive records of
// which no two conflict. The workers that ride the wave each run a slice of a rank,
// and start the next rank when all slices have finished. A rider takes the same
// slice of each rank, and so mostly finds its data in its own cache.
//
// Like an express run, it begins only when nothing linked is unfinished, and whoever
// links anything breaks it first: running gears are taken into the graph, and those
// that have not started are linked after them. That is also how it ends.
//
// This file has the planning and breaking, under Graph.linking; rider.go has the rest.
type wave struct {
	open   atomic.Bool
	riders atomic.Uint64 // a bit for each seat that is taken
	_      cacheLine

	// Ranks are numbered on from wave to wave, and take turns in the ring.
	first, planned release.Uint64 // the first of this wave, and one past the last
	closing        release.Bool   // no more will be planned
	_              cacheLine

	began, known uint64 // the ids before its first record, and of the last spawn seen
	narrowness   int    // by how much the last ranks have fallen short of minRank
	seen         [8 * maxRank]sighting

	ranks [8]rank
}

const (
	minRank, maxRank = 8, 128 // records
	maxSlices        = 32
	// With this many riders, one is left without a slice, to plan.
	manyRiders = 6
	// A wave ends after maxWave records, so that its gears are timed again. One
	// with fewer than minWave has not paid, and the next has to wait for wavePause.
	minWave, maxWave, wavePause = 512, 1 << 14, 1 << 13
)

type rank struct {
	// header is number<<16 | records<<8 | slices. Storing it publishes the rest.
	header   release.Uint64
	firstID  uint64
	_        cacheLine
	records  [maxRank]record
	accesses [4*maxRank + plainArgs]Access
	slices   [maxSlices]slice
}

type header uint64

func (h header) number() uint64 { return uint64(h >> 16) }
func (h header) slices() int    { return int(h & 0xff) }

// bounds are the records of slice i.
func (h header) bounds(i int) (from, to int) {
	records := int(h >> 8 & 0xff)
	return records * i / h.slices(), records * (i + 1) / h.slices()
}

func (w *wave) rank(number uint64) *rank { return &w.ranks[number%uint64(len(w.ranks))] }

// front is a rank before which all have finished.
func (w *wave) front() uint64 {
	first := w.first.Load()
	return first + max(w.planned.Load()-first, uint64(len(w.ranks))) - uint64(len(w.ranks))
}

// A sighting is an entry of the table in which the planner looks for conflicts.
type sighting struct {
	meta   uintptr
	rank   uint64 // the entry is empty for any other
	record int32  // the only one that uses it, or -1
	writes bool
}

// admits notes the accesses of a record, and reports whether they are free of
// conflicts with the earlier ones of its rank.
func (w *wave) admits(rank uint64, record int32, accesses []Access) bool {
	for _, a := range accesses {
		meta := uintptr(unsafe.Pointer(a.Meta))
		at := uint64(meta) * 0x9e3779b97f4a7c15 >> 40
		u := &w.seen[at%uint64(len(w.seen))]
		for ; u.rank == rank && u.meta != meta; u = &w.seen[at%uint64(len(w.seen))] {
			at++
		}
		switch writes := a.Mode.Writes(); {
		case u.rank != rank:
			u.meta, u.rank, u.record, u.writes = meta, rank, record, writes
		case u.record == record:
			u.writes = u.writes || writes
		case u.writes || writes:
			return false
		default:
			u.record = -1
		}
	}
	return true
}

// MayWave reports whether a wave is worth trying.
func (g *Graph) MayWave() bool { return g.intake.taken.Load() >= g.nextWave.Load() }

// PostponeWaves makes MayWave false for some thousands of gears.
func (g *Graph) PostponeWaves() { g.nextWave.Store(g.intake.taken.Load() + wavePause) }

// BeginWave reports whether it has begun one, with ranks for the given number of
// riders until it is known how many come. The caller goes on to ride it.
func (r *Runner) BeginWave(riders int) bool {
	g := r.graph
	r.Settle()
	if !g.linking.TryLock() {
		return false
	}
	defer g.linking.Unlock()
	if g.wave.Load() == nil {
		g.wave.Store(new(wave))
	}
	w := g.wave.Load()
	if w.riders.Load() != 0 || !g.empty() {
		return false
	}
	first := w.planned.Load() + 1
	w.planned.Publish(first)
	w.first.Publish(first)
	w.closing.Publish(false)
	w.began, w.known, w.narrowness = g.outlet.linked, g.outlet.linked, 0
	for range len(w.ranks) / 2 {
		g.planRank(w, riders, true)
	}
	w.open.Store(true)
	return true
}

// planRank moves a rank from the intake into the ring, which has room. Unless it
// is in a hurry, it leaves records to gather.
func (g *Graph) planRank(w *wave, riders int, hurry bool) bool {
	if w.known-g.outlet.linked < maxRank {
		w.known = g.intake.spawned.Load()
	}
	waiting := int(min(w.known-g.outlet.linked, maxRank))
	if w.closing.Load() || waiting == 0 || waiting < maxRank && !hurry {
		return false
	}
	number := w.planned.Load()
	k := w.rank(number)
	k.firstID = g.outlet.linked + 1
	n := g.fillRank(w, k, number, waiting)
	w.narrowness = max(w.narrowness+minRank-n, 0)
	if n == 0 || w.narrowness > 2*minRank || g.outlet.linked-w.began >= maxWave {
		w.closing.Publish(true)
	}
	if n == 0 {
		return false
	}
	if riders >= manyRiders {
		riders--
	}
	w.planned.Publish(number + 1)
	k.header.Publish(number<<16 | uint64(n)<<8 | uint64(min(riders, n, maxSlices)))
	return true
}

// fillRank returns how many records it has taken: at most limit.
func (g *Graph) fillRank(w *wave, k *rank, number uint64, limit int) (n int) {
	out, held := &g.outlet, int32(0)
	for more := true; more && n < limit; {
		records, accesses := out.pending(limit - n)
		taken := 0
		for ; taken < len(records); taken++ {
			rec := &records[taken]
			own := accesses[rec.from:rec.to]
			if held > 4*maxRank || !w.admits(number, int32(n), own) {
				break
			}
			to := &k.records[n]
			to.name, to.body, to.scope, to.from = rec.name, rec.body, rec.scope, held
			for _, a := range own {
				k.accesses[held] = a
				held++
			}
			to.to = held
			n++
		}
		if more = taken > 0 && taken == len(records); taken > 0 {
			out.linked += uint64(taken)
			out.advance(taken, nil)
		}
	}
	return n
}

// breakWave ends an open wave. What is left of it starts the linker's batch.
func (g *Graph) breakWave(r *Runner) {
	w := g.wave.Load()
	if w == nil || !w.open.Load() {
		return
	}
	w.open.Store(false)
	// A rider ends its gear only after it has had the lock, so that may count as
	// part of the batch.
	g.linker.firstID = w.began + 1
	for number := w.front(); number < w.planned.Load(); number++ {
		k := w.rank(number)
		h := header(k.header.Load())
		for i := range h.slices() {
			from, to := h.bounds(i)
			at, running := k.slices[i].revoke(number, from)
			if running != nil {
				g.takeIn(running)
				at++
			}
			for ; at < to; at++ {
				rec := &k.records[at]
				c := g.obtainAs(r, k.firstID+uint64(at), rec.scope, gearRole)
				c.fillFrom(rec, k.accesses[:])
				g.link(c, nil)
			}
		}
	}
	if g.outlet.linked-w.began < minWave {
		g.nextWave.Store(g.outlet.linked + wavePause)
	}
}

// forget clears the ranks of a wave that all have left, so that it keeps no data
// gear alive.
func (w *wave) forget() {
	if w.open.Load() || w.riders.Load() != 0 {
		return
	}
	for number := w.front(); number < w.planned.Load(); number++ {
		k := w.rank(number)
		clear(k.records[:])
		clear(k.accesses[:])
	}
	w.first.Publish(w.planned.Load())
}

func (w *wave) count() int { return bits.OnesCount64(w.riders.Load()) }
