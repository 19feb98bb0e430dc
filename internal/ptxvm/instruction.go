package ptxvm

import (
	"errors"
	"slices"
	"strings"
)

// flow is the class of an instruction.
type flow uint8

const (
	compute flow = iota
	load
	store
	update // an atomic
	branch
	barrier
	leave
)

type instruction struct {
	flow   flow
	guard  int // a predicate
	negate bool
	target int

	// operands are registers, in the order written but without the address.
	operands []int
	apply    operation

	space    space
	constant bool // the load may assume that the launch does not write there
	kind     kind
	address  int
	offset   uint64
}

var errUnknown = errors.New("the interpreter lacks this instruction")

func (d *decoder) instruction(text string) (err error) {
	fields := strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(" \t\n,{}", r) })
	in := instruction{guard: always}
	if len(fields) > 1 && fields[0][0] == '@' {
		in.negate = strings.HasPrefix(fields[0], "@!")
		if in.guard, _, err = d.operand(strings.TrimLeft(fields[0], "@!")); err != nil {
			return err
		}
		fields = fields[1:]
	}
	switch {
	case len(fields) == 0:
		return errUnknown
	case fields[0] == "bra" && len(fields) == 2:
		in.flow, d.jumps = branch, append(d.jumps, jump{len(d.code), fields[1], d.top()})
	case fields[0] == "bar.sync":
		in.flow = barrier
	case fields[0] == "ret":
		in.flow = leave
	default:
		if err := d.operands(&in, fields[1:]); err != nil {
			return err
		}
		if !in.classify(strings.Split(fields[0], ".")) {
			return errUnknown
		}
	}
	d.code = append(d.code, in)
	return nil
}

func (d *decoder) operands(in *instruction, texts []string) error {
	for _, text := range texts {
		register, plus, err := d.operand(strings.Trim(text, "[]"))
		switch {
		case err != nil:
			return err
		case text[0] == '[':
			in.address, in.offset = register, plus
		case plus != 0: // the address of a variable
			in.operands = append(in.operands, d.number(d.registers[register]+plus))
		default:
			in.operands = append(in.operands, register)
		}
	}
	return nil
}

// classify reads the words of an opcode, and reports whether it knows them.
func (in *instruction) classify(words []string) (known bool) {
	last := len(words) - 1
	if in.kind, known = kinds[words[last]]; !known || last == 0 || len(in.operands) == 0 {
		return false
	}
	switch words[0] {
	case "ld":
		in.flow, in.constant = load, slices.Contains(words, "nc")
	case "st":
		in.flow = store
	case "atom":
		in.flow, in.apply = update, atomicOperation(words[last-1], in.kind)
	default:
		in.apply = operationOf(words[:last], in.kind)
	}
	if in.flow == compute || in.flow == update {
		in.operands = append(in.operands, always, always, always) // those that it lacks
		known = in.apply != nil
	}
	if in.flow == compute {
		return known
	}
	for _, word := range words {
		if s, ok := spaces[word]; ok {
			in.space = s
			return known
		}
	}
	return false
}
