package ptxvm

import (
	"encoding/binary"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/gogears/gogears/ptx"
)

// What gearsc writes is tested in the compiler's corpus. These are the checks that
// correct code never meets.

const base = 0x1000

func decode(body string) (*Program, error) {
	m, err := ptx.Parse("test", ".version 7.0\n.target sm_75\n.address_size 64\n.entry k(.param .u64 p) {\n"+
		".reg .pred %p<2>; .reg .b32 %r<4>; .reg .b64 %d<2>; ld.param.u64 %d0, [p];\n"+body+"\n}")
	if err != nil {
		return nil, err
	}
	entry, err := m.Entry("k")
	if err != nil {
		return nil, err
	}
	return Decode(m, entry)
}

func run(body string, threads int, seed uint64) (memory []byte, uses []Use, err error) {
	p, err := decode(body)
	if err != nil {
		return nil, nil, err
	}
	memory = make([]byte, 32)
	uses, err = p.Run(Launch{
		Grid: [3]int{1, 1, 1}, Block: [3]int{threads, 1, 1}, Params: binary.LittleEndian.AppendUint64(nil, base), Seed: seed,
		Memory: func(uint64) (uint64, []byte) { return base, memory },
	})
	return memory, uses, err
}

func TestMistakesAreErrors(t *testing.T) {
	for body, want := range map[string]string{
		"st.global.u32 [%d0+32], %r0;":                          "out of range",
		"ld.global.v2.u32 {%r0,%r1}, [%d0+4];":                  "misaligned",
		"ld.shared.u32 %r0, [0];":                               "out of range",
		"ld.global.nc.u32 %r0, [%d0]; st.global.u8 [%d0+3], 1;": ".nc",
		"vote.sync.any.pred %p0, %p1, -1;":                      "lacks",
		"mov.u32 %r4, 0;":                                       "not declared",
		"{ inner: } bra inner;":                                 "not defined",
	} {
		if _, _, err := run(body, 1, 0); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %q", body, err, want)
		}
	}
}

func TestUsesAreExact(t *testing.T) {
	_, uses, err := run("mad.wide.u32 %d1, %tid.x, 4, %d0; ld.global.u32 %r0, [%d1]; st.global.u16 [%d0+20], %r0;", 3, 0)
	if want := []Use{{base, base + 12, false}, {base + 20, base + 22, true}}; err != nil || !slices.Equal(uses, want) {
		t.Errorf("got %v, %v; want %v", uses, err, want)
	}
}

func TestARaceShows(t *testing.T) {
	winners := map[byte]bool{}
	for seed := range uint64(20) {
		memory, _, _ := run("st.global.u32 [%d0], %tid.x;", 2, seed)
		winners[memory[0]] = true
	}
	if len(winners) != 2 {
		t.Errorf("only %v ever came last", winners)
	}
}

func TestFMARoundsOnce(t *testing.T) {
	// The product is a tie in float32, and the addend too small for float64 to keep.
	if got, want := float32(fmaToOdd(1+0x1p-12, 1+0x1p-12, 0x1p-80)), math.Nextafter32(1+0x1p-11, 2); got != want {
		t.Errorf("got %x, want %x", got, want)
	}
}

func FuzzDecode(f *testing.F) {
	f.Add("L: @!%p1 bra L; { .local .align 16 .b8 b[16]; st.local.v2.f32 [b+8], {%r0,0f3F800000}; } atom.global.cas.b32 %r0, [%d0], 0, 1;")
	f.Add(".loc 1 2 3\n.shared .align 4 .b8 s[8]; shfl.sync.up.b32 %r0|%p0, %r1, 1, 0, -1; mov.b64 {%r0,%r1}, %d0; red.add.u32 [%d0], 1;\n// at \"a\" \"b\" 1\n")
	f.Add("@; cvt.u32; setp.u32 %p0; .reg; }")
	f.Fuzz(func(t *testing.T, body string) {
		if p, err := decode(body); err == nil && p.code[len(p.code)-1].flow != leave {
			t.Error("the program can run off its end")
		}
	})
}
