// Package ptxvm interprets PTX, so that a simulated device can run real kernels. It
// knows what gearsc and package ptx write, and the common part of what nvcc does: no
// calls, textures, half floats, votes or fences, and generic addresses only of global memory.
//
// It is stricter than a GPU. Blocks and threads run in a random order, memory and
// registers start as rubbish, and a stray or misaligned access is an error.
package ptxvm

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/gogears/gogears/ptx"
)

// A Program is a decoded entry. It is immutable.
type Program struct {
	code []instruction
	// registers has the first value of each. Operands that are constants or
	// addresses of variables have registers too.
	registers []uint64
	tables    []byte
	local     int // bytes for each thread
	shared    int // bytes for each block, before those that a launch adds
}

// The registers that every program has. Each special one has x, y and z.
const (
	tid = 3 * iota
	ntid
	ctaid
	nctaid
	laneid
	always // a true predicate
)

const rubbish = 0xa5a5a5a5a5a5a5a5

type decoder struct {
	*Program
	scopes  []*scope
	numbers map[uint64]int
	jumps   []jump
	dynamic int // the register with the address of dynamic shared memory
	// afterStatic are the registers with addresses in that, which comes after all static.
	afterStatic []int
	places      places
}

// A scope is what is declared between two braces.
type scope struct {
	outer  *scope
	names  map[string]int
	labels map[string]int
}

type jump struct {
	at    int
	label string
	from  *scope
}

var (
	comment   = regexp.MustCompile(`//.*`)
	table     = regexp.MustCompile(`\.(?:global|const) \.align \d+ \.b8 (\w+)\[(\d{1,7})\] = \{([\d, ]*)\};`)
	dynamic   = regexp.MustCompile(`\.extern \.shared \.align \d+ \.b8 (\w+)\[\];`)
	static    = regexp.MustCompile(`(?m)^(?:\.visible |\.weak )?(\.shared [^;]*);`)
	variable  = regexp.MustCompile(`^\.(local|shared)\s+\.align \d+\s+\.[a-z](\d\d?)\s+(\w+)(?:\[(\d{1,7})\])?$`)
	statement = regexp.MustCompile(`//.*|[{}]|[\w$]+:|\.loc\s.*|[^\s{}][^;]*;`)
)

// Decode prepares an entry of a module.
func Decode(m *ptx.Module, entry *ptx.Entry) (*Program, error) {
	source := comment.ReplaceAllStringFunc(m.Source(), keepNote)
	head := regexp.MustCompile(`\.entry\s+` + regexp.QuoteMeta(entry.Name) + `\s*(\([^{;]*)?\{`).FindStringIndex(source)
	if head == nil {
		return nil, fmt.Errorf("entry %s has no body", entry.Name)
	}
	d := &decoder{Program: &Program{registers: make([]uint64, always+1)}, numbers: map[uint64]int{}, places: placesIn(m, source)}
	d.registers[always] = 1
	d.open()
	d.declareOutside(source[:head[0]], entry)
	d.open()
	for at := head[1]; len(d.scopes) > 1; {
		found := statement.FindStringIndex(source[at:])
		if found == nil {
			break
		}
		text := source[at+found[0] : at+found[1]]
		d.places.advance(at + found[0])
		if err := d.statement(text); err != nil {
			return nil, fmt.Errorf("%s: %q: %w", d.places.here(), text, err)
		}
		at += found[1]
	}
	for _, register := range append(d.afterStatic, d.dynamic) {
		d.registers[register] += uint64(d.shared)
	}
	d.code = append(d.code, instruction{guard: always, flow: leave})
	return d.Program, d.link()
}

func (d *decoder) top() *scope { return d.scopes[len(d.scopes)-1] }

func (d *decoder) open() {
	s := &scope{names: map[string]int{}, labels: map[string]int{}}
	if len(d.scopes) > 0 {
		s.outer = d.top()
	}
	d.scopes = append(d.scopes, s)
}

func (d *decoder) declareOutside(head string, entry *ptx.Entry) {
	names := d.top().names
	for axis, letter := range []string{"x", "y", "z"} {
		names["%tid."+letter], names["%ntid."+letter], names["%ctaid."+letter] = tid+axis, ntid+axis, ctaid+axis
		names["%nctaid."+letter] = nctaid + axis
	}
	names["%laneid"], names["WARP_SZ"], names["_"] = laneid, d.number(warpSize), d.newRegister(0)
	for _, p := range entry.Params {
		names[p.Name] = d.number(uint64(p.Offset))
	}
	d.dynamic = d.newRegister(0)
	for _, match := range dynamic.FindAllStringSubmatch(head, -1) {
		names[match[1]] = d.dynamic
	}
	for _, match := range static.FindAllStringSubmatch(head, -1) {
		d.declareVariable(match[1])
	}
	for _, match := range table.FindAllStringSubmatch(head, -1) {
		names[match[1]] = d.number(tableBase + uint64(len(d.tables)))
		data := make([]byte, padded(atoi(match[2])))
		for i, digits := range strings.Split(match[3], ",") {
			if i < len(data) {
				data[i] = byte(atoi(strings.TrimSpace(digits)))
			}
		}
		d.tables = append(d.tables, data...)
	}
}

// atoi is for what a pattern has matched as digits.
func atoi(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}

func padded(bytes int) int { return (bytes + 15) &^ 15 }

// declareVariable reports whether the text declares local or shared memory.
func (d *decoder) declareVariable(text string) bool {
	match := variable.FindStringSubmatch(text)
	if match == nil {
		return false
	}
	used := &d.local
	if match[1] == "shared" {
		used = &d.shared
	}
	d.top().names[match[3]] = d.number(uint64(*used))
	*used += padded(atoi(match[2]) / 8 * max(atoi(match[4]), 1))
	return true
}

func (d *decoder) newRegister(value uint64) int {
	d.registers = append(d.registers, value)
	return len(d.registers) - 1
}

func (d *decoder) number(value uint64) int {
	if _, ok := d.numbers[value]; !ok {
		d.numbers[value] = d.newRegister(value)
	}
	return d.numbers[value]
}

func (d *decoder) statement(text string) error {
	switch text = strings.TrimSuffix(text, ";"); {
	case text == "{":
		d.open()
	case text == "}":
		d.scopes = d.scopes[:max(len(d.scopes)-1, 1)]
	case strings.HasSuffix(text, ":"):
		d.top().labels[strings.TrimSuffix(text, ":")] = len(d.code)
	case strings.HasPrefix(text, ".reg"):
		return d.declareRegisters(text)
	case strings.HasPrefix(text, ".pragma"), d.declareVariable(text), d.places.note(text):
	default:
		return d.instruction(text)
	}
	return nil
}

func (d *decoder) declareRegisters(text string) error {
	for _, name := range strings.Fields(strings.ReplaceAll(text, ",", " "))[1:] {
		prefix, count, several := strings.Cut(strings.TrimSuffix(name, ">"), "<")
		if !several {
			d.top().names[name] = d.newRegister(rubbish)
			continue
		}
		n, err := strconv.ParseUint(count, 10, 20)
		if err != nil {
			return err
		}
		for i := range n {
			d.top().names[prefix+strconv.FormatUint(i, 10)] = d.newRegister(rubbish)
		}
	}
	return nil
}

// operand returns the register of a name or a number, and what is added to it.
func (d *decoder) operand(text string) (register int, plus uint64, err error) {
	if name, offset, found := strings.Cut(text, "+"); found {
		if plus, err = parseNumber(offset); err != nil {
			return 0, 0, err
		}
		text = name
	}
	for s := d.top(); s != nil; s = s.outer {
		if register, ok := s.names[text]; ok {
			return register, plus, nil
		}
	}
	value, err := parseNumber(text)
	if err != nil {
		return 0, 0, fmt.Errorf("%s is not declared", text)
	}
	return d.number(value), plus, nil
}

func parseNumber(text string) (uint64, error) {
	if strings.HasPrefix(text, "0f") || strings.HasPrefix(text, "0d") {
		return strconv.ParseUint(text[2:], 16, 64)
	}
	if n, err := strconv.ParseInt(text, 0, 64); err == nil {
		return uint64(n), nil
	}
	return strconv.ParseUint(text, 0, 64)
}

func (d *decoder) link() error {
	for _, j := range d.jumps {
		found := false
		for s := j.from; s != nil && !found; s = s.outer {
			d.code[j.at].target, found = s.labels[j.label]
		}
		if !found {
			return fmt.Errorf("label %s is not defined", j.label)
		}
	}
	return nil
}
