package context

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unsafe"
)

// A Context is parked while it depends, through any chain of edges, on a data
// gear whose first writer is missing, parked itself, or an open Promise. All
// other Contexts end with no further help from the program. Knowing the
// difference exactly is what lets back-pressure ignore early consumers, and a
// wait name a deadlock.
//
// A Context is parked from the moment it is linked or never. A parked one
// cannot start, so the lock that the linker holds keeps it still.

// A cause is one reason for being parked: a parked predecessor, or with no
// predecessor an early read.
type cause struct {
	from ref
	data *Meta // nil for an explicit order
}

func (c *Context) blockedBy(why cause) {
	c.blockers++
	c.causes = append(c.causes, why)
}

// parking is the linker's part in this.
type parking struct {
	// awaitedOf lists the first writers that have early readers and are
	// parked or still being linked.
	awaitedOf map[*Context][]*order
}

// earlyReader parks c until m has a first writer. The wait counts as one edge.
// A cancelled gear reads nothing, so it need not wait.
func (*parking) earlyReader(c *Context, m *Meta, o *order) bool {
	if c.role == gearRole && (c.refusal != nil || c.scope.cancelled()) {
		return false
	}
	if o.early == nil {
		o.early = map[*Context]struct{}{}
	}
	o.early[c] = struct{}{}
	c.blockedBy(cause{data: m})
	return true
}

func (p *parking) firstWriter(c *Context, o *order) {
	if len(o.early) == 0 {
		return
	}
	if p.awaitedOf == nil {
		p.awaitedOf = map[*Context][]*order{}
	}
	p.awaitedOf[c] = append(p.awaitedOf[c], o)
}

// settle is called when c has been linked, and files it as parked or not.
func (p *parking) settle(c *Context) {
	if c.blockers > 0 {
		c.scope.park(c)
	} else if len(p.awaitedOf) > 0 {
		p.unblock(c)
	}
}

// unblock passes on the news that c is sure to run. c has not started.
func (p *parking) unblock(c *Context) {
	freed := []*Context{c}
	drop := func(successor *Context) {
		if successor.blockers--; successor.blockers == 0 {
			successor.scope.unpark(successor)
			freed = append(freed, successor)
		}
	}
	for len(freed) > 0 {
		c := freed[len(freed)-1]
		freed = freed[:len(freed)-1]
		c.causes = nil
		for _, list := range [...]unsafe.Pointer{c.onEnd, c.onLaunch} {
			for e := (*edge)(list); e != nil; e = e.next {
				drop(e.to)
			}
		}
		for _, o := range p.awaitedOf[c] {
			for _, reader := range inSpawnOrder(o.early) {
				reader.publishEdge(&c.onEnd)
				drop(reader)
			}
			o.early = nil
		}
		delete(p.awaitedOf, c)
	}
}

// withdraw takes back the early reads of c, which will not read anything after
// all. Its edges stay, since they order other Contexts through it. The caller
// releases c as many times as the result says.
func (p *parking) withdraw(c *Context) (reads int) {
	for _, why := range c.causes {
		if why.from.c != nil || why.data == nil {
			continue
		}
		early := why.data.outerOrder().early
		if _, waits := early[c]; waits {
			delete(early, c)
			reads++
		}
	}
	if c.blockers -= int32(reads); reads > 0 && c.blockers == 0 {
		c.scope.unpark(c)
		p.unblock(c)
	}
	return reads
}

func inSpawnOrder(set map[*Context]struct{}) []*Context {
	return slices.SortedFunc(maps.Keys(set), func(a, b *Context) int { return cmp.Compare(a.id, b.id) })
}

// A diagnosis says what some parked Contexts wait on.
type diagnosis struct {
	orderOf func(*Meta) *order
	waits   []string
	more    int
	scopes  map[*Scope]struct{} // where the missing value could come from
}

const waitsNamed = 8

func diagnose(parked []*Context, orderOf func(*Meta) *order) *diagnosis {
	d := &diagnosis{orderOf: orderOf, scopes: map[*Scope]struct{}{}}
	seen := map[*Context]bool{}
	for queue := parked; len(queue) > 0; queue = queue[1:] {
		c := queue[0]
		if seen[c] {
			continue
		}
		seen[c] = true
		d.scopes[c.scope] = struct{}{}
		for _, why := range c.causes {
			if next := d.follow(c, why); next != nil {
				queue = append(queue, next)
			}
		}
	}
	return d
}

// follow notes one wait, if it still stands, and returns who is waited for.
func (d *diagnosis) follow(c *Context, why cause) *Context {
	from := why.from
	if from.c == nil {
		o := d.orderOf(why.data)
		if _, waits := o.early[c]; !waits {
			return nil
		}
		d.scopes[why.data.scope] = struct{}{}
		if o.unwritten {
			d.note("%v waits for %v, which nothing writes", c, why.data)
			return nil
		}
		from = o.writer
	}
	switch {
	case from.c.id != from.id || from.c.blockers == 0:
		return nil
	case why.data == nil:
		d.note("%v comes after %v", c, from.c)
	default:
		d.note("%v waits for %v to finish with %v", c, from.c, why.data)
	}
	return from.c
}

func (d *diagnosis) note(format string, about ...any) {
	if len(d.waits) < waitsNamed {
		d.waits = append(d.waits, fmt.Sprintf(format, about...))
		return
	}
	// The last word goes to the far end of the chain, where the cause is.
	d.waits[waitsNamed-1] = fmt.Sprintf(format, about...)
	d.more++
}

func (d *diagnosis) err() error {
	text := strings.Join(d.waits, "; ")
	if d.more > 0 {
		text += fmt.Sprintf(" (and %d more)", d.more)
	}
	return fmt.Errorf("%w: %s", ErrDeadlock, text)
}
