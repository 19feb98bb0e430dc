package compiler

import (
	"cmp"
	"flag"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

var (
	seed    = flag.Uint64("seed", 1, "seed of the random kernels")
	kernels = flag.Int("kernels", 48, "number of random kernels")
	keep    = flag.String("keep", "", "directory to leave the random kernels in, to build a test for a GPU machine")
)

// The kernels go through the Go compiler as one batch, so there is no shrinking:
// a failure names its kernel, and -keep leaves the source to read. Go's own
// optimiser is wrong now and then: if so, the failure goes with GOFLAGS=-gcflags=-N.
func TestRandomKernelsMatchTheirSource(t *testing.T) {
	m := newModule(t, cmp.Or(*keep, t.TempDir()))
	source, tests := preamble+randomHelpers, ""
	for i := range *kernels {
		g := &kernelWriter{Rand: rand.New(rand.NewPCG(*seed, uint64(i))), vars: map[string][]string{}}
		text, sizes := g.kernel(fmt.Sprint("k", i), i%6)
		source += text
		tests += fmt.Sprintf("t.Run(\"k%d\", func(t *testing.T) { for _, n := range []int{0, 3, -7, 1 << 40} { note(difftest.Run(t, k%[1]d, k%[1]dGear, %s, n)) } })\n", i, sizes)
	}
	m.write("k.go", source)
	m.write("k_test.go", fmt.Sprintf(randomTest, tests))
	p := m.generate()
	if output, err := m.goCommand("test", "-short", "-vet=asmdecl,framepointer", "."); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	if _, err := exec.LookPath("ptxas"); err == nil {
		for _, in := range p.instances() {
			file := filepath.Join(m.dir, ptxDir, in.id+".ptx")
			if output, err := exec.CommandContext(t.Context(), "ptxas", "-O0", "-arch=sm_75", "-o", filepath.Join(t.TempDir(), "o"), file).CombinedOutput(); err != nil {
				t.Errorf("%v\n%s", err, output)
			}
		}
	}
}

const randomTest = `package k

import (
	"testing"

	"github.com/gogears/gogears/internal/compiler/difftest"
)

func TestVectorised(t *testing.T) { difftest.Vectorised(t) }

func TestRandom(t *testing.T) {
	outcomes := map[bool]int{}
	note := func(panicked bool) { outcomes[panicked]++ }
	%s
	if outcomes[false] < 2*outcomes[true] {
		t.Errorf("too few runs got as far as comparing values: %%v", outcomes)
	}
}
`

const randomHelpers = `
// c hides a constant from Go, which would refuse an overflow, but not from gearsc.
func c[T any](x T) T { return x }

func pick[T any](c bool, x, y T) T {
	if c {
		return x
	}
	return y
}

// tame keeps a float where Go defines its conversion to every integer.
func tame[T float32 | float64](x T) T { return pick(x > 0 && x < 100, x, 7) }
`

var (
	integerTypes = strings.Fields("int int int int int32 int32 uint32 uint32 uint64 uint64 int8 uint8 int16 uint16")
	numberTypes  = append([]string{"float32", "float32", "float64"}, integerTypes...)
)

// kernelWriter writes a random kernel. It favours the masks, shifts and small sums
// that the compiler reasons about, since a wrong proof is the likeliest fault.
type kernelWriter struct {
	*rand.Rand
	vars  map[string][]string // readable variables, by type
	names int
	loops int
	array string // a readable array of 16 ints
}

func (g *kernelWriter) one(choices ...string) string { return choices[g.IntN(len(choices))] }

func (g *kernelWriter) constant(t string) string {
	if t[0] == 'f' {
		return fmt.Sprintf("c[%s](%s)", t, g.one("0", "1", "-1", "0.5", "4", "0.1", "1e-38", "3e38"))
	}
	return fmt.Sprintf("%s(c[int64](%s))", t, g.one("0", "1", "1", "2", "3", "4", "7", "8", "15", "16", "31", "32", "64", "255", "1024", "-1", "-1", "-2", "-4", "-16",
		"1<<31-1", "-1<<31", "1<<31", "1<<32-1", "1<<32", "1<<62", "1<<63-1", "-1<<63"))
}

func (g *kernelWriter) number(t string, depth int) string {
	if vars := g.vars[t]; depth <= 0 && len(vars) > 0 && g.IntN(5) > 0 {
		return g.one(vars...)
	} else if depth <= 0 && len(vars) == 0 {
		return fmt.Sprintf("%s(%s)", t, g.one(g.vars["int"]...))
	} else if depth <= 0 {
		return g.constant(t)
	}
	operand := func() string { return g.number(t, depth-1-g.IntN(2)) }
	switch n := g.IntN(20); {
	case n < 3:
		if from := g.one(numberTypes...); from[0] != 'f' || t[0] == 'f' {
			return fmt.Sprintf("%s(%s)", t, g.number(from, depth-1))
		}
		return fmt.Sprintf("%s(tame(%s))", t, g.number("float32", depth-1))
	case n < 5:
		return fmt.Sprintf("%s(%s, %s)", g.one("min", "max"), operand(), operand())
	case n < 6:
		return fmt.Sprintf("pick(%s, %s, %s)", g.condition(depth-1), operand(), operand())
	case t[0] == 'f':
		return fmt.Sprintf("%s(%s %s %s)", t, operand(), g.one("+", "-", "*", "/"), operand())
	case n < 11:
		return fmt.Sprintf("(%s %s %s)", operand(), g.one("+", "+", "-", "*", "&", "&", "|", "^", "&^"), g.constant(t))
	case n < 15:
		return fmt.Sprintf("(%s %s %s)", operand(), g.one("+", "-", "*", "&", "|", "^"), operand())
	case n < 17:
		return fmt.Sprintf("(%s %s c(%s))", operand(), g.one("<<", ">>"), g.one("1", "2", "3", "5", "8", "31", "32", "63", "64"))
	case n < 18:
		return fmt.Sprintf("(%s %s (%s & 71))", operand(), g.one("<<", ">>"), g.number(g.one(integerTypes...), depth-1))
	case n < 19:
		return fmt.Sprintf("(%s %s %s)", operand(), g.one("/", "%"), g.one("("+operand()+" | 1)", "c["+t+"](8)", "c["+t+"](5)"))
	}
	return fmt.Sprintf("%s(%s[%s])", t, g.array, g.index(depth-1))
}

// index is in range for 16 elements, except now and then.
func (g *kernelWriter) index(depth int) string {
	i := g.number("int", depth)
	if g.IntN(60) == 0 {
		return i + "%16"
	}
	return fmt.Sprintf(g.one("%s&15", "%s&7+5", "uint(%s)%%16", "min(max(%s, 0), 15)", "uint8(%s)>>4", "%s&3*4^5"), i)
}

func (g *kernelWriter) condition(depth int) string {
	if depth > 0 && g.IntN(3) == 0 {
		return fmt.Sprintf("%s(%s %s %s)", g.one("", "!"), g.condition(depth-1), g.one("&&", "||", "!="), g.condition(depth-1))
	}
	t := g.one(numberTypes...)
	return fmt.Sprintf("(%s %s %s)", g.number(t, depth-1), g.one("<", "<=", ">", ">=", "==", "!="), g.one(g.number(t, depth-1), g.constant(t)))
}

func (g *kernelWriter) declare(t string) string {
	g.names++
	name := fmt.Sprint("v", g.names)
	g.vars[t] = append(g.vars[t], name, name)
	return name
}

// block writes statements that fold what they compute into sum.
func (g *kernelWriter) block(depth int) (text string) {
	outer := map[string]int{}
	for t, vars := range g.vars {
		outer[t] = len(vars)
	}
	for range 1 + g.IntN(4) {
		text += g.statement(depth) + "\n"
	}
	for t := range g.vars {
		g.vars[t] = g.vars[t][:outer[t]]
	}
	return text
}

func (g *kernelWriter) statement(depth int) string {
	t := g.one(numberTypes...)
	switch n := g.IntN(12); {
	case n < 3 && depth > 0:
		return fmt.Sprintf("if %s {\n%s%s} else {\n%s}", g.condition(2), g.block(depth-1), g.leave(), g.block(depth-1))
	case n < 5 && depth > 0:
		return g.loop(depth)
	case n == 5 && g.array == "local":
		return fmt.Sprintf("local[%s] = %s\nlocal[%s]++\nsum += local[%[1]s]", g.index(0), g.number("int", 2), g.index(0))
	case n < 8:
		return fmt.Sprintf("%s = %s", g.one("a", "b"), g.number("int", 2))
	case t[0] == 'f':
		value := g.number(t, 3)
		return fmt.Sprintf("%s := %s\ntotal = pick(%[1]s == %[1]s, float64(%[1]s), total)", g.declare(t), value)
	}
	value := g.number(t, 3)
	return fmt.Sprintf("%s := %s\nsum = sum*31 + int(%[1]s)", g.declare(t), value)
}

func (g *kernelWriter) leave() string {
	if g.loops == 0 {
		return ""
	}
	return g.one("", "break\n", "continue\n")
}

func (g *kernelWriter) loop(depth int) string {
	bound := g.one("c(3)", "("+g.number("int", 1)+" & 7)")
	g.loops++
	k := g.declare("int")
	body := g.block(depth - 1)
	g.loops--
	g.vars["int"] = g.vars["int"][:len(g.vars["int"])-2]
	form := g.one("%s := range %s", "%s := %s; %[1]s >= 0; %[1]s -= 2", "%s := 4 * %s; %[1]s > 0; %[1]s >>= 1", "%s := %s + 1; %[1]s < 9; %[1]s *= 2", "%s := -%s; %[1]s != 1; %[1]s++")
	// The ranges of these two settle only after several trips.
	return fmt.Sprintf("{\np, q := 1, 0\nfor %s {\nsum += %s + pick(p < -2, 5, 0) + pick(q&1 == 1, 3, 0)\np, q = %s, p-1\n%s}\n}",
		fmt.Sprintf(form, k, bound), k, g.one("p-1", "p+q+1", "p*2"), body)
}

// body computes sum and total from the input at x.
func (g *kernelWriter) body(array string) string {
	g.array, g.vars["int"] = array, []string{"x", "x", "n", "a", "b"}
	return "a, b, sum, total := in[x], x&12, 0, 0.0\n" + g.block(2) + g.block(2) + "sum += a ^ b + pick(total > 1, int(tame(total)*1e9), 3)\n"
}

// kernel returns one of six kinds, and its extent and array sizes.
func (g *kernelWriter) kernel(name string, kind int) (text, sizes string) {
	head := "\n//gears:kernel\nfunc " + name
	switch kind {
	case 0: // streams, which the GPU back end coarsens
		edge := g.one("x < n", "x == 0 || x+1 == len(out)", "x > 90", "uint(x-2) >= uint(n+100)")
		shifted := g.one("x", "x+n&3", "x+len(in)-len(out)-2")
		return head + "(i gears.Index, in, out []int, n int) {\nx := i.X\nif " + edge + " {\nout[x] = in[x+1]\nreturn\n}\n" +
			g.body("in") + "out[x] += sum + in[min(x+1, 127)] + in[max(x-1, 0)] + in[" + shifted + "]\n}\n", "131, 134, 131"
	case 1:
		return head + "(i gears.Index, in, out []int, n int) {\nx := i.X\nvar local [16]int\nlocal[x&15] = n\n" +
			g.body("local") + "out[x] = sum\n}\n", "131, 131, 131"
	case 2:
		text, sizes = g.tileKernel()
		return head + text, sizes
	case 3:
		text, sizes = g.recordKernel()
		return head + text, sizes
	case 4:
		text, sizes = g.networkKernel()
		return head + text, sizes
	}
	swizzle := g.one("t", "t^t>>2", "(t*5+3)&63", "t>>3|t&7<<3", "t&31+t>>5*33")
	return head + "(block gears.Block, in, out []int, n int) {\nvar shared [66]int\nvar kept [64]int\n" +
		"for t := range block.Threads(64) {\nx := block.X*64 + t\n" + g.body("in") + "shared[" + swizzle + "], kept[t] = sum, a\n}\n" +
		"for t := range block.Threads(" + g.one("64", "40") + ") {\nx := block.X*64 + t\n" + g.body("shared") +
		"out[x] = sum + kept[t] + shared[" + g.one("t", "65-t", "t^1") + "]\n}\n}\n", "3, 192, 192"
}
