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
	meet // the lanes of a warp wait for each other
	split
	leave
)

type instruction struct {
	flow   flow
	guard  int // a predicate
	negate bool
	target int
	place  string // file and line

	// operands are registers, in the order written but without the address.
	operands []int
	apply    operation

	space    space
	constant bool // the load may assume that the launch does not write there
	volatile bool
	shuffle  shuffle // nil if the lanes only meet
	kind     kind
	address  int
	offset   uint64
}

var errUnknown = errors.New("the interpreter lacks this instruction")

func (d *decoder) instruction(text string) (err error) {
	fields := strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(" \t\r\n,{}|", r) })
	in := instruction{guard: always, place: d.places.here()}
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
	case (fields[0] == "bra" || fields[0] == "bra.uni") && len(fields) == 2:
		in.flow, d.jumps = branch, append(d.jumps, jump{len(d.code), fields[1], d.top()})
	case (fields[0] == "bar.sync" || fields[0] == "barrier.sync") && len(fields) == 2:
		in.flow = barrier
	case fields[0] == "ret" || fields[0] == "exit":
		in.flow = leave
	default:
		if err := d.operands(&in, fields[1:]); err != nil {
			return err
		}
		if !d.classify(&in, fields[0], text) {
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
		case plus != 0 && register == d.dynamic:
			d.afterStatic = append(d.afterStatic, d.newRegister(plus))
			in.operands = append(in.operands, len(d.registers)-1)
		case plus != 0: // the address of a variable
			in.operands = append(in.operands, d.number(d.registers[register]+plus))
		default:
			in.operands = append(in.operands, register)
		}
	}
	return nil
}

// classify reports whether it knows an instruction, whose operands have been read.
func (d *decoder) classify(in *instruction, opcode, text string) bool {
	halves := opcode == "mov.b64" && len(in.operands) == 3
	switch words := strings.Split(opcode, "."); {
	case opcode == "bar.warp.sync":
		in.flow = meet
		return len(in.operands) == 1
	case words[0] == "shfl" && len(words) == 4:
		if !strings.Contains(text, "|") {
			in.operands = slices.Insert(in.operands, min(1, len(in.operands)), d.newRegister(0))
		}
		in.flow, in.shuffle = meet, shuffles[words[2]]
		return in.shuffle != nil && len(in.operands) == 6
	case halves && strings.Index(text, "{") < strings.Index(text, ","):
		in.flow = split
		return true
	case halves:
		in.apply, in.operands = func(lo, hi, _ uint64) uint64 { return lo&0xffffffff | hi<<32 }, append(in.operands, always)
		return true
	case strings.Contains(text, "|") || words[0] == "mov" && len(in.operands) != 2:
		return false
	case words[0] == "red":
		words[0], in.operands = "atom", slices.Insert(in.operands, 0, d.newRegister(0))
		fallthrough
	default:
		return in.classify(words)
	}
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
		}
	}
	in.volatile = slices.Contains(words, "volatile") || slices.Contains(words, "relaxed")
	// These order other accesses, of which the search for conflicts knows nothing.
	return known && !slices.Contains(words, "acquire") && !slices.Contains(words, "release")
}
