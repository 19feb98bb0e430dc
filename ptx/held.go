package ptx

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// widest is the size of the widest access, and the alignment of every data gear.
const widest = 16

// A datum is what all the steps of a chain do to one data gear. A cell is Needed
// if some step needs it before any has written it.
type datum struct {
	element, strides int
	cells            []Cell // by offset; none if it is in memory
}

// gather adds a step's cells to the data. Two of its operands may be one datum,
// so all their needs come before their writes.
func (c *composer) gather(step Step) error {
	for _, writes := range []bool{false, true} {
		for i, operand := range step.Fragment.Data {
			for _, cell := range operand.Cells {
				d := &c.data[step.Data[i]]
				d.element, d.strides = operand.Element, len(operand.Strides)
				switch known := d.cell(cell); {
				case known == nil:
					return fmt.Errorf("two fragments disagree about offset %d of an element", cell.Offset)
				case writes:
					known.Written = known.Written || cell.Written
				case !known.Written:
					known.Needed = known.Needed || cell.Needed
				}
			}
		}
	}
	return nil
}

// cell finds or adds one like c. It returns nil if another is in the way.
func (d *datum) cell(c Cell) *Cell {
	for i := range d.cells {
		switch known := &d.cells[i]; {
		case known.Offset == c.Offset && known.Size == c.Size && known.Signed == c.Signed:
			return known
		case known.Offset < c.Offset+c.Size && c.Offset < known.Offset+known.Size:
			return nil
		}
	}
	at, _ := slices.BinarySearchFunc(d.cells, c, func(a, b Cell) int { return cmp.Compare(a.Offset, b.Offset) })
	d.cells = slices.Insert(d.cells, at, Cell{Offset: c.Offset, Size: c.Size, Signed: c.Signed})
	return &d.cells[at]
}

// Lanes is how many elements a thread should take so that its accesses are wide.
func (o *Operand) Lanes() int { return min(widest/alignment(o.Element), 4) }

// alignment is that of every multiple of size.
func alignment(size int) int { return min(size&-size, widest) }

func cellRegister(d, lane int, c Cell) string {
	return fmt.Sprintf("%%cell%d_%d_%d_", d, lane, c.Offset)
}

// load declares the datum's cells, and fills those that are needed.
func (c *composer) load(d, lanes int) {
	data := &c.data[d]
	if len(data.cells) == 0 {
		return
	}
	for lane := range lanes {
		for _, cell := range data.cells {
			c.line(".reg .b%d %s;", 8*max(cell.Size, 4), cellRegister(d, lane, cell))
		}
	}
	c.line("mov.u64 %%at%d, %%x0;", d)
	for axis := range data.strides {
		c.line("ld.param.u64 %%t, [stride%d_%d];\n\tmad.lo.s64 %%at%[1]d, %%%[3]c, %%t, %%at%[1]d;", d, axis, "yz"[axis])
	}
	c.line("ld.param.u64 %%t, [data%d];\n\tcvta.to.global.u64 %%t, %%t;\n\tmad.lo.s64 %%at%[1]d, %%at%[1]d, %d, %%t;", d, data.element)
	opcode := "ld.global.nc"
	if slices.ContainsFunc(data.cells, func(c Cell) bool { return c.Written }) {
		opcode = "ld.global"
	}
	for _, m := range c.moves(d, lanes, func(c Cell) bool { return c.Needed }) {
		c.line("%s%s %s, [%%at%d+%d];", opcode, m.suffix, m.registers, d, m.offset)
	}
}

func (c *composer) store(d, lanes int) {
	for _, m := range c.moves(d, lanes, func(c Cell) bool { return c.Written }) {
		c.line("st.global%s [%%at%d+%d], %s;", m.suffix, d, m.offset, m.registers)
	}
}

// A move is one load or store.
type move struct {
	suffix, registers string
	offset            int
}

// moves covers the cells that pick chooses, with accesses as wide as can be.
func (c *composer) moves(d, lanes int, pick func(Cell) bool) (moves []move) {
	data := &c.data[d]
	var cells []Cell
	var registers []string
	for lane := range lanes {
		for _, cell := range data.cells {
			if pick(cell) {
				registers = append(registers, cellRegister(d, lane, cell))
				cell.Offset += lane * data.element
				cells = append(cells, cell)
			}
		}
	}
	for len(cells) > 0 {
		first, n := cells[0], joinable(cells, alignment(lanes*data.element))
		m := move{fmt.Sprintf(".u%d", 8*first.Size), registers[0], first.Offset}
		if first.Signed {
			m.suffix = fmt.Sprintf(".s%d", 8*first.Size)
		}
		if n > 1 {
			m.suffix, m.registers = fmt.Sprintf(".v%d%s", n, m.suffix), "{"+strings.Join(registers[:n], ",")+"}"
		}
		moves, cells, registers = append(moves, m), cells[n:], registers[n:]
	}
	return moves
}

// joinable returns how many of the first cells one access can move.
func joinable(cells []Cell, aligned int) int {
	first, alike := cells[0], 1
	for ; alike < len(cells); alike++ {
		if c := cells[alike]; c.Size != first.Size || c.Signed != first.Signed || c.Offset != first.Offset+alike*first.Size {
			break
		}
	}
	n := 4
	for n > 1 && (n > alike || n*first.Size > aligned || first.Offset%(n*first.Size) != 0) {
		n /= 2
	}
	return n
}
