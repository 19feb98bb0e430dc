package context

// Mode is how a gear uses a data gear. Modes combine with |.
type Mode uint8

const (
	// In needs the value.
	In Mode = 1 << iota
	// Out replaces the value.
	Out
	// Proved goes with Out when a compiler has shown that every byte is
	// written, so that fresh device memory needs no clearing.
	Proved
	// counted reads the value on the host to size the iterator, wherever the
	// gear itself runs.
	counted
	// wholly marks a read from outside of every element.
	wholly

	// InOut updates the value.
	InOut = In | Out
)

func (m Mode) needsValue() bool { return m&(In|counted) != 0 }

// Writes reports whether the mode is Out or InOut.
func (m Mode) Writes() bool { return m&Out != 0 }

// An Access is one data gear that a Context holds. A data gear passed twice
// is one Access with both modes.
type Access struct {
	Meta *Meta
	Mode Mode
}

// ScalarType is the size of a scalar parameter in bytes, plus Float if it is one.
type ScalarType uint8

const (
	// Float marks a floating-point scalar.
	Float ScalarType = 1 << 7
	// Stride marks the elements from one row of an array to the next. It has Meta set
	// if that is a view, whose stride depends on the memory.
	Stride ScalarType = 1 << 6
	// Viewed goes with a data gear that is a view, so that a spawn need not look.
	Viewed ScalarType = 1 << 5
)

// Size is the scalar's size in bytes.
func (t ScalarType) Size() int { return int(t &^ (Float | Stride | Viewed)) }

// An Arg is one parameter of a gear: a data gear and its mode, or a scalar. With
// more than four fields it would no longer be passed in registers.
type Arg struct {
	Meta   *Meta
	Word   uint64 // a scalar's bits
	Mode   Mode
	Scalar ScalarType
}

// IsData reports whether the argument is a data gear, not a scalar.
func (a *Arg) IsData() bool { return a.Meta != nil && a.Scalar&Stride == 0 }

// A Region is the bytes from Lo up to Hi of a data gear.
type Region struct{ Lo, Hi int }

func (m *Meta) whole() Region { return Region{0, m.Bytes()} }

// fewAccesses is as many accesses as are searched one by one.
const fewAccesses = 16

// find returns c's access to m, or nil.
func (c *Context) find(m *Meta) *Access {
	if c.accessAt != nil {
		if i, ok := c.accessAt[m]; ok {
			return &c.accesses[i]
		}
		return nil
	}
	for i := range c.accesses {
		if c.accesses[i].Meta == m {
			return &c.accesses[i]
		}
	}
	return nil
}

// hold adds an access.
func (c *Context) hold(m *Meta, mode Mode) {
	if a := c.find(m); a != nil {
		a.Mode |= mode
		return
	}
	c.accesses = append(c.accesses, Access{m, mode})
	if len(c.accesses) > fewAccesses {
		c.indexAccesses()
	}
}

func (c *Context) indexAccesses() {
	if c.accessAt == nil {
		c.accessAt = map[*Meta]int{}
	}
	for i := len(c.accessAt); i < len(c.accesses); i++ {
		c.accessAt[c.accesses[i].Meta] = i
	}
}
