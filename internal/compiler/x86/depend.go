package x86

// A Place is the memory that an instruction touches: Size bytes from
// Base + Index*Scale + At. A nil Base is Frame, and Index may be nil.
type Place struct {
	Base, Index     *Reg
	Scale, At, Size int64
}

// anywhere is the place of an instruction that has not said.
var anywhere = new(Place)

// Load is Read of a known place, which lets it move past stores to others.
func (f *Function) Load(from Place, text string, args ...*Reg) *Reg {
	r := f.Read(Vector, text, args...)
	f.scope.list[len(f.scope.list)-1].place = &from
	return r
}

// Store is Do for an instruction whose only effect is on a known place.
func (f *Function) Store(to Place, text string, args ...*Reg) {
	f.scope.add(instruction{kind: effect, text: text, args: args, place: &to})
}

func (p *Place) mayOverlap(q *Place) bool {
	switch {
	case p == anywhere || q == anywhere:
		return true
	case (p.Base == nil) != (q.Base == nil):
		return false
	case p.Base != q.Base || p.Index != q.Index || p.Scale != q.Scale:
		return true
	}
	return p.At < q.At+q.Size && q.At < p.At+p.Size
}

// A task is an instruction of a straight run, and what its place in the order depends on.
type task struct {
	*instruction
	after []*task // must come earlier
	users []*task // of its result
	done  bool
}

// dependencies makes a task of each instruction of a run. Places that name the same
// registers compare, since an access stays between the same writes of those.
func dependencies(run []instruction) []*task {
	var tasks, accesses []*task
	writer, readers := map[*Reg]*task{}, map[*Reg][]*task{}
	for i := range run {
		t := &task{instruction: &run[i]}
		for _, r := range t.args {
			if w := writer[r]; w != nil {
				t.after, w.users = append(t.after, w), append(w.users, t)
			}
		}
		if t.result != nil { // a Variable may have had another value
			if t.after = append(t.after, readers[t.result]...); writer[t.result] != nil {
				t.after = append(t.after, writer[t.result])
			}
		}
		for _, r := range t.args {
			readers[r] = append(readers[r], t)
		}
		if t.result != nil {
			writer[t.result], readers[t.result] = t, nil
		}
		if t.place != nil {
			for _, earlier := range accesses {
				if (t.kind == effect || earlier.kind == effect) && t.place.mayOverlap(earlier.place) {
					t.after = append(t.after, earlier)
				}
			}
			accesses = append(accesses, t)
		}
		tasks = append(tasks, t)
	}
	return tasks
}
