package ptx

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// wideAccess matches the instruction, as gearsc prints it: guard, operation, type,
// the type's bits, and operands.
var wideAccess = regexp.MustCompile(`(?m)^(\t*(?:@!?%\w+ )?)((?:ld|st)\.global(?:\.nc)?)\.v[24](\.[a-z](\d+)) ([^;]*);`)

var wideOperands = regexp.MustCompile(`\{([^}]*)\}|\[([^\]+]*)(?:\+(-?\d+))?\]`)

// Unaligned returns a module that gearsc wrote, with each wide access to global memory
// split into its parts. Its data then needs only the alignment that Go gives it.
func (m *Module) Unaligned() (*Module, error) {
	source := wideAccess.ReplaceAllStringFunc(m.source, splitAccess)
	if source == m.source {
		return m, nil
	}
	return Parse(m.name, source)
}

func splitAccess(instruction string) string {
	match := wideAccess.FindStringSubmatch(instruction)
	guard, operation, kind := match[1], match[2], match[3]
	bits, _ := strconv.Atoi(match[4])
	var values []string
	var base string
	var offset int
	for _, operand := range wideOperands.FindAllStringSubmatch(match[5], -1) {
		if operand[1] != "" {
			values = strings.Split(operand[1], ",")
		} else {
			base = operand[2]
			offset, _ = strconv.Atoi(operand[3]) // none is 0
		}
	}
	// A load has new registers, and so cannot overwrite its address.
	lines := make([]string, len(values))
	for i, value := range values {
		first, second := value, fmt.Sprintf("[%s+%d]", base, offset+i*bits/8)
		if strings.HasPrefix(operation, "st") {
			first, second = second, first
		}
		lines[i] = fmt.Sprintf("%s%s%s %s, %s;", guard, operation, kind, first, second)
	}
	return strings.Join(lines, "\n")
}
