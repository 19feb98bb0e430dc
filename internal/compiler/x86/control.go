package x86

// Label is the end of a Block or the start of a Loop.
type Label struct {
	number int
	loop   bool
	rare   bool // it ends code that is printed out of line

	start, end int // the positions of its mark and, for a loop, of the last jump back
	live       set
	entry      *registers // fixed by the first jump to it
	used       bool
}

// Condition is a test: a template that sets the flags, and the suffix of the
// jump that is taken if the test holds.
type Condition struct {
	Text string
	Args []*Reg
	Code string
}

var opposites = map[string]string{
	"EQ": "NE", "NE": "EQ", "LT": "GE", "GE": "LT", "GT": "LE", "LE": "GT", "CS": "CC", "CC": "CS", "HI": "LS", "LS": "HI",
}

// Not returns the opposite test.
func (c Condition) Not() Condition { return Condition{c.Text, c.Args, opposites[c.Code]} }

func (f *Function) newLabel() *Label {
	f.labels++
	return &Label{number: f.labels}
}

func (f *Function) nest(s *Scope, build func()) {
	s.parent, s.depth, s.cold = f.scope, f.scope.depth+1, s.cold || f.scope.cold
	s.ordered = s.ordered || f.scope.ordered
	f.scope = s
	build()
	f.scope, s.closed = s.parent, true
	f.scope.inner = append(f.scope.inner, nested{len(f.scope.list), s})
	f.scope.size += s.size
}

// Nest builds code in a scope of its own. If it is ordered, it is printed in the
// order given, even where another would spill less.
func (f *Function) Nest(ordered bool, build func()) { f.nest(&Scope{ordered: ordered}, build) }

// Block builds code that jumps to end can leave.
func (f *Function) Block(build func(end *Label)) {
	end := f.newLabel()
	f.nest(&Scope{}, func() { build(end) })
	f.scope.add(instruction{kind: mark, label: end})
}

// Loop builds code that jumps to head repeat. It may fall out. The variables are
// those that it sets.
func (f *Function) Loop(variables []*Reg, build func(head *Label)) {
	head, outer := f.newLabel(), f.scope
	head.loop = true
	f.nest(&Scope{loop: true}, func() {
		for _, r := range variables {
			r.scope = f.scope
		}
		f.scope.add(instruction{kind: mark, label: head})
		build(head)
	})
	for _, r := range variables {
		r.scope = outer
	}
}

// Jump goes to a label.
func (f *Function) Jump(to *Label) { f.scope.add(instruction{kind: jump, label: to}) }

// Return leaves the function.
func (f *Function) Return() { f.Jump(f.done) }

// JumpIf goes to a label if c holds.
func (f *Function) JumpIf(c Condition, to *Label) {
	f.scope.add(instruction{kind: branch, text: c.Text, args: c.Args, code: c.Code, label: to})
}

// If builds code that runs if c holds.
func (f *Function) If(c Condition, build func()) {
	f.Block(func(end *Label) {
		f.JumpIf(c.Not(), end)
		build()
	})
}

// Rarely is If for code that is better kept out of the way.
func (f *Function) Rarely(c Condition, build func()) {
	end := f.newLabel()
	f.nest(&Scope{cold: true}, func() {
		f.JumpIf(c.Not(), end)
		build()
	})
	end.rare = true
	f.scope.add(instruction{kind: mark, label: end})
}
