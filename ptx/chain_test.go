package ptx

import (
	"strings"
	"testing"
)

// What composed kernels compute is tested through the CUDA worker.

func holding(element int, cells ...Cell) Step {
	return Step{Fragment: &Fragment{Data: []Operand{{Element: element, Cells: cells}}}, Data: []int{0}}
}

func TestHeldDataMovesOnceAndWide(t *testing.T) {
	update := func(offset, size int) Cell { return Cell{Offset: offset, Size: size, Needed: true, Written: true} }
	for _, c := range []struct {
		lanes int
		steps []Step
		want  string
	}{
		{4, []Step{holding(4, update(0, 4)), holding(4, update(0, 4))}, "ld.global.v4.u32 st.global.v4.u32"},
		{4, []Step{holding(4, Cell{Size: 4, Written: true}), holding(4, update(0, 4))}, "st.global.v4.u32"},
		{2, []Step{holding(8, Cell{Size: 8, Needed: true})}, "ld.global.nc.v2.u64"},
		{4, []Step{holding(1, Cell{Size: 1, Signed: true, Needed: true})}, "ld.global.nc.v4.s8"},
		{2, []Step{holding(8, update(4, 4)), holding(8, Cell{Size: 4, Needed: true})}, "ld.global.v4.u32 st.global.u32 st.global.u32"},
		// Every other element of 12 bytes starts on 4.
		{1, []Step{holding(12, Cell{Size: 4, Written: true}, Cell{Offset: 4, Size: 4, Written: true})}, "st.global.u32 st.global.u32"},
	} {
		m, err := (&Chain{Steps: c.steps, Dead: []bool{false}, Lanes: c.lanes}).Compose()
		if err != nil {
			t.Fatal(err)
		}
		var moves []string
		widePath, _, _ := strings.Cut(m.Source(), "ragged:")
		for word := range strings.FieldsSeq(widePath) {
			if strings.HasPrefix(word, "ld.global") || strings.HasPrefix(word, "st.global") {
				moves = append(moves, word)
			}
		}
		if got := strings.Join(moves, " "); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}

func TestFragmentsMustAgreeAboutAnElement(t *testing.T) {
	steps := []Step{holding(8, Cell{Size: 8, Written: true}), holding(8, Cell{Offset: 4, Size: 4, Needed: true})}
	if _, err := (&Chain{Steps: steps, Dead: []bool{false}, Lanes: 1}).Compose(); err == nil {
		t.Error("cells that overlap were composed")
	}
}

func TestABatchFitsTheLimitOnParameters(t *testing.T) {
	for words, rows := range map[int]int{1: 170, 14: 32, 254: 2, 255: 0} {
		m, err := Parse("k.ptx", ".version 7.0\n.target sm_75\n.address_size 64\n.entry k(.param .u64 p"+strings.Repeat(", .param .u64 q", words-1)+") { ret; }")
		if err != nil {
			t.Fatal(err)
		}
		if m, err = m.Batched("k"); err != nil {
			if rows > 0 {
				t.Error(err)
			}
			continue
		}
		if e, err := m.Entry("k"); err != nil || e.ParamBytes != rows*(rowHeader+8*words) || e.ParamBytes > MaxParamBytes {
			t.Errorf("%d words: got %+v, %v; want %d rows", words, e, err, rows)
		}
	}
}
