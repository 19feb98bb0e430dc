package ptx

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// SliceParams is the number of .u32 parameters that [Module.Sliced] adds.
const SliceParams = 6

// slicePrefix starts each name that slicing adds.
const slicePrefix = "gears_slice_"

var sliceParams = [SliceParams]string{"first_x", "first_y", "first_z", "grid_x", "grid_y", "grid_z"}

// Sliced returns a variant of the module in which several launches of an entry
// act as parts of one grid, which may then pass the limit of 65,535 blocks in
// y and z. The entry takes six more .u32 parameters: the x, y and z of the
// launch's first block, then those of the whole grid's size. Its reads of
// %ctaid and %nctaid give its place in the whole grid. Lines keep their numbers.
//
// The variant is a module of its own: once loaded, it shares no .global
// variable with the original.
func (m *Module) Sliced(entry string) (*Module, error) {
	r, err := m.definition(entry)
	if err != nil {
		return nil, err
	}
	if r.entry.Sliced {
		return nil, m.cannotSlice(r, r.body, "it is sliced already")
	}
	if err := m.checkCallees(r); err != nil {
		return nil, err
	}
	edits, err := m.redirectReads(r)
	if err != nil {
		return nil, err
	}
	for _, same := range m.routines {
		if same.name == entry && same.entry != nil {
			edits = append(edits, edit{same.paramsEnd, same.paramsEnd, sliceSignature(&same)})
		}
	}
	return Parse(m.name, apply(m.source, edits))
}

func endsInSliceParams(params []Param) bool {
	return len(params) >= SliceParams && slices.EqualFunc(params[len(params)-SliceParams:], sliceParams[:],
		func(p Param, name string) bool { return p.Name == slicePrefix+name })
}

func (m *Module) cannotSlice(entry *routine, offset int, why string) error {
	return errorAt(m.name, m.source, offset, "entry %s cannot be split over several launches: %s", entry.name, why)
}

func (m *Module) scanBody(r *routine) scanner { return scanner{source: m.source[:r.stop], at: r.body} }

// placesBlock reports whether a special register differs between a slice and the whole grid.
func placesBlock(register string) bool {
	return register == "%ctaid" || register == "%nctaid" || register == "%clusterid" || register == "%nclusterid"
}

// checkCallees refuses an entry that may call a function which reads the
// block's place: a function cannot see the entry's parameters.
func (m *Module) checkCallees(entry *routine) error {
	unvisited := map[string]*routine{}
	for i := range m.routines {
		if r := &m.routines[i]; r.entry == nil && r.defined() {
			unvisited[r.name] = r
		}
	}
	queue := []*routine{entry}
	visit := func(name string) {
		if f := unvisited[name]; f != nil {
			delete(unvisited, name)
			queue = append(queue, f)
		}
	}
	for indirect := false; len(queue) > 0; queue = queue[1:] {
		s := m.scanBody(queue[0])
		for t := s.next(); t.text != ""; t = s.next() {
			switch {
			case placesBlock(t.text) && queue[0] != entry:
				return m.cannotSlice(entry, t.start, fmt.Sprintf("it may call %s, which reads %s; inline that function", queue[0].name, t.text))
			case t.text == ".callprototype" && !indirect:
				indirect = true // a call through a pointer may reach any function
				for _, r := range m.routines {
					visit(r.name)
				}
			default:
				visit(cmp.Or(m.aliases[t.text], t.text))
			}
		}
	}
	return nil
}

// redirectReads makes the body read registers that a prologue fills.
func (m *Module) redirectReads(r *routine) ([]edit, error) {
	edits := []edit{{r.body, r.body, slicePrologue()}}
	s := m.scanBody(r)
	narrow := false // the statement at hand moves 16 bits
	var previous token
	for t := s.next(); t.text != ""; previous, t = t, s.next() {
		switch {
		case t.text == ";":
			narrow = false
		case previous.text == "mov":
			narrow = strings.HasSuffix(t.text, "16")
		case strings.HasPrefix(strings.TrimPrefix(t.text, "%"), slicePrefix):
			return nil, m.cannotSlice(r, t.start, "it uses the reserved name "+t.text)
		case t.text == "%ctaid" || t.text == "%nctaid":
			axis := s.next()
			if narrow || axis.start != t.end() || axis.text != ".x" && axis.text != ".y" && axis.text != ".z" {
				return nil, m.cannotSlice(r, t.start, "it must read "+t.text+" as .x, .y or .z, 32 bits at a time")
			}
			edits = append(edits, edit{t.start, axis.end(), "%" + slicePrefix + t.text[1:] + "_" + axis.text[1:]})
		case placesBlock(t.text):
			return nil, m.cannotSlice(r, t.start, "it reads "+t.text)
		}
	}
	return edits, nil
}

func sliceSignature(r *routine) string {
	const declare = ".param .u32 " + slicePrefix
	list := declare + strings.Join(sliceParams[:], ", "+declare)
	switch {
	case !r.hasList:
		return "(" + list + ")"
	case len(r.entry.Params) > 0:
		return ", " + list
	}
	return list
}

func slicePrologue() string {
	const perAxis = " .reg .b32 %@ctaid_#, %@nctaid_#, %@first_#;" +
		" ld.param.u32 %@first_#, [@first_#]; ld.param.u32 %@nctaid_#, [@grid_#];" +
		" mov.u32 %@ctaid_#, %ctaid.#; add.u32 %@ctaid_#, %@ctaid_#, %@first_#;"
	var b strings.Builder
	for _, axis := range []string{"x", "y", "z"} {
		b.WriteString(strings.NewReplacer("@", slicePrefix, "#", axis).Replace(perAxis))
	}
	return b.String()
}

// An edit replaces source[start:end]. Edits never overlap.
type edit struct {
	start, end int
	text       string
}

func apply(source string, edits []edit) string {
	slices.SortStableFunc(edits, func(a, b edit) int { return cmp.Compare(a.start, b.start) })
	var b strings.Builder
	at := 0
	for _, e := range edits {
		b.WriteString(source[at:e.start])
		b.WriteString(e.text)
		at = e.end
	}
	b.WriteString(source[at:])
	return b.String()
}
