package opt

import (
	"slices"

	"github.com/gogears/gogears/internal/compiler/ir"
)

// widest is the size of the widest access, and the alignment of every buffer.
const widest = 16

// maxDistance bounds how far apart in a list the parts of a wide access may be.
const maxDistance = 1024

// widen joins, in place, aligned accesses to consecutive values. A wide load
// stands where the first of its parts stood, and a wide store where the last did.
func widen(k *ir.Kernel) {
	k.Body = ir.Rewrite(k.Body, func(list []*ir.Value) []*ir.Value {
		joinAll(k, list, ir.Load)
		slices.Reverse(list)
		joinAll(k, list, ir.Store)
		slices.Reverse(list)
		return slices.DeleteFunc(list, func(v *ir.Value) bool { return v == nil })
	})
}

// joinAll moves later parts up to the first, and leaves nil where they were.
func joinAll(k *ir.Kernel, list []*ir.Value, op ir.Op) {
	for i, v := range list {
		if v == nil || v.Op != op || v.Buffer.Space == ir.Register {
			continue
		}
		movable := neighbours(list[i:min(i+maxDistance, len(list))])
		for n := min(4, widest/v.Width()); n > 1; n /= 2 {
			if parts := alignedParts(v, n, movable); parts != nil {
				for _, part := range parts {
					list[i+slices.Index(list[i:], part)] = nil
				}
				list[i] = joined(k, parts)
				break
			}
		}
	}
}

// neighbours returns, by offset, the accesses like list[0] that can move to it.
func neighbours(list []*ir.Value) map[int64]*ir.Value {
	first := list[0]
	movable := map[int64]*ir.Value{first.Imm: first}
	var between []*ir.Value
	for _, v := range list[1:] {
		switch {
		case v == nil || v.Op.Pure():
		case v.Op == ir.Check && first.Op == ir.Store:
		case !v.Op.Accesses():
			// A load stays behind the check or branch that makes it safe.
			if first.Op == ir.Load || ir.Escapes(v) || ir.Contains([]*ir.Value{v}, func(w *ir.Value) bool { return w.Op.Accesses() }) {
				return movable
			}
		default:
			alike := v.Op == first.Op && v.Buffer == first.Buffer && v.Type == first.Type && v.Args[0] == first.Args[0]
			near := v.Imm-first.Imm < widest && first.Imm-v.Imm < widest
			if alike && near && movable[v.Imm] == nil && !slices.ContainsFunc(between, func(w *ir.Value) bool { return ir.MayOverlap(v, w) }) {
				movable[v.Imm] = v
			}
			if v.Op.Writes() || first.Op == ir.Store {
				between = append(between, v)
			}
		}
	}
	return movable
}

func alignedParts(v *ir.Value, n int64, movable map[int64]*ir.Value) (parts []*ir.Value) {
	size := n * v.Width()
	if v.Args[0].Known.Alignment() < size {
		return nil
	}
	for at := v.Imm &^ (size - 1); int64(len(parts)) < n; at += v.Width() {
		if movable[at] == nil {
			return nil
		}
		parts = append(parts, movable[at])
	}
	return parts
}

func joined(k *ir.Kernel, parts []*ir.Value) *ir.Value {
	first := parts[0]
	wide := k.NewValue(ir.Value{Op: ir.StoreWide, Type: first.Type, Args: []*ir.Value{first.Args[0]}, Imm: first.Imm, Buffer: first.Buffer, Site: first.Site})
	for _, part := range parts {
		if part.Op == ir.Store {
			wide.Args = append(wide.Args, part.Args[1])
		} else {
			wide.Op, wide.Results = ir.LoadWide, append(wide.Results, part)
			part.Op, part.Args, part.Buffer = ir.Result, nil, nil
		}
	}
	return wide
}
