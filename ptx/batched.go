package ptx

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
)

// A row of a batch starts with the sides of a grid and their product, and then the
// same for a block, in 16 bits each. The entry's parameters follow.
const rowHeader = 16

func (e *Entry) rowBytes() int { return rowHeader + (e.ParamBytes+7)&^7 }

// BatchRows is how many launches of the entry one batch can stand for.
func (e *Entry) BatchRows() int { return MaxParamBytes / e.rowBytes() }

// SetRow describes launch i of the entry in the parameters of a batch. Its grid
// has fewer than 65,536 blocks.
func (e *Entry) SetRow(batch []byte, i int, grid, block [3]int, params []byte) {
	row := batch[i*e.rowBytes():]
	for j, n := range [...]int{grid[0], grid[1], grid[2], grid[0] * grid[1] * grid[2], block[0], block[1], block[2], block[0] * block[1] * block[2]} {
		binary.LittleEndian.PutUint16(row[2*j:], uint16(n))
	}
	copy(row[rowHeader:], params)
}

// Batched returns a variant of a module that gearsc wrote, in which one launch of
// the entry does the work of several, each with its own grid, block and
// parameters. Its one parameter has a row for each (see [Entry.SetRow]).
//
// The grid's y counts the rows, and its x is the most blocks that any has. The
// block has only x: the most threads that any has. If the entry has a barrier,
// that must be the same for all.
func (m *Module) Batched(entry string) (*Module, error) {
	r, err := m.definition(entry)
	if err != nil {
		return nil, err
	}
	e := r.entry
	if len(m.routines) > 1 || len(e.Params) == 0 || e.BatchRows() < 2 {
		return nil, fmt.Errorf("%s: entry %s cannot be batched: it must be alone in its module, with parameters that fit twice", m.name, entry)
	}
	list := strings.LastIndexByte(m.source[:r.paramsEnd], '(') + 1
	edits := []edit{
		{list, r.paramsEnd, fmt.Sprintf(".param .align 8 .b8 batch_rows[%d]", e.BatchRows()*e.rowBytes())},
		{r.body, r.body, batchPrologue(e.rowBytes())},
	}
	s := m.scanBody(r)
	for t := s.next(); t.text != ""; t = s.next() {
		if t.text == "%tid" || t.text == "%ntid" || t.text == "%ctaid" || t.text == "%nctaid" {
			axis := s.next()
			edits = append(edits, edit{t.start, axis.end(), "%batch_" + t.text[1:] + "_" + strings.TrimPrefix(axis.text, ".")})
		} else if i := slices.IndexFunc(e.Params, func(p Param) bool { return p.Name == t.text }); i >= 0 && m.source[t.start-1] == '[' {
			edits = append(edits, edit{t.start, t.end(), fmt.Sprintf("%%batch_row+%d", rowHeader+e.Params[i].Offset)})
		}
	}
	return Parse(m.name, apply(m.source, edits))
}

// batchPrologue finds the thread's row and its place in that launch, if it has one.
func batchPrologue(rowBytes int) string {
	const row = `
	.reg .b64 %@row, %@fields;
	.reg .b32 %@n, %@count;
	.reg .pred %@spare;
	mov.u64 %@row, @rows;
	mov.u32 %@n, %ctaid.y;
	mad.wide.u32 %@row, %@n, SIZE, %@row;`
	const place = `
	.reg .b32 %@#_x, %@#_y, %@#_z, %@n#_x, %@n#_y, %@n#_z;
	add.u64 %@fields, %@row, FIELDS;
	ld.param.u16 %@n#_x, [%@fields];
	ld.param.u16 %@n#_y, [%@fields+2];
	ld.param.u16 %@n#_z, [%@fields+4];
	ld.param.u16 %@count, [%@fields+6];
	mov.u32 %@n, %#.x;
	setp.ge.u32 %@spare, %@n, %@count;
	@%@spare ret;
	rem.u32 %@#_x, %@n, %@n#_x;
	div.u32 %@n, %@n, %@n#_x;
	rem.u32 %@#_y, %@n, %@n#_y;
	div.u32 %@#_z, %@n, %@n#_y;`
	text := row + strings.NewReplacer("#", "ctaid", "FIELDS", "0").Replace(place) + strings.NewReplacer("#", "tid", "FIELDS", "8").Replace(place)
	return strings.NewReplacer("%@", "%batch_", "@rows", "batch_rows", "SIZE", fmt.Sprint(rowBytes)).Replace(text)
}
