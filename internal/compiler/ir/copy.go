package ir

// Copier rebuilds instructions through a Builder, which simplifies them with
// what is known at the new position.
type Copier struct {
	*Builder
	// Intercept, if set, sees each instruction first, and reports whether it
	// has dealt with it.
	Intercept func(*Value) bool

	copies map[*Value]*Value
	exits  map[*Value]*exit
}

type exit struct {
	label   *Label
	columns [][]*Value
}

// NewCopier returns a Copier that builds with b.
func NewCopier(b *Builder) *Copier {
	return &Copier{Builder: b, copies: map[*Value]*Value{}, exits: map[*Value]*exit{}}
}

// Rebuild returns a simplified copy of k. If prepare is not nil, it sets the
// Copier up.
func Rebuild(k *Kernel, prepare func(*Copier)) *Kernel {
	c := NewCopier(NewBuilder(k))
	if prepare != nil {
		prepare(c)
	}
	c.List(k.Body)
	return c.Finish()
}

// Of returns what stands for v: its copy if it has one.
func (c *Copier) Of(v *Value) *Value {
	if w := c.copies[v]; w != nil {
		return w
	}
	return v
}

// Replace makes w stand for v.
func (c *Copier) Replace(v, w *Value) { c.copies[v] = w }

func (c *Copier) all(values []*Value) []*Value {
	copies := make([]*Value, len(values))
	for i, v := range values {
		copies[i] = c.Of(v)
	}
	return copies
}

func (c *Copier) replaceAll(values, copies []*Value) {
	for i, w := range copies {
		c.copies[values[i]] = w
	}
}

// List copies the reachable instructions of a list.
func (c *Copier) List(list []*Value) {
	for _, v := range list {
		if !c.dead && (c.Intercept == nil || !c.Intercept(v)) {
			c.Copy(v)
		}
	}
}

// Offset returns the copy of the byte offset of an access.
func (c *Copier) Offset(v *Value) *Value { return c.With(Add, c.Of(v.Args[0]), v.Imm) }

// Copy copies one instruction.
func (c *Copier) Copy(v *Value) {
	args := c.all(v.Args)
	switch v.Op {
	case Load:
		c.copies[v] = c.Load(v.Type, v.Buffer, c.Offset(v), v.Site)
	case Store:
		c.Store(v.Buffer, c.Offset(v), args[1], v.Site)
	case Atomic:
		c.copies[v] = c.Atomic(v.Update, v.Buffer, c.Offset(v), v.Site, args[1:]...)
	case Zero:
		c.Zero(v.Buffer)
	case Check:
		c.Check(args[0], v.Site, args[1], args[2])
	case Fail:
		c.Fail(v.Site, args[0], args[1])
	case If:
		c.If(args[0], func() { c.List(v.Body) })
	case Block:
		e := &exit{c.Open(), make([][]*Value, len(v.Results))}
		c.exits[v] = e
		c.List(v.Body)
		c.replaceAll(v.Results, c.Close(e.label, e.columns))
	case Loop:
		c.CopyLoop(v, args)
	case Phase:
		c.Phase(v.Imm, v.Site, func(thread *Value) {
			c.copies[v.Results[0]] = thread
			c.List(v.Body)
		})
	case Jump:
		c.copyJump(v.Target, args)
	default:
		c.copies[v] = c.Apply(v.Op, v.Type, args...)
	}
}

// CopyLoop copies a loop whose variables start as first.
func (c *Copier) CopyLoop(v *Value, first []*Value) {
	known := make([]Known, len(first))
	for i, variable := range v.Results {
		known[i] = variable.Known
	}
	c.Loop(first, known, func(loop *Value) {
		c.copies[v] = loop
		c.replaceAll(v.Results, loop.Results)
		c.List(v.Body)
	})
}

func (c *Copier) copyJump(target *Value, args []*Value) {
	if target.Op == Loop {
		c.Repeat(c.copies[target], args)
		return
	}
	e := c.exits[target]
	for i, arg := range args {
		e.columns[i] = append(e.columns[i], c.settle(arg))
	}
	c.Jump(e.label)
}

// flatten computes every path of a pure list, and selects among the arguments
// of its jumps. Each value is built again, since what was known of it held only
// on its own path.
func (c *Copier) flatten(list []*Value) []*Value {
	for i, v := range list {
		switch v.Op {
		case Jump:
			return c.all(v.Args)
		case If:
			merged, other := c.flatten(v.Body), c.flatten(list[i+1:])
			for j := range merged {
				merged[j] = c.Select(c.Of(v.Args[0]), merged[j], other[j])
			}
			return merged
		}
		c.Copy(v)
	}
	panic("ir: a list lacks its terminator")
}
