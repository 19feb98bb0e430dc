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
// That is fair only for an output whose contents are unspecified. One that still has the
// zeros that it was made with is promised to keep them, so a gear may leave or add to those.

func (d *datum) spoilable() bool {
	return d.Mode == meta.Out && d.Meta.Bytes() > 0 && d.Meta.Good() && !d.Meta.Fresh()
}

func (d *datum) spoiled() bool { return d.old.IsValid() }

func (e *execution) spoilOutputs() {
	if !slices.ContainsFunc(e.data, (*datum).spoilable) || e.ask(rubbish, 2) == 0 {
		return
	}
	for _, d := range e.data {
		if !d.spoilable() {
			continue
		}
		junk := reflect.New(d.Meta.Elem()).Elem()
		scribble(junk, true)
		d.old, d.before = d.before, clone(d.before)
		for at := range d.before.Len() {
			d.before.Index(at).Set(junk)
		}
	}
}

func clone(slice reflect.Value) reflect.Value {
	return reflect.AppendSlice(reflect.MakeSlice(slice.Type(), 0, slice.Len()), slice)
}

// scribble sets a value that is valid, and unlikely to be right. It leaves zeros in pointers,
// and in the hidden fields of a struct inside another, which may have invariants.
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
	for _, d := range e.data {
		if d.spoiled() && bytes.Equal(deep.Bytes(d.before), deep.Bytes(d.Meta.Peek())) {
			_ = d.Meta.Poke(d.old) // it has worked once
		}
	}
}

// inspectOutputs says what has become of the rubbish.
func (e *execution) inspectOutputs() {
	for _, d := range e.data {
		if d.spoiled() {
			e.account(d)
		}
	}
}

// untouched reports whether an element still has the rubbish that it was given.
func (d *datum) untouched(at int) bool {
	size := int(d.Meta.Elem().Size())
	of := func(v reflect.Value) []byte { return deep.Bytes(v)[at*size:][:size] }
	return bytes.Equal(of(d.after), of(d.before)) && !bytes.Equal(of(d.before), of(d.old))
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
