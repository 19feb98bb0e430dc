package context

import (
	"math"
	"slices"
	"sync"
	"time"

	"github.com/gogears/gogears/internal/monotonic"
)

// A placer is all that placement has learned, and the work that it has handed out.
type placer struct {
	mu        latch // guards the rest, every history, and the rent in ledgers
	cores     float64
	histories map[historyKey]*history
	up, down  curve // by bytes
	handOver  gauge // from a spawner to a CPU worker, when all were idle
	loads     [MaxDevices + 1]load
	job       job // of whoever holds mu
	caprice   func(n int) int

	stopped bool
	warming sync.WaitGroup
}

// A history is the measurements of one kernel.
type history struct {
	wall     curve   // on the CPU, with all cores to itself
	work     curve   // the same, summed over the cores
	devices  []curve // by Place less one; with its data there
	streamed curve   // for each byte moved, of chains that it led
	delays   curve   // before its launch, beyond the uploads themselves
	doubts   [sizeClasses]doubt
	slighted uint8 // gears that have not roamed since one did

	// Devices for which it has been compiled, is being compiled, and cannot be.
	compiled, compiling, broken places
	forgone                     float64 // what not being compiled has cost
}

// A historyKey is a kernel in Go, or else a gear's name: foreign kernels and library
// functions are often made anew for each spawn.
type historyKey struct {
	kernel Kernel
	name   string
}

// Until something has been measured, it is guessed to be as fast as good hardware
// allows. So whatever might be best gets tried. Rates are in bytes a nanosecond.
const (
	coreRate, hostRate = 10, 100
	deviceRate         = 2000
	busRate            = 50
	tileGuess          = 64 << 10 // the most bytes for an index of a kernel in Go

	launchTime   = 2e3  // of each gear on a device
	landingTime  = 12e3 // from the last launch until the host has seen it end
	transferTime = 15e3 // of the smallest
	shareTime    = 10e3 // the least work for which another core joins in
)

func clock() float64 { return float64(monotonic.Now()) }

// A piece is one gear's work, as far as it can be told beforehand.
type piece struct {
	*history
	kernel Kernel
	bytes  float64 // that it is guessed to go through
	// size is the geometric mean of the bytes and the indices. Either alone would miss
	// kernels that use little of a large table, or whose index is a whole row.
	size  float64
	cores float64 // the most that can share it
}

// pieceOf sizes a gear up. The caller holds p.mu.
func (g *Graph) pieceOf(code *Code, args []Arg) piece {
	p := &g.placer
	key := historyKey{name: code.Name}
	if code.Kernel.NeedsIterator() {
		key = historyKey{kernel: code.Kernel}
	}
	pc := piece{history: p.histories[key], kernel: code.Kernel, bytes: 1, cores: 1}
	if pc.history == nil {
		// A program that makes up names must not fill this up.
		if len(p.histories) >= 1<<12 || p.histories == nil {
			p.histories = map[historyKey]*history{}
		}
		pc.history = &history{devices: make([]curve, len(g.stations))}
		p.histories[key] = pc.history
	}
	for _, arg := range args {
		if m := arg.Meta; arg.IsData() && m.elem != nil {
			pc.bytes += float64(m.Bytes())
		}
	}
	pc.size = pc.bytes
	if code.Iterated && code.Rare != nil && len(code.Rare.Counts) > 0 {
		pc.cores = p.cores
	} else if points, _ := code.Extent.Volume(); code.Iterated {
		pc.size, pc.cores = math.Sqrt(pc.bytes*float64(max(points, 1))), min(p.cores, float64(max(points, 1)))
		if key.kernel != nil {
			pc.bytes = min(pc.bytes, float64(max(points, 1))*tileGuess)
		}
	}
	return pc
}

// coreTime is the time on the CPU, summed over the cores.
func (pc *piece) coreTime() float64 {
	return pc.work.at(pc.size, pc.bytes/min(coreRate, hostRate/pc.cores))
}

// shared is how long so much work takes, when free cores join in.
func (pc *piece) shared(work float64) float64 { return min(work, work/pc.cores+shareTime) }

func (pc *piece) deviceGuess() float64 { return launchTime + pc.bytes/deviceRate }

// time is how long the gear takes at p, once its data is there.
func (pc *piece) time(p Place) float64 {
	switch {
	case p != hostPlace:
		return pc.devices[p-1].atWide(pc.size, pc.deviceGuess())
	case pc.wall.knows(pc.size):
		return pc.wall.at(pc.size, 0)
	}
	return pc.shared(pc.coreTime())
}

func busGuess(bytes float64) float64 { return transferTime + bytes/busRate }

func (c *curve) transfer(bytes int) float64 {
	switch size := float64(bytes); {
	case bytes == 0:
		return 0
	case c.knows(size):
		return c.at(size, 0)
	default:
		return busGuess(size) // transfers change their way with their size, so no other tells much
	}
}

// fetching is the time of bringing a gear's inputs to p over the bus.
func (c *curve) fetching(gear *Context, p Place) (time float64) {
	for _, a := range gear.accesses {
		time += c.transfer(a.missing(p))
	}
	return time
}

// noteTransfer learns from a transfer that overlapped no kernel of its own.
func (p *placer) noteTransfer(to Place, bytes int, start time.Time) {
	took, c := time.Since(start), &p.up
	if to == hostPlace {
		c = &p.down
	}
	if bytes > 0 {
		p.mu.Lock()
		c.addLater(float64(bytes), float64(took), busGuess(float64(bytes)))
		p.mu.Unlock()
	}
}

// noteStreamed learns from a chain that c led, which moved so many bytes in all.
func (c *Context) noteStreamed(bytes int, took time.Duration) {
	if p := &c.scope.graph.placer; c.roams && bytes > 0 {
		p.mu.Lock()
		t := &c.detail.trip
		if t.alone { // then the time before it began is the stream's own, too
			took = time.Duration(clock() - t.sent)
		}
		t.streamed.addLater(t.size, float64(took)/float64(bytes), 1.0/busRate)
		p.mu.Unlock()
	}
}

// noteRun learns from a gear that has run on the CPU, with those fused to it. The
// caller holds p.mu.
func (p *placer) noteRun(c *Context, now float64) {
	t, loop := &c.detail.trip, &c.detail.loop
	elapsed := now - t.began
	work := elapsed
	if worked := t.worked.Load(); worked > 0 {
		work = float64(worked)
	}
	// Bodies fetch their own data, which takes every member's time.
	share := max(1-t.fetching/elapsed, 0.25) / float64(loop.Fused())
	wall := t.shared(work)
	if t.alone && p.loads[hostPlace].gears == 1 {
		wall = elapsed
	}
	for ; c != nil; c = c.detail.loop.fusion.next {
		if t := &c.detail.trip; c.roams {
			t.work.add(t.size, work*share)
			t.wall.add(t.size, wall*share)
		}
	}
}

// A load is the ready gears that have been sent to one place.
type load struct {
	gears      int
	sent, done float64 // their expected times, summed since the runtime started
	forgone    float64 // what the device's being shut has cost
	waking     bool

	// A device fuses, batches and overlaps gears, so only a spell of work can be
	// timed. Its gears share the time out as they were expected to.
	flying int
	since  float64
	landed []piece
}

// maxSpell gears end a spell, though the device is still at work.
const maxSpell = 64

func (l *load) backlog() float64 { return max(l.sent-l.done, 0) }

// noteLaunch also learns what handing the gear over, finding room and waking the threads
// that upload have cost, if it had the device to itself.
func (l *load) noteLaunch(t *trip, now float64) {
	if t.alone && t.fetching > 0 && !t.void {
		t.delays.addLater(t.size, max(now-t.sent-t.fetching, 1), 0)
	}
	if l.flying++; l.flying == 1 {
		l.since = now
	}
}

func (l *load) noteLanding(p Place, t *trip, now float64) {
	if !t.void {
		t.compiled |= only(p)
		l.landed = append(l.landed, t.piece)
	}
	if l.flying--; l.flying > 0 && len(l.landed) < maxSpell {
		return
	}
	took := now - l.since
	if l.flying == 0 {
		took = max(took-landingTime, took/8)
	}
	var expected [maxSpell]float64
	var sum float64
	for i := range l.landed {
		expected[i] = l.landed[i].time(p)
		sum += expected[i]
	}
	for i, pc := range l.landed {
		// One disturbed spell must not outvote the others, however often it has a kernel.
		same := func(earlier piece) bool {
			return earlier.history == pc.history && classOf(earlier.size) == classOf(pc.size)
		}
		if !slices.ContainsFunc(l.landed[:i], same) {
			pc.devices[p-1].addLater(pc.size, took*expected[i]/sum, expected[i])
		}
	}
	clear(l.landed)
	l.landed, l.since = l.landed[:0], now
}
