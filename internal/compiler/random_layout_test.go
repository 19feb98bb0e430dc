package compiler

import (
	"fmt"
	"strings"
)

// These random kernels compute little, and vary where their lanes' elements lie.

var elementTypes = strings.Fields("int32 int32 float32 float32 uint8 int16 uint64 float64 complex64")

// layout returns a random one-to-one map from thread t and its value k to the numbers below
// twice 1<<(threadBits+valueBits). Runs of bits move together, as they do in real tiles.
func (g *kernelWriter) layout(threadBits, valueBits int) string {
	cut := g.IntN(threadBits + 1)
	at := fmt.Sprintf("(t&%d | k<<%d | t>>%[2]d<<%d)", 1<<cut-1, cut, cut+valueBits)
	all := threadBits + valueBits
	switch by := 1 + g.IntN(all-1); g.IntN(6) {
	case 0:
		at = fmt.Sprintf("((%s<<%d | %[1]s>>%[3]d) & %d)", at, by, all-by, 1<<all-1)
	case 1:
		at = fmt.Sprintf("(%s ^ %d)", at, g.IntN(1<<all))
	case 2:
		at = fmt.Sprintf("(%s ^ %[1]s>>%d)", at, by)
	case 3:
		at = fmt.Sprintf("(%s ^ n<<%d&%d)", at, by, 1<<all-1)
	}
	return fmt.Sprintf(g.one("%s", "%s", "%s + %[1]s>>4", "%s + %[1]s>>5", "2*%s", "%s + n&3"), at)
}

// tileKernel passes a block's values through shared memory, in four layouts.
func (g *kernelWriter) tileKernel() (text, sizes string) {
	threadBits, valueBits := 4+g.IntN(3), g.IntN(5)
	threads, room := 1<<threadBits, 2<<(threadBits+valueBits)
	t := g.one(elementTypes...)
	phase := func(threads int, load, store string) string {
		return fmt.Sprintf("for t := range block.Threads(%d) {\nvar v [%d]%s\nfor k := range v {\n%s\n}\nfor k := range v {\n%s\n}\n}\n",
			threads, 1<<valueBits, t, load, store)
	}
	place := func() string { return g.layout(threadBits, valueBits) }
	global := func(use string) string {
		return fmt.Sprintf("if at := block.X*%d + %s; %s {\n%s\n}", room, place(), g.one("true", "at < len(in)-40"), use)
	}
	text = fmt.Sprintf("(block gears.Block, in, out []%s, n int) {\nvar shared [%d]%[1]s\n", t, room) +
		phase(threads, global("v[k] = in[at]"), "shared["+place()+"] = v[k]") +
		phase(threads-g.IntN(2)*g.IntN(9), "v[k] = shared["+place()+"]", global("out[at] = v[k] - v[0] - v[0]")) + "}\n"
	return text, fmt.Sprintf("3, %d, %[1]d", 3*room)
}

// recordKernel reads and writes some fields of records, which may overlap on the way in.
func (g *kernelWriter) recordKernel() (text, sizes string) {
	const extent = 131
	t, inStride, outStride := g.one(elementTypes...), 1+g.IntN(9), 1+g.IntN(5)
	x := g.one("i.X", "i.X", fmt.Sprint(extent-1, " - i.X"))
	text = fmt.Sprintf("(i gears.Index, in, out []%s, n int) {\nx := %s\n", t, x)
	field := func() string { return fmt.Sprintf("in[%d*x+%d]", inStride, g.IntN(inStride+1)) }
	for range 2 * outStride {
		statement := fmt.Sprintf("out[%d*i.X+%d] %s %s - %s\n", outStride, g.IntN(outStride), g.one("=", "=", "+="), field(), field())
		if g.IntN(8) == 0 {
			statement = fmt.Sprintf("if %s {\n%s}\n", g.one("n > 0", "x&3 != 1", "x < 100"), statement)
		}
		text += statement
	}
	return text + "}\n", fmt.Sprint(extent, ", ", extent*inStride+1, ", ", extent*outStride)
}

// networkKernel keeps more values than there are registers through rounds of butterflies, and
// trades some with memory in between, so that reordering and spilling have much to get wrong.
func (g *kernelWriter) networkKernel() (text, sizes string) {
	const extent = 67
	t, count := g.one("int32", "int32", "uint16", "int64", "float32"), 14+g.IntN(24)
	text = fmt.Sprintf("(i gears.Index, in, out []%s, n int) {\nvar v [%d]%[1]s\nfor k := range v {\nv[k] = in[i.X+k]\n}\n", t, count)
	for range 2 + g.IntN(3) {
		round := fmt.Sprintf("for k := range len(v) / 2 {\na, b := &v[k], &v[(k+%d)%%(len(v)/2)+len(v)/2]\n*a, *b = %s\n}\n",
			g.IntN(count), g.one("*a+*b, *a-*b", "max(*a, *b), min(*a, *b)", "*b, *a+*b"))
		text += fmt.Sprintf(g.one("%s", "%s", "if n > 0 {\n%s}\n", "if i.X&3 != 0 {\n%s}\n", "for range n & 3 {\n%s}\n"), round)
		text += fmt.Sprintf("v[%d], out[i.X] = out[i.X], v[%d]\n", g.IntN(count), g.IntN(count))
	}
	return text + "for _, x := range v {\nout[i.X] += x\n}\n}\n", fmt.Sprint(extent, ", ", extent+count-1, ", ", extent)
}
