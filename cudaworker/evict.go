package cudaworker

import (
	"cmp"
	"slices"
	"sync/atomic"
	"time"

	"github.com/gogears/gogears/context"
)

// eviction moves data out while kernels run. The loop picks instances that no flight
// uses and no job has pinned, and from then on launches nothing that needs them.
// Goroutines beside it write them back and free them.
type eviction struct {
	running int          // goroutines
	bytes   atomic.Int64 // that they have yet to free
	ended   chan []departure
	// era changes with the earliest waiting job. What has failed to leave is not
	// tried again in the same one.
	era uint64

	// The idle instances when last ranked, the best to evict last.
	victims []victim
	// busy is the bytes that would have ranked best, had they been idle.
	busy   int
	taken  int  // victims since then
	stale  bool // something has happened since then
	listed []*context.Instance
}

type victim struct {
	*context.Instance
	stamp uint64
	kept  bool
	next  uint64 // 1 more than the rank of the first job that waits for it, or 0
}

type departure struct {
	*context.Instance
	err error
}

const (
	maxEvicting = 3
	// evictBytes is enough to be worth a goroutine.
	evictBytes = 4 << 20
	// A ranking serves for at least this share of its victims, which pays for it.
	rankingShare = 16
)

func (e *eviction) init() { e.ended, e.era = make(chan []departure, maxEvicting), 1 }

func (v *victim) wanted() bool { return v.kept || v.next != 0 }

// compare puts first what should stay longest: data that the user keeps here, then
// what waiting jobs need soonest, then what was used last.
func (v victim) compare(w victim) int {
	switch {
	case v.kept != w.kept && v.kept:
		return -1
	case v.kept != w.kept:
		return 1
	}
	return cmp.Or(cmp.Compare(v.next-1, w.next-1), cmp.Compare(w.stamp, v.stamp))
}

func (l *loop) idle(in *context.Instance) bool {
	return in.Usage.Pins == 0 && l.reached((*positions)(&in.Usage.Flights))
}

func (l *loop) rankVictims() {
	e := &l.eviction
	e.forget()
	e.listed = l.graph.AppendInstances(e.listed[:0], l.place)
	for _, in := range e.listed {
		u := &in.Usage
		v := victim{Instance: in, stamp: u.Stamp, kept: in.Kept()}
		if len(u.Queued) > 0 {
			v.next = u.Queued[0] + 1
		}
		switch {
		case u.Stuck == e.era || u.Leaving && !u.Staying:
		case !u.Leaving && l.idle(in):
			e.victims = append(e.victims, v)
		case !v.wanted():
			e.busy += in.Bytes()
		}
	}
	clear(e.listed)
	slices.SortFunc(e.victims, victim.compare)
	e.stale = false
}

func (e *eviction) forget() {
	clear(e.victims)
	e.victims, e.busy, e.taken, e.stale = e.victims[:0], 0, 0, true
}

// spares reports whether a victim should stay, though so many bytes are needed. Data
// that is wanted leaves only for the claim of the earliest job: if waiting for other
// data is no use, or if too little is in hand to overlap and the victim has time to
// come back. The current sum is that of the next few jobs.
func (l *loop) spares(v *victim, bytes int, earliest *claim) bool {
	busy := l.eviction.busy
	if !v.wanted() || earliest == nil {
		return v.wanted()
	}
	return bytes <= busy && (v.kept || v.Usage.Tally == l.room.tally || busy >= (maxPreparing+1)*earliest.bytes)
}

// nextVictim returns nil if nothing should leave now.
func (l *loop) nextVictim(bytes int, earliest *claim) *context.Instance {
	for e := &l.eviction; ; {
		last := len(e.victims) - 1
		if e.stale && (last < 0 || e.victims[last].wanted() && e.taken*rankingShare >= last) {
			l.rankVictims()
			continue
		}
		if last < 0 || l.spares(&e.victims[last], bytes, earliest) {
			if e.stale && earliest != nil {
				l.rankVictims()
				continue
			}
			return nil
		}
		v := e.victims[last]
		e.victims = slices.Delete(e.victims, last, last+1)
		// Any use since the ranking has changed the stamp.
		if v.Usage.Stamp == v.stamp && v.Allocated() && !v.Usage.Leaving && (v.next == 0 || !slices.Contains(earliest.instances, v.Instance)) {
			e.taken++
			return v.Instance
		}
	}
}

// makeRoom has so many bytes moved out, or as many as can be now, and returns how many.
func (l *loop) makeRoom(bytes int, earliest *claim) (going int) {
	e := &l.eviction
	for going < bytes && e.running < maxEvicting {
		var party []departure
		size := 0
		for going+size < bytes && size < evictBytes {
			in := l.nextVictim(bytes-going-size, earliest)
			if in == nil {
				break
			}
			l.cleaning.on = l.cleaning.on || in.Usage.Written
			in.Usage.Leaving, in.Usage.Written = true, false
			party, size = append(party, departure{Instance: in}), size+in.Bytes()
		}
		if party == nil {
			break
		}
		going += size
		l.dismiss(party, size)
	}
	return going
}

// dismiss starts a party on its way, which frees so many bytes.
func (l *loop) dismiss(party []departure, bytes int) {
	l.eviction.bytes.Add(int64(bytes))
	l.eviction.running++
	l.unfinished.Add(1) // so that the loop outlives it
	go l.seeOff(party)
}

// seeOff runs beside the loop.
func (l *loop) seeOff(party []departure) {
	l.staging.duplex.Add(1)
	for i := range party {
		if d := &party[i]; d.Usage.Staying {
			d.err = d.WriteBack()
		} else {
			d.err = d.Evict()
			l.eviction.bytes.Add(-int64(d.Bytes()))
		}
	}
	l.staging.duplex.Add(-1)
	l.eviction.ended <- party
	l.signal()
}

// readDepartures reports whether any eviction has ended.
func (l *loop) readDepartures() (progress bool) {
	for e := &l.eviction; e.running > 0 && len(e.ended) > 0; progress = true {
		l.departed(<-e.ended)
	}
	return progress
}

func (l *loop) departed(party []departure) {
	for _, d := range party {
		if d.Usage.Leaving, d.Usage.Staying = false, false; d.err != nil {
			d.Usage.Stuck = l.eviction.era
			l.graph.Log().Warn().Err(d.err).Int("bytes", d.Bytes()).Msg("data could not leave the GPU")
		}
	}
	l.eviction.running--
	l.unfinished.Add(-1)
}

// allocateNow is Alloc for a gear that is being launched, and so cannot wait its
// turn. It stops the loop for as long as making room takes.
func (l *loop) allocateNow(c *context.Context, bytes int) (uint64, error) {
	address, err := l.Alloc(bytes)
	var own claim
	if l.claimFor(&own, c); !outOfMemory(err) || !l.Fits(own.bytes+bytes) {
		return address, err
	}
	for i := range l.streams {
		l.markAll(&l.streams[i])
	}
	if err := l.lose(l.quiesce()); err != nil {
		return 0, err
	}
	for l.eviction.running > 0 {
		l.departed(<-l.eviction.ended)
	}
	l.withdrawClaims()
	for i := range l.streams {
		l.streams[i].scratch.free(l.device)
	}
	// Every flight has run, though none may land now.
	others := l.graph.AppendInstances(nil, l.place)
	slices.SortFunc(others, func(a, b *context.Instance) int { return cmp.Compare(a.Usage.Stamp, b.Usage.Stamp) })
	for _, in := range others {
		if address, err = l.Alloc(bytes); !outOfMemory(err) {
			return address, err
		}
		if in.Usage.Pins == 0 && !slices.Contains(own.instances, in) {
			_ = in.Evict() // another may do instead
		}
	}
	return l.Alloc(bytes)
}

// withdrawClaims waits for the jobs that are being readied, and has them start again.
// Otherwise whether a gear fits would depend on which of them happened to be early.
func (l *loop) withdrawClaims() {
	for l.readMail(); l.preparing.running > 0; l.readMail() {
		time.Sleep(20 * time.Microsecond)
	}
	for i := range l.ready {
		if j := &l.ready[i]; j.claim != nil {
			l.release(j)
			j.claim, j.prepared, j.alone = nil, false, false
		}
	}
}

// release gives up the room that a job has been readied with.
func (l *loop) release(j *job) {
	l.room.unpin(j.claim)
	l.room.exclusive = l.room.exclusive && !j.alone
}
