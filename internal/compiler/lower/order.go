package lower

// Go leaves open whether an operand is read before or after a call in the same
// statement. Where that would show, a kernel could differ from its function, so it
// is refused. Each call in progress lists the reads whose order is still open.

// settled runs evaluate, whose reads Go orders before whatever follows.
func (l *lowerer) settled(evaluate func()) {
	c := l.call
	defer func(open int) { c.reads = c.reads[:min(open, len(c.reads))] }(len(c.reads))
	evaluate()
}

func (l *lowerer) checkOrderOfStore(p place) {
	for c := l.call.caller; c != nil; c = c.caller {
		for _, read := range c.reads {
			if read.object == p.object && l.mayOverlap(read, p) {
				l.refuse("this changes %s during a statement that also reads it, and Go leaves their order open; "+
					"make the call a statement of its own", p.object.name)
			}
		}
	}
}

func (l *lowerer) mayOverlap(p, q place) bool {
	x, i := l.Split(p.offset)
	y, j := l.Split(q.offset)
	return x != y || i < j+sizes.Sizeof(q.t) && j < i+sizes.Sizeof(p.t)
}
