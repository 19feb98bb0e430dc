package x86

import "strings"

// A form is one way to write an instruction. A template lists its forms with |
// between them, and the allocator takes the one that needs the fewest moves.
//
//	#0 to #9  an argument
//	#d        the result, which may share the register of an argument
//	#e        the result, if it is written before all arguments have been read
//	#v, #k    a vector and a mask register for the instruction to use
//	#L        a label of the instruction's own
//
// These letters may follow:
//
//	t     the argument's register is also the result's
//	m     it may be in memory; a splat is then broadcast, so there must be one opcode
//	i     it may be in memory, or an immediate
//	h, x  the lower half of the vector, and its lowest 16 bytes
type form struct {
	pieces            []piece
	tied              int  // an argument, or -1
	memory, immediate uint // sets of arguments
	early             bool
	temporary         [classes]bool
}

// piece is some text and then, unless it is the last, an operand.
type piece struct {
	text           string
	operand, width byte
}

func parse(template string) (forms []form) {
	for text := range strings.SplitSeq(template, "|") {
		f := form{tied: -1}
		for {
			before, after, found := strings.Cut(text, "#")
			if !found {
				break
			}
			text = strings.TrimLeft(after[1:], "tmihx")
			f.add(piece{text: before, operand: after[0]}, after[1:len(after)-len(text)])
		}
		f.pieces = append(f.pieces, piece{text: text})
		forms = append(forms, f)
	}
	return forms
}

func (f *form) add(p piece, letters string) {
	switch p.operand {
	case 'e':
		f.early, p.operand = true, 'd'
	case 'v':
		f.temporary[Vector] = true
	case 'k':
		f.temporary[Mask] = true
	}
	arg := p.operand - '0'
	for _, letter := range []byte(letters) {
		switch letter {
		case 't':
			f.tied, p.operand = int(arg), 'd'
		case 'm':
			f.memory |= 1 << arg
		case 'i':
			f.immediate |= 1 << arg
		default:
			p.width = letter
		}
	}
	f.pieces = append(f.pieces, p)
}

// folds reports whether argument i can be r without a register.
func (f *form) folds(i int, r *Reg) bool {
	if r.Class == Scalar && r.constant {
		return f.immediate>>i&1 != 0 && r.bits == int64(int32(r.bits))
	}
	return (f.memory|f.immediate)>>i&1 != 0
}
