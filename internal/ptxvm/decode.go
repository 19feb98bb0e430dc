// Package ptxvm interprets the PTX that gearsc and package ptx write, so that the
// simulated device can run real kernels. It knows nothing else: no calls, no
// generic addresses, no warps.
//
// It is stricter than a GPU. Blocks and threads run in a random order, memory and
// registers start as rubbish, and a stray or misaligned access is an error.
package ptxvm

import (
	"errors"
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
}

// The registers that every program has. Each special one has x, y and z.
const (
	tid = 3 * iota
	ntid
	ctaid
	always // a true predicate
)

const rubbish = 0xa5a5a5a5a5a5a5a5

type decoder struct {
	*Program
	scopes  []*scope
	numbers map[uint64]int
	jumps   []jump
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
	table     = regexp.MustCompile(`\.global \.align 16 \.b8 (\w+)\[\d+\] = \{([\d,]*)\};`)
	shared    = regexp.MustCompile(`\.extern \.shared \.align 16 \.b8 (\w+)\[\];`)
	local     = regexp.MustCompile(`^\.local \.align 16 \.b8 (\w+)\[(\d+)\]$`)
	statement = regexp.MustCompile(`[{}]|\w+:|[^\s{}][^;]*;`)
)

// Decode prepares the only entry of a module.
func Decode(m *ptx.Module, entry *ptx.Entry) (*Program, error) {
	if len(m.Entries()) != 1 {
		return nil, errors.New("the module has more than one entry")
	}
	head, body, _ := strings.Cut(comment.ReplaceAllString(m.Source(), ""), ".entry")
	_, body, _ = strings.Cut(body, "{")
	d := &decoder{Program: &Program{registers: make([]uint64, always+1)}, numbers: map[uint64]int{}}
	d.registers[always] = 1
	d.open()
	d.declareOutside(head, entry)
	d.open()
	for _, text := range statement.FindAllString(body, -1) {
		if err := d.statement(text); err != nil {
			return nil, fmt.Errorf("%q: %w", text, err)
		}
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
	}
	for _, p := range entry.Params {
		names[p.Name] = d.number(uint64(p.Offset))
	}
	for _, match := range shared.FindAllStringSubmatch(head, -1) {
		names[match[1]] = d.number(0)
	}
	for _, match := range table.FindAllStringSubmatch(head, -1) {
		d.tables = append(d.tables, make([]byte, -len(d.tables)&15)...)
		names[match[1]] = d.number(tableBase + uint64(len(d.tables)))
		for digits := range strings.SplitSeq(match[2], ",") {
			b, _ := strconv.Atoi(digits) // the pattern has only digits
			d.tables = append(d.tables, byte(b))
		}
	}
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
	case strings.HasPrefix(text, ".reg "):
		return d.declareRegisters(text)
	case local.MatchString(text):
		match := local.FindStringSubmatch(text)
		size, err := strconv.Atoi(match[2])
		d.top().names[match[1]] = d.number(uint64(d.local))
		d.local += size
		return err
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
