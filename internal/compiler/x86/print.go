package x86

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Preamble is what a file of functions needs first. It takes the import path of
// the package that has the routines to pause with.
//
// R14 counts down the instructions until the next pause. Each function's first
// argument is the c to pause with, and its label L0 returns.
func Preamble(stubPath string) string {
	return `#include "funcdata.h"
#include "textflag.h"

#define WORDS(name, at, a, b, c, d) DATA name<>+(at)(SB)/8, $a; DATA name<>+(at+8)(SB)/8, $b; DATA name<>+(at+16)(SB)/8, $c; DATA name<>+(at+24)(SB)/8, $d
#define SPLAT(name, a) WORDS(name, 0, a, a, a, a); GLOBL name<>(SB), RODATA|NOPTR, $32
#define REFUEL MOVL $131072, R14
#define PAUSE(routine, loop) MOVQ c+0(FP), AX; CALL routine(SB); REFUEL; TESTL AX, AX; JEQ loop; JMP L0
` + fmt.Sprintf("#define AVX2 %s·pauseAVX2\n#define AVX512 %[1]s·pauseAVX512\n", strings.NewReplacer("/", "∕", ".", "·").Replace(stubPath))
}

// pauseRoom is the bytes below Frame where a pause keeps the registers.
const pauseRoom = 2304

// Listing is a finished function.
type Listing struct {
	Text   string
	Data   Data
	Frame  int64 // in bytes
	Spills int   // stores to the frame for want of registers
}

// Print finishes the function. Its arguments and results take argumentBytes.
func (f *Function) Print(name string, argumentBytes int) Listing {
	f.root.add(instruction{kind: mark, label: f.done})
	list := prune(f.root.appendTo(make([]instruction, 0, f.root.size)), len(f.regs))
	schedule(list, f.Vectors)
	list = shortenJumps(analyse(list, f.regs).coalesce())
	p := &printer{ISA: f.ISA, out: new([]byte), slots: map[*Reg]int64{}, below: pauseRoom, named: map[string]bool{}}
	a := &allocator{liveness: analyse(list, f.regs), printer: p, homing: map[*Reg]int{}, forms: map[string][]form{}}
	a.run()
	maps.DeleteFunc(f.data, func(symbol, _ string) bool { return !p.named[symbol] && !slices.Contains(f.tables, symbol) })
	below := (p.below + 63) &^ 63
	size := below + 64 + f.reserved + 64
	text := fmt.Sprintf("TEXT ·%s(SB), $%d-%d\n\tNO_LOCAL_POINTERS\n\tLEAQ %d(SP), %s\n\tANDQ $-64, %[5]s\n\tREFUEL\n%s\tVZEROUPPER\n\tRET\n%s",
		name, size, argumentBytes, below+56, Frame, *p.out, p.aside)
	return Listing{text, f.data, size, p.spills}
}

// printer writes text, and keeps the frame's slots.
type printer struct {
	ISA
	out        *[]byte
	suspended  []*[]byte // by code that goes out of line
	aside      []byte
	diversions int
	named      map[string]bool // the homes that the text names

	slots   map[*Reg]int64
	slotted []*Reg
	spare   [classes][]int64
	below   int64 // bytes in use under Frame
	spills  int
}

var scalars = strings.Fields("BX CX SI DI R8 R9 R10 R11 R12 R15")

// count is the number of registers of a class. K0 cannot mask, so it is left out.
func (p *printer) count(class Class) int { return [...]int{len(scalars), p.Vectors, 7}[class] }

func (p *printer) name(class Class, number int, width byte) string {
	switch {
	case class == Scalar:
		return scalars[number]
	case class == Mask:
		return "K" + strconv.Itoa(number+1)
	case width == 'x', width == 'h' && p.Bytes == 32:
		return "X" + strconv.Itoa(number)
	case width == 'h', p.Bytes == 32:
		return "Y" + strconv.Itoa(number)
	}
	return "Z" + strconv.Itoa(number)
}

func (p *printer) write(texts ...string) {
	for _, text := range texts {
		*p.out = append(*p.out, text...)
	}
}

func (p *printer) line(opcode, from, to string) { p.write("\t", opcode, " ", from, ", ", to, "\n") }

// capture returns what f prints.
func (p *printer) capture(f func()) string {
	out, captured := p.out, []byte(nil)
	p.out = &captured
	f()
	p.out = out
	return string(captured)
}

// divert prints a conditional jump to what is printed from now until resume.
func (p *printer) divert(code string) {
	p.diversions++
	label := "C" + strconv.Itoa(p.diversions)
	p.write("\tJ", code, " ", label, "\n")
	p.suspended, p.out = append(p.suspended, p.out), new([]byte)
	p.write(label, ":\n")
}

func (p *printer) resume() {
	last := len(p.suspended) - 1
	p.aside, p.out, p.suspended = append(p.aside, *p.out...), p.suspended[last], p.suspended[:last]
}

func (l *Label) String() string { return "L" + strconv.Itoa(l.number) }

func (p *printer) goTo(code string, l *Label) {
	l.used = true
	p.write("\tJ", code, " ", l.String(), "\n")
}

func (p *printer) place(l *Label) {
	if l.loop && l.end > l.start {
		p.write(l.String(), ":\n\tSUBL $", strconv.Itoa(min(l.end-l.start, 1<<14)), ", R14\n")
		p.divert("LT")
		p.write("\tPAUSE(", p.Name, ", ", l.String(), ")\n")
		p.resume()
	} else if l.used || l.number == 0 {
		p.write(l.String(), ":\n")
	}
}

// memory returns where r is when it is in no register.
func (p *printer) memory(r *Reg) string {
	if r.home != "" {
		p.named[r.home] = true
		return r.home
	}
	if _, ok := p.slots[r]; !ok {
		p.slots[r], p.slotted = p.newSlot(r.Class), append(p.slotted, r)
	}
	return strconv.FormatInt(-p.slots[r], 10) + "(" + Frame + ")"
}

func (p *printer) newSlot(class Class) int64 {
	if len(p.spare[class]) == 0 {
		size := [...]int64{8, p.Bytes, 8}[class]
		for at := p.below + 64; at > p.below; at -= size {
			p.spare[class] = append(p.spare[class], at)
		}
		p.below += 64
	}
	last := len(p.spare[class]) - 1
	slot := p.spare[class][last]
	p.spare[class] = p.spare[class][:last]
	return slot
}

func (p *printer) releaseSlots(over func(*Reg) bool) {
	p.slotted = slices.DeleteFunc(p.slotted, func(r *Reg) bool {
		if over(r) {
			p.spare[r.Class] = append(p.spare[r.Class], p.slots[r])
		}
		return over(r)
	})
}

var moves = [classes]string{"MOVQ", "VMOVUPS", "KMOVW"}

func (p *printer) copy(class Class, from, to int) {
	p.line(moves[class], p.name(class, from, 0), p.name(class, to, 0))
}

func (p *printer) store(r *Reg, from int) {
	p.spills++
	p.line(moves[r.Class], p.name(r.Class, from, 0), p.memory(r))
}

func (p *printer) load(r *Reg, to int) {
	switch x := p.name(Vector, to, 'x'); {
	case r.element > 0 && r.bits == 0:
		p.line("VXORPS", x+", "+x, x)
	case r.element > 0 && p.Bytes == 64:
		p.line(map[int64]string{4: "VPBROADCASTD", 8: "VPBROADCASTQ"}[r.element], p.memory(r), p.name(Vector, to, 0))
	default:
		p.line(moves[r.Class], p.memory(r), p.name(r.Class, to, 0))
	}
}

// operands holds the registers of an instruction, with -1 for an argument in memory.
type operands struct {
	args      [10]int
	result    int
	temporary [classes]int
}

func (p *printer) print(in *instruction, f *form, places *operands, at int) {
	p.write("\t")
	start := len(*p.out)
	for _, piece := range f.pieces {
		p.write(piece.text)
		switch i := int(piece.operand - '0'); {
		case piece.operand == 0:
		case piece.operand == 'd':
			p.write(p.name(in.result.Class, places.result, piece.width))
		case piece.operand == 'v':
			p.write(p.name(Vector, places.temporary[Vector], piece.width))
		case piece.operand == 'k':
			p.write(p.name(Mask, places.temporary[Mask], 0))
		case piece.operand == 'L':
			p.write("at", strconv.Itoa(at))
		case places.args[i] >= 0:
			p.write(p.name(in.args[i].Class, places.args[i], piece.width))
		default:
			if p.write(p.memory(in.args[i])); in.args[i].element > 0 && p.Bytes == 64 {
				*p.out = slices.Insert(*p.out, start+strings.IndexAny(f.pieces[0].text, " ."), []byte(".BCST")...)
			}
		}
	}
	p.write("\n")
}
