package cudaworker

import (
	"slices"

	"github.com/gogears/gogears/context"
	"github.com/gogears/gogears/ptx"
)

// A planner is what the loop reuses from flush to flush.
type planner struct {
	data    []datum
	batches [][]*member // each of one kernel, with no edge between its members
	chain   fusion
	key     []byte
	rows    [ptx.MaxParamBytes]byte
}

// A datum is what the plan so far does to one data gear.
type datum struct {
	meta *context.Meta
	// A use has to come after so many batches.
	readAfter, writeAfter int
	chained
}

// datum returns a pointer that holds until the next call.
func (p *planner) datum(m *context.Meta, place context.Place) *datum {
	slot := &m.Fences(place).Slot
	if *slot >= len(p.data) || p.data[*slot].meta != m {
		*slot, p.data = len(p.data), append(p.data, datum{meta: m})
	}
	return &p.data[*slot]
}

func (p *planner) clear() {
	clear(p.data)
	p.data, p.batches = p.data[:0], p.batches[:0]
}

// batch puts each small member in the earliest batch of its kernel that comes
// after all that it must follow. Any other member is a batch of its own.
func (p *planner) batch(members []member, place context.Place) [][]*member {
	for i := range members {
		m, at := &members[i], 0
		for _, a := range m.gear.Accesses() {
			if a.Mode.Writes() {
				at = max(at, p.datum(a.Meta, place).writeAfter)
			} else if a.OnDevice() {
				at = max(at, p.datum(a.Meta, place).readAfter)
			}
		}
		for at < len(p.batches) && !m.mayJoin(p.batches[at]) {
			at++
		}
		if at == len(p.batches) {
			p.batches = slices.Grow(p.batches, 1)[:at+1]
			p.batches[at] = p.batches[at][:0]
		}
		p.batches[at] = append(p.batches[at], m)
		for _, a := range m.gear.Accesses() {
			d := p.datum(a.Meta, place)
			if d.writeAfter = max(d.writeAfter, at+1); a.Mode.Writes() {
				d.readAfter = at + 1
			}
		}
	}
	return p.batches
}

func (m *member) mayJoin(batch []*member) bool {
	return m.function == batch[0].function && m.small() && batch[0].small() && len(batch) < m.function.entry.BatchRows()
}

// leastBatch is how many members it takes to be worth breaking a chain for.
const leastBatch = 4

// sendBatches launches the batches in order, fusing the members of the short ones.
func (l *loop) sendBatches(s *stream, batches [][]*member) {
	for _, batch := range batches {
		if len(batch) < leastBatch && !slices.ContainsFunc(batch, func(m *member) bool { return !m.fuses || !alike(m.gear, batch[0].gear) }) {
			for _, m := range batch {
				l.fuse(s, m)
			}
			continue
		}
		if l.endChain(s); len(batch) == 1 || !l.sendBatch(s, batch) {
			l.sendAlone(s, batch...)
		}
	}
	l.endChain(s)
}

// sendBatch reports whether the members have gone in one launch.
func (l *loop) sendBatch(s *stream, batch []*member) bool {
	p, k, fn := &l.planner, batch[0].kernel, batch[0].function
	p.key = appendKey(append(p.key[:0], 'b'), fn.serial)
	shared := l.composed(p.key, launchesSaved(len(batch)), func() recipe {
		return recipe{k.Entry.Name, func() (*ptx.Module, error) { return k.Module.Batched(k.Entry.Name) }}
	})
	if shared == nil || l.allowShared(k, shared.function) != nil {
		return false
	}
	launch, blocks, threads := &l.launcher.launch, 0, 0
	for i, m := range batch {
		g := &m.geometry
		l.launcher.words = l.appendHidden(appendArgs(l.launcher.words[:0], m.gear, l.place, nil), m.flight, fn, g, &m.geometry.start)
		launch.Params = fn.entry.Pack(launch.Params, l.launcher.words)
		fn.entry.SetRow(p.rows[:], i, g.grid, g.block, launch.Params)
		blocks, threads = max(blocks, g.blocks()), max(threads, g.threadsInBlock())
	}
	launch.Params = append(launch.Params[:0], p.rows[:shared.function.entry.ParamBytes]...)
	l.stopwatch.coverMembers(batch)
	return l.sendComposed(s, shared, [3]int{blocks, len(batch), 1}, [3]int{threads, 1, 1}, k.SharedBytes)
}
