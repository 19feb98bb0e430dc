// Package ptx holds PTX, NVIDIA's portable GPU code, as a value. It
// understands a module's entry signatures, and leaves the bodies to the driver. It
// also makes new kernels of those that gearsc wrote: one that runs a [Chain] of
// them, and one that runs many launches at once ([Module.Batched]).
//
// Programs use it through gears.PTX. Its names may change between releases.
package ptx

import (
	"fmt"
	"strings"
)

// MaxSource is the length in bytes of the longest source that [Parse] accepts.
const MaxSource = 256 << 20

// A Module is one PTX source file. It is immutable, so goroutines may share it.
type Module struct {
	name, source string
	routines     []routine
	aliases      map[string]string // from .alias: another name of a function
}

// A routine is one definition or forward declaration of an entry or function.
// Its positions are byte offsets in the module's source.
type routine struct {
	name  string
	entry *Entry // nil for a function
	// unusable says why the entry cannot be launched. It does not fail the
	// module, whose other entries may be the ones that are wanted.
	unusable   error
	hasList    bool // a parameter list, maybe empty, follows the name
	paramsEnd  int  // where one more parameter would go
	body, stop int  // between the braces; both zero in a declaration
}

func (r *routine) defined() bool { return r.body != 0 }

// Parse reads the signatures in source. The name, usually the file's, starts
// each error message.
func Parse(name, source string) (*Module, error) {
	if len(source) > MaxSource {
		return nil, fmt.Errorf("%s: %d bytes of PTX is past the limit of %d", name, len(source), MaxSource)
	}
	source, err := driverText(name, source)
	if err != nil {
		return nil, err
	}
	m := &Module{name: name, source: source, aliases: map[string]string{}}
	if err := newParser(m).module(); err != nil {
		return nil, err
	}
	return m, nil
}

// Name is the name given to [Parse].
func (m *Module) Name() string { return m.name }

// Source is the text as the driver needs it: ASCII, with no NUL and with its
// lines numbered as in the original.
func (m *Module) Source() string { return m.source }

// Entries lists the names of the kernels that the module defines, in order.
func (m *Module) Entries() []string {
	var names []string
	for _, r := range m.routines {
		if r.entry != nil && r.defined() {
			names = append(names, r.name)
		}
	}
	return names
}

// Entry returns a kernel's signature, which the caller must not change.
func (m *Module) Entry(name string) (*Entry, error) {
	r, err := m.definition(name)
	if err != nil {
		return nil, err
	}
	return r.entry, nil
}

func (m *Module) definition(entry string) (*routine, error) {
	for i := range m.routines {
		if r := &m.routines[i]; r.name == entry && r.entry != nil && r.defined() {
			return r, r.unusable
		}
	}
	return nil, fmt.Errorf("%s has no entry %q; %s", m.name, entry, describeEntries(m.Entries(), entry))
}

func describeEntries(names []string, wanted string) string {
	const listed = 20
	if len(names) == 0 {
		return "it has none"
	}
	text := "it has " + strings.Join(names[:min(len(names), listed)], ", ")
	if len(names) > listed {
		text += fmt.Sprintf(" and %d more", len(names)-listed)
	}
	for _, name := range names {
		if strings.HasPrefix(name, fmt.Sprintf("_Z%d%s", len(wanted), wanted)) {
			return text + ` (declare a C++ kernel extern "C" to keep its name)`
		}
	}
	return text
}

func errorAt(name, source string, offset int, format string, args ...any) error {
	line := 1 + strings.Count(source[:offset], "\n")
	return fmt.Errorf("%s:%d: %s", name, line, fmt.Sprintf(format, args...))
}
