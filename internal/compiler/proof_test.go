package compiler

import (
	"fmt"
	"strings"
	"testing"
)

// Each case is a kernel, and what its explanation holds or, after a !, lacks.
var proofs = [][]string{
	{`(i gears.Index, a []int32) { a[i.X] *= 2 }`, "covers 4", "a: in-out, own index; accesses: 2 of 4 bytes, 2 of 16 bytes"},
	{`(i gears.Index, a, b []float64) { b[i.X] = a[i.X+1] }`, "a: in;", "b: out, own index"},
	{`(i gears.Index, a []int) { if i.X < len(a) { a[i.X] = 1 } }`, "a: in-out, own index", "!checks"},
	{`(i gears.Index, a, b []int) { if b[i.X] > 0 { a[i.X] = 1; return }; a[i.X] = 2 }`, "a: out"},
	{`(i gears.Index, a []int) { if i.X == 0 { a[i.X] = 1 } else { a[i.X] = 2 } }`, "a: out, own index"},
	{`(i gears.Index, a []int, n int) { for range n { a[i.X] = 1 } }`, "a: in-out"},
	{`(i gears.Index, a [][2]int) { a[i.X][0] = 1 }`, "a: in-out, own index"},
	{`(i gears.Index, a []int) { a[2*i.X] = 1 }`, "a: in-out;"},
	{`(i gears.Index, a gears.Grid[int]) { a.Set(i.X, i.Y, 1) }`, "a: out, own index"},
	{`(i gears.Index, a gears.Grid[int]) { a.Set(i.Y, i.X, 1) }`, "a: in-out;"},
	{`(i gears.Index, a []int, s *int) { for k := range a { gears.AtomicAdd(s, a[k]) } }`, "s: in-out;", "!checks"},
	{`(i gears.Index, a []int) { var r [8]int; for k := range r { r[k] = k * i.X }; a[i.X] = r[3] }`, "!local"},
	{`(b gears.Block, a []int32) {
		var s [4096]int32
		for t := range b.Threads(64) { for k := range 16 { p := t + 64*k; s[p+p>>5] = a[1024*b.X+p] } }
		for t := range b.Threads(64) { for k := range 16 { p := 16*t + k; a[1024*b.X+p] = s[p+p>>5] } }
	}`, "1 barriers", "s: shared, 4220 bytes;", "4 of 16 bytes"},
	{`(b gears.Block, a []int32) {
		var s [64]int32
		for t := range b.Threads(63) { s[t] = 1 }
		for t := range b.Threads(64) { if 64*b.X+64 <= len(a) { a[64*b.X+t] = s[t^1] } }
	}`, "s: shared, 256 bytes, cleared", "!checks"},
	{`(b gears.Block, a []int) {
		for k := range 16 {
			var tile [4096]int
			for t := range b.Threads(64) { tile[a[t]] = k }
			a[64+b.X] += tile[k]
		}
	}`, "tile: shared, 32768 bytes"},
	{`(b gears.Block, a *[64]int) {
		var r [64][2]int
		for t := range b.Threads(64) { r[t][1] = a[63-t] }
		for t := range b.Threads(64) { a[t] = r[t][1] }
	}`, "r: register, 16 bytes", "1 barriers"},
}

func TestWhatIsProved(t *testing.T) {
	t.Parallel()
	m, source := newModule(t, t.TempDir()), preamble
	for i, c := range proofs {
		source += fmt.Sprintf("//gears:kernel\nfunc kernel%d%s\n", i, c[0])
	}
	m.write("k.go", source)
	explanations := strings.Split("\n"+m.compile().Explain(), "\nkernel")[1:]
	for i, c := range proofs {
		for _, want := range c[1:] {
			if text, lacks := strings.CutPrefix(want, "!"); strings.Contains(explanations[i], text) == lacks {
				t.Errorf("%s\ngave %s\nwant %q", c[0], explanations[i], want)
			}
		}
	}
}
