// Package deep copies any Go value with all that it points to, and says where two such
// copies differ.
package deep

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unsafe"
)

// A Snapshot is a value as it was. It shares no memory with the value.
type Snapshot struct {
	// shape is what has to be equal for the rest to be compared. It is all there is of
	// an integer, a string, an error or a nil.
	shape  string
	number complex128
	flat   reflect.Value // a slice whose elements have no pointers
	parts  []part
}

type part struct {
	step string // of the path to it
	Snapshot
}

type camera struct {
	skipGuarded bool
	skipMaps    bool              // while a map is being sorted, to which a key may lead back
	seen        map[reference]int // what has been copied, in order
}

type reference struct {
	address unsafe.Pointer
	length  int
	reflect.Type
}

// Of copies a value. It leaves out functions, channels, locks and the runtime's handles.
func Of(v reflect.Value) Snapshot { return (&camera{}).take(v) }

// Unguarded is Of without the structs that have a lock or an atomic of their own, which
// anybody may change.
func Unguarded(v reflect.Value) Snapshot { return (&camera{skipGuarded: true}).take(v) }

func (c *camera) take(v reflect.Value) Snapshot {
	switch kind := v.Kind(); {
	case !v.IsValid():
		return Snapshot{shape: "nil"}
	case v.CanFloat():
		return Snapshot{number: complex(v.Float(), 0), shape: kind.String()}
	case v.CanComplex():
		return Snapshot{number: v.Complex(), shape: kind.String()}
	case v.CanInt():
		return Snapshot{shape: fmt.Sprint(v.Int())}
	case v.CanUint():
		return Snapshot{shape: fmt.Sprint(v.Uint())}
	case kind == reflect.Bool:
		return Snapshot{shape: fmt.Sprint(v.Bool())}
	case kind == reflect.String:
		return Snapshot{shape: fmt.Sprintf("%q", v.String())}
	case kind == reflect.Interface:
		return c.takeInterface(v)
	case kind == reflect.Struct:
		return c.takeStruct(v)
	case kind == reflect.Array:
		return c.takeElements(v)
	case kind == reflect.Pointer || kind == reflect.Slice || kind == reflect.Map:
		return c.follow(v)
	}
	return Snapshot{}
}

func (c *camera) takeInterface(v reflect.Value) Snapshot {
	if v.IsNil() {
		return Snapshot{shape: "nil"}
	}
	if v.CanInterface() {
		if err, ok := v.Interface().(error); ok {
			return Snapshot{shape: fmt.Sprintf("error %q", fmt.Sprint(err))}
		}
	}
	return Snapshot{shape: "a " + v.Elem().Type().String(), parts: []part{{"", c.take(v.Elem())}}}
}

func (c *camera) takeStruct(v reflect.Value) (s Snapshot) {
	if opaque(v.Type()) || c.skipGuarded && guarded(v.Type()) {
		return s
	}
	for field, value := range v.Fields() {
		if field.Name != "_" {
			s.parts = append(s.parts, part{"." + field.Name, c.take(value)})
		}
	}
	return s
}

func synchronises(t reflect.Type) bool { return t.PkgPath() == "sync" || t.PkgPath() == "sync/atomic" }

func opaque(t reflect.Type) bool {
	return t.PkgPath() == "sync" || strings.HasSuffix(t.PkgPath(), "/gogears/context") || strings.HasSuffix(t.PkgPath(), "/gogears/worker") ||
		strings.HasSuffix(t.PkgPath(), "/gogears/gears") && t.Name() != "Index" && t.Name() != "Stats"
}

func guarded(t reflect.Type) bool {
	for field := range t.Fields() {
		if synchronises(field.Type) || field.Type.Kind() == reflect.Pointer && synchronises(field.Type.Elem()) {
			return true
		}
	}
	return synchronises(t)
}

func (c *camera) follow(v reflect.Value) Snapshot {
	at := reference{address: v.UnsafePointer(), Type: v.Type()}
	if v.Kind() != reflect.Pointer {
		at.length = v.Len()
	}
	if elem := v.Type().Elem(); v.Kind() == reflect.Slice && c.flat(elem) {
		s := Snapshot{shape: fmt.Sprint("of length ", v.Len()), flat: reflect.MakeSlice(reflect.SliceOf(elem), v.Len(), v.Len())}
		copy(Bytes(s.flat), Bytes(v))
		return s
	}
	// A graph is copied once, and not once for each path through it.
	if n, again := c.seen[at]; again {
		return Snapshot{shape: fmt.Sprint("reference ", n)}
	}
	if c.seen == nil {
		c.seen = map[reference]int{}
	}
	if at.length > 0 || v.Kind() == reflect.Pointer && !v.IsNil() && !c.flat(v.Type().Elem()) {
		c.seen[at] = len(c.seen)
	}
	switch v.Kind() {
	case reflect.Pointer:
		return c.take(v.Elem())
	case reflect.Map:
		return c.takeMap(v)
	default:
		return c.takeElements(v)
	}
}

func (c *camera) flat(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Array:
		return c.flat(t.Elem())
	case reflect.Struct:
		for field := range t.Fields() {
			if !c.flat(field.Type) {
				return false
			}
		}
		return !guarded(t)
	default:
		return t.Kind() <= reflect.Complex128
	}
}

func (c *camera) takeElements(v reflect.Value) Snapshot {
	s := Snapshot{shape: fmt.Sprint("of length ", v.Len())}
	for i := range v.Len() {
		s.parts = append(s.parts, part{fmt.Sprintf("[%d]", i), c.take(v.Index(i))})
	}
	return s
}

func (c *camera) takeMap(v reflect.Value) Snapshot {
	s := Snapshot{shape: fmt.Sprint("of length ", v.Len())}
	if c.skipMaps {
		return s
	}
	type entry struct {
		key   string
		value reflect.Value
	}
	text := func(v reflect.Value) string {
		return (&camera{skipGuarded: c.skipGuarded, skipMaps: true}).take(v).String()
	}
	var entries []entry
	for key, value := range v.Seq2() {
		entries = append(entries, entry{text(key), value})
	}
	slices.SortFunc(entries, func(a, b entry) int {
		if a.key != b.key {
			return cmp.Compare(a.key, b.key)
		}
		return cmp.Compare(text(a.value), text(b.value)) // pointers may look alike
	})
	for _, e := range entries {
		s.parts = append(s.parts, part{"[" + e.key + "]", c.take(e.value)})
	}
	return s
}

// Bytes is the memory of a slice.
func Bytes(slice reflect.Value) []byte {
	return unsafe.Slice((*byte)(slice.UnsafePointer()), slice.Len()*int(slice.Type().Elem().Size()))
}

func (s Snapshot) String() string {
	switch s.shape {
	case "float32":
		return fmt.Sprint(float32(real(s.number)))
	case "float64":
		return fmt.Sprint(real(s.number))
	case "complex64":
		return fmt.Sprint(complex64(s.number))
	case "complex128":
		return fmt.Sprint(s.number)
	}
	if s.flat.IsValid() {
		return fmt.Sprint(s.flat)
	}
	if len(s.parts) == 0 {
		return s.shape
	}
	texts := make([]string, len(s.parts))
	for i, p := range s.parts {
		texts[i] = p.String()
	}
	return "{" + strings.Join(texts, " ") + "}"
}
