package cudaworker

import (
	"slices"
	"time"

	"github.com/gogears/gogears/context"
	"github.com/gogears/gogears/ptx"
	"github.com/gogears/gogears/worker"
)

// A fusion is a chain of consecutive members that one kernel can run index by index.
type fusion struct {
	serial  int // tells its [chained] records from those of earlier chains
	members []*member
	gears   []*context.Context
	steps   []ptx.Step
	slots   []int // holds the steps' Data
	data    []chainDatum
	dead    []bool
	size    chainSize
}

// A chainDatum is a data gear as the composed kernel has it. One that is only
// read may be there more than once: in memory, and held with each rank.
type chainDatum struct {
	gear    *context.Context // the first to use it
	operand *ptx.Operand
	writer  *context.Context // the last
}

// chained is the uses of one data gear in a chain.
type chained struct {
	serial    int
	footprint context.Footprint // what holds of them all
	forms     uint8             // a bit for each of slots that is set
	slots     [4]int            // in the chain's data: for memory, and for each rank
}

type chainSize struct {
	instructions, words int
	held, moved         int // bytes for each index: when fused, and when not
}

const (
	maxSteps = 32
	// These bound the time to compile, and the registers of a thread.
	maxInstructions = 2500
	maxHeldBytes    = 256
	// Shorter rows gain nothing from wide accesses.
	leastWideRow = 64
	// bytesPerNanosecond is about the speed of a large GPU's memory.
	bytesPerNanosecond = 2000
)

func alike(a, b *context.Context) bool { return a.Extent() == b.Extent() && a.Scope() == b.Scope() }

// fuse adds m to the open chain or, if it has to, to a new one.
func (l *loop) fuse(s *stream, m *member) {
	if l.extendChain(m) {
		return
	}
	if l.endChain(s); !l.extendChain(m) {
		l.endChain(s)
		l.sendAlone(s, m)
	}
}

// extendChain reports whether m has joined. If not, the chain has to be ended.
func (l *loop) extendChain(m *member) bool {
	ch, generated := &l.planner.chain, m.kernel.Generated
	if len(ch.members) == maxSteps || len(ch.members) > 0 && !alike(ch.gears[0], m.gear) {
		return false
	}
	fragment, size, data, slots := generated.Fragment, ch.size, len(ch.data), len(ch.slots)
	size.instructions += fragment.Instructions
	size.words += len(fragment.Scalars) + 2 + len(m.producers)
	fits := true
	for i := range fragment.Data {
		fits = fits && l.useOperand(m.gear, &fragment.Data[i], &generated.Footprints[i], &size)
	}
	if !fits || size.instructions > maxInstructions || size.held > maxHeldBytes || 8*(3+size.words) > ptx.MaxParamBytes {
		ch.data = ch.data[:data]
		return false
	}
	step := ptx.Step{Fragment: fragment, Data: ch.slots[slots:], Reports: m.uncertain}
	for i, slot := range step.Data {
		if generated.Footprints[i].Writes && fragment.Data[i].Held() {
			ch.data[slot].writer = m.gear
		}
	}
	for _, p := range m.producers {
		if ch.has(p) {
			step.Needs |= 1 << p.step
		} else {
			step.Watches++
		}
	}
	m.step = len(ch.members)
	ch.members, ch.gears, ch.steps, ch.size = append(ch.members, m), append(ch.gears, m.gear), append(ch.steps, step), size
	return true
}

func (ch *fusion) has(f *flight) bool {
	return f.step < len(ch.members) && ch.members[f.step].flight == f
}

// useOperand adds a slot, and reports whether the use agrees with those so far.
func (l *loop) useOperand(c *context.Context, o *ptx.Operand, f *context.Footprint, size *chainSize) bool {
	ch := &l.planner.chain
	if !o.Used() {
		ch.slots = append(ch.slots, 0)
		return true
	}
	d, form := &l.planner.datum(c.Args()[o.Arg].Meta, l.place).chained, 0
	if o.Held() {
		form = f.Rank
	}
	if d.forms == 0 || d.serial != ch.serial {
		*d = chained{serial: ch.serial, footprint: *f}
	} else {
		// Registers and memory would not see each other's writes.
		all, extent := &d.footprint, c.Extent()
		if (all.Writes || f.Writes) && d.forms != 1<<form || extent != (context.Index{X: 1, Y: 1, Z: 1}) && all.Clashes(*f, extent) {
			return false
		}
		all.Writes, all.OwnIndex = all.Writes || f.Writes, all.OwnIndex && f.OwnIndex && all.Rank == f.Rank
	}
	if d.forms&(1<<form) == 0 {
		d.forms, d.slots[form] = d.forms|1<<form, len(ch.data)
		ch.data = append(ch.data, chainDatum{gear: c, operand: o})
		size.held, size.words = size.held+o.Element, size.words+1+len(o.Strides)
	}
	size.moved += o.Element
	ch.slots = append(ch.slots, d.slots[form])
	return true
}

// endChain sends the open chain, in one launch if its kernel has been compiled.
func (l *loop) endChain(s *stream) {
	ch := &l.planner.chain
	if len(ch.members) < 2 || !l.sendFused(s, ch) {
		l.sendAlone(s, ch.members...)
	}
	clear(ch.data)
	clear(ch.gears)
	*ch = fusion{
		serial: ch.serial + 1, members: ch.members[:0], gears: ch.gears[:0],
		steps: ch.steps[:0], slots: ch.slots[:0], data: ch.data[:0], dead: ch.dead[:0],
	}
}

func (l *loop) sendFused(s *stream, ch *fusion) bool {
	for _, d := range ch.data {
		ch.dead = append(ch.dead, d.writer != nil && context.Discarded(d.gear.Args()[d.operand.Arg].Meta, d.writer, ch.gears))
	}
	extent, composition := ch.gears[0].Extent(), ptx.Chain{Steps: ch.steps, Dead: ch.dead, Lanes: ch.lanes()}
	// Most data is both read and written.
	traffic := 2 * float64(ch.size.moved-ch.size.held) * float64(ch.gears[0].Loop().Points)
	saved := launchesSaved(len(ch.steps)) + time.Duration(min(traffic/bytesPerNanosecond, float64(time.Hour)))
	l.planner.key = ch.appendKey(l.planner.key[:0], composition.Lanes)
	fused := l.composed(l.planner.key, saved, func() recipe { return recipe{ptx.ChainEntry, cloneChain(composition).Compose} })
	if fused == nil {
		return false
	}
	kernel := worker.Kernel{Entry: fused.function.entry, Coarsening: composition.Lanes, Generated: ch.members[0].kernel.Generated}
	g, err := layOut(&kernel, extent, fused.function.limits.MaxThreads)
	if err != nil || g.sliced() {
		return false
	}
	l.launcher.words = l.appendChain(append(l.launcher.words[:0], uint64(extent.X), uint64(extent.Y), uint64(extent.Z)), ch)
	l.launcher.launch.Params = kernel.Entry.Pack(l.launcher.launch.Params, l.launcher.words)
	l.stopwatch.coverMembers(ch.members)
	if !l.sendComposed(s, fused, g.grid, g.block, 0) {
		return false
	}
	l.fused.Add(int64(len(ch.steps) - 1))
	return true
}

// lanes is how many indices a thread should cover. A chain that is long or loops
// is bound by arithmetic, and one with rows that are not aligned cannot be wide.
func (ch *fusion) lanes() int {
	lanes := 1
	for _, d := range ch.data {
		if d.operand.Held() {
			lanes = max(lanes, d.operand.Lanes())
		}
	}
	for lanes > 1 && ((lanes+1)*ch.size.instructions > maxInstructions || lanes*ch.size.held > 2*maxHeldBytes) {
		lanes /= 2
	}
	for _, d := range ch.data {
		for _, stride := range d.operand.Strides {
			for d.gear.Args()[stride].Word%uint64(lanes) != 0 {
				lanes /= 2
			}
		}
	}
	if ch.gears[0].Extent().X < leastWideRow || slices.ContainsFunc(ch.steps, func(s ptx.Step) bool { return s.Fragment.Loops }) {
		return 1
	}
	return lanes
}

// appendKey adds all that the composed kernel depends on.
func (ch *fusion) appendKey(key []byte, lanes int) []byte {
	key = append(key, 'f', byte(lanes), byte(len(ch.steps)))
	for i, step := range ch.steps {
		key = appendKey(appendKey(key, ch.members[i].function.serial), int(step.Needs))
		key = append(key, byte(step.Watches), bit(step.Reports))
		for _, slot := range step.Data {
			key = appendKey(key, slot)
		}
	}
	for _, dead := range ch.dead {
		key = append(key, bit(dead))
	}
	return key
}

func bit(b bool) byte {
	if b {
		return 1
	}
	return 0
}

func cloneChain(ch ptx.Chain) *ptx.Chain {
	ch.Steps, ch.Dead = slices.Clone(ch.Steps), slices.Clone(ch.Dead)
	for i := range ch.Steps {
		ch.Steps[i].Data = slices.Clone(ch.Steps[i].Data)
	}
	return &ch
}

// appendChain adds the parameters of the data and the steps; see [ptx.Chain].
func (l *loop) appendChain(words []uint64, ch *fusion) []uint64 {
	for _, d := range ch.data {
		args := d.gear.Args()
		words = append(words, args[d.operand.Arg].Meta.Address(l.place))
		for _, stride := range d.operand.Strides {
			words = append(words, args[stride].At(l.place))
		}
	}
	faults := &l.launcher.faults
	for i, m := range ch.members {
		for _, scalar := range ch.steps[i].Fragment.Scalars {
			words = append(words, m.gear.Args()[scalar].At(l.place))
		}
		if m.uncertain {
			words = append(words, faults.word(m.flight), faults.record(m.flight))
		}
		for _, p := range m.producers {
			if !ch.has(p) {
				words = append(words, faults.word(p))
			}
		}
	}
	return words
}
