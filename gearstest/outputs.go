package gearstest

import (
	"bytes"
	"fmt"
	"math"
	"reflect"
	"slices"

	meta "github.com/gogears/gogears/context"
	"github.com/gogears/gogears/gearstest/internal/deep"
)

// A body's loads cannot be seen, so a read of what was never written is found by its
// effect: the gear finds rubbish in an output, and the program's result changes.
//
// That is fair for an output that has been used, whose contents are unspecified. But a new
// one holds zeros, and a gear may add to them. So a probe puts rubbish only where the gear
// left zeros in spawn order, and is void if the gear does anything but overwrite that or
// leave it.

func (d *datum) overwritten() bool { return d.Mode == meta.Out && d.Meta.Bytes() > 0 && d.Meta.Good() }

func (d *datum) spoilable() bool { return d.fresh || d.old.IsValid() }

func (e *execution) spoilOutputs() {
	var used, fresh bool
	for _, d := range e.data {
		if d.overwritten() {
			d.fresh = d.Meta.Fresh()
			used, fresh = used || !d.fresh, fresh || d.fresh
		}
	}
	if used && e.ask(rubbish, 2) == 1 {
		for _, d := range e.data {
			if d.overwritten() && !d.fresh {
				e.spoil(d, func(int) bool { return true })
			}
		}
	}
	if !fresh {
		return
	}
	first := question{dimension: probe, about: e.gear.actorName}
	e.mu.Lock()
	e.question = question{probe, first.about, e.asked[first]}
	e.mu.Unlock()
	if e.ask(probe, 2) == 0 || len(e.reference.zeros[e.question]) != len(e.data) {
		return
	}
	e.probed = e.reference.zeros[e.question]
	for i, d := range e.data {
		if left := e.probed[i]; d.fresh && left.IsValid() && left.Type() == d.before.Type() && left.Len() == d.before.Len() {
			e.spoil(d, func(at int) bool { return left.Index(at).IsZero() })
		}
	}
}

func (e *execution) spoil(d *datum, where func(int) bool) {
	junk := junkOf(d.Meta.Elem())
	d.old, d.before = d.before, clone(d.before)
	for at := range d.before.Len() {
		if where(at) {
			d.before.Index(at).Set(junk.Index(0))
		}
	}
}

func clone(slice reflect.Value) reflect.Value {
	return reflect.AppendSlice(reflect.MakeSlice(slice.Type(), 0, slice.Len()), slice)
}

// junkOf returns a slice of one element that is valid, and unlikely to be right.
func junkOf(t reflect.Type) reflect.Value {
	junk := reflect.MakeSlice(reflect.SliceOf(t), 1, 1)
	scribble(junk.Index(0), true)
	return junk
}

// scribble leaves zeros in pointers, and in the hidden fields of a struct inside another,
// which may have invariants.
func scribble(v reflect.Value, outermost bool) {
	switch kind := v.Kind(); {
	case v.CanInt():
		v.SetInt(-0x5a5b) // no length or index
	case v.CanUint():
		v.SetUint(0xa5a5)
	case v.CanFloat():
		v.SetFloat(math.NaN())
	case v.CanComplex():
		v.SetComplex(complex(math.NaN(), math.NaN()))
	case kind == reflect.Bool:
		v.SetBool(true)
	case kind == reflect.String:
		v.SetString("never written")
	case kind == reflect.Array:
		for i := range v.Len() {
			scribble(v.Index(i), outermost)
		}
	case kind == reflect.Struct:
		for field, value := range v.Fields() {
			if outermost || field.IsExported() {
				scribble(reflect.NewAt(field.Type, value.Addr().UnsafePointer()).Elem(), false)
			}
		}
	}
}

// restoreUntouched is for a gear that has passed its outputs on to children.
func (e *execution) restoreUntouched() {
	e.void = e.void || e.probed != nil
	for _, d := range e.data {
		if d.old.IsValid() && bytes.Equal(deep.Bytes(d.before), deep.Bytes(d.Meta.Peek())) {
			_ = d.Meta.Poke(d.old) // it has worked once
		}
	}
}

// inspectOutputs says what has become of the rubbish. In spawn order it keeps the outputs
// that a probe could tell more about.
func (e *execution) inspectOutputs() {
	for i, d := range e.data {
		if d.old.IsValid() {
			e.account(d)
		}
		if e.probed != nil && d.Mode.Writes() {
			e.void = e.void || !d.matches(e.probed[i])
		}
	}
	if e.reference == nil && slices.ContainsFunc(e.data, (*datum).leftZeros) {
		outputs := make([]reflect.Value, len(e.data))
		for i, d := range e.data {
			outputs[i] = d.after
		}
		e.zeros[e.question] = outputs
	}
}

func (d *datum) leftZeros() bool {
	for at := 0; d.fresh && at < d.after.Len(); at++ {
		if d.after.Index(at).IsZero() {
			return true
		}
	}
	return false
}

// untouched reports whether an element still has the rubbish that it was given.
func (d *datum) untouched(at int) bool {
	size := int(d.Meta.Elem().Size())
	of := func(v reflect.Value) []byte { return deep.Bytes(v)[at*size:][:size] }
	return d.old.IsValid() && bytes.Equal(of(d.after), of(d.before)) && !bytes.Equal(of(d.before), of(d.old))
}

// matches reports whether the gear has written what it did in spawn order.
func (d *datum) matches(want reflect.Value) bool {
	if !want.IsValid() || want.Type() != d.after.Type() || want.Len() != d.after.Len() {
		return false
	}
	got := clone(d.after)
	for at := range got.Len() {
		if d.untouched(at) {
			got.Index(at).SetZero()
		}
	}
	return deep.Diff(deep.Of(got), deep.Of(want), 0) == nil
}

func (e *execution) account(d *datum) {
	first, count := 0, 0
	for at := d.after.Len() - 1; at >= 0; at-- {
		if d.untouched(at) {
			first, count = at, count+1
		}
	}
	var what string
	switch {
	case count == 0 && d.fresh:
		return
	case count == 0:
		what = fmt.Sprintf("finds rubbish in %v, and may read some before it writes", d.Meta)
	case count == d.after.Len():
		what = fmt.Sprintf("never writes %v", d.Meta)
	case count == 1:
		what = fmt.Sprintf("never writes %s of %v", elementAt(d.Meta, first), d.Meta)
	default:
		what = fmt.Sprintf("never writes %s and %d more of %v", elementAt(d.Meta, first), count-1, d.Meta)
	}
	e.remarks = append(e.remarks, "it "+what)
	e.suspects = append(e.suspects, fmt.Sprintf("%v %s.", e.gear, what))
}
