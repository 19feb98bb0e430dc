package ir

import "iter"

// All yields the instructions of a list and of the lists nested in it, each
// before those that it holds.
func All(list []*Value) iter.Seq[*Value] {
	return func(yield func(*Value) bool) { walk(list, yield) }
}

func walk(list []*Value, yield func(*Value) bool) bool {
	for _, v := range list {
		if !yield(v) || !walk(v.Body, yield) {
			return false
		}
	}
	return true
}

// Rewrite replaces each list by edit's result, innermost first.
func Rewrite(list []*Value, edit func([]*Value) []*Value) []*Value {
	for _, v := range list {
		if v.Body != nil {
			v.Body = Rewrite(v.Body, edit)
		}
	}
	return edit(list)
}

// Escapes reports whether v holds a jump to an instruction around it, so that
// what follows v may be skipped without a failure.
func Escapes(v *Value) bool {
	inside := map[*Value]bool{}
	for w := range All([]*Value{v}) {
		switch {
		case w.Op == Block || w.Op == Loop:
			inside[w] = true
		case w.Op == Jump && !inside[w.Target]:
			return true
		}
	}
	return false
}

// Contains reports whether a list holds, at any depth, an instruction that matches.
func Contains(list []*Value, match func(*Value) bool) bool {
	return !walk(list, func(v *Value) bool { return !match(v) })
}

// Count is the number of instructions in a list, at any depth, that match.
func Count(list []*Value, match func(*Value) bool) (n int) {
	for v := range All(list) {
		if match(v) {
			n++
		}
	}
	return n
}

// Is returns a test for an operation.
func Is(op Op) func(*Value) bool { return func(v *Value) bool { return v.Op == op } }

// Certain returns the start of a list that runs whenever the list does, failures aside.
func Certain(list []*Value) []*Value {
	for i, v := range list {
		if Escapes(v) {
			return list[:i]
		}
	}
	return list
}
