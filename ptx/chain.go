package ptx

import (
	"fmt"
	"os"
	"slices"
	"strings"
)

// MaxParamBytes is what every driver passes to a kernel.
const MaxParamBytes = 4096

// A Chain is fragments that one kernel runs one after another at each index.
// Held data is loaded once, before the first, and stored once, after the last.
//
// The kernel's parameters all have 64 bits. They are the extent (x, y, z); for
// each datum its address and, if it is held, its strides; and for each step its
// scalars and, if it reports, the addresses of its failure word, of its fault
// record, and of the failure words that it watches.
type Chain struct {
	Steps []Step
	// Dead has an entry for each datum, which says that its last value is not to be stored.
	Dead []bool
	// Lanes is how many consecutive indices of x a thread covers: 1, 2 or 4. The
	// strides must be multiples of it.
	Lanes int
}

// A Step is one use of a fragment. If it fails, the thread skips the steps that
// need it and runs the others, so what is left in its cells must never be read.
type Step struct {
	Fragment *Fragment
	// Data has the datum of each of the fragment's operands that is Used. The
	// operands of one datum are all in memory, or all held with the same strides.
	Data []int

	Reports bool   // it may fail, by itself or through what it needs or watches
	Needs   uint32 // a bit for each earlier step that reports, and whose failure is its own
	Watches int    // the same for kernels launched before, of which it gets the failure words
}

// ChainEntry is the name of the entry that [Chain.Compose] makes.
const ChainEntry = "gears_fused"

// Skipped is the site of a kernel that stopped because a producer had failed.
const Skipped = 0xFFFFFFFF

// ChainThreads is the largest block of a composed kernel.
const ChainThreads = 256

type composer struct {
	*Chain
	strings.Builder
	data []datum
}

func (c *composer) line(format string, args ...any) { fmt.Fprintf(c, "\t"+format+"\n", args...) }

// Compose returns a module with the chain's kernel.
func (ch *Chain) Compose() (*Module, error) {
	c := &composer{Chain: ch, data: make([]datum, len(ch.Dead))}
	for _, step := range ch.Steps {
		if err := c.gather(step); err != nil {
			return nil, err
		}
	}
	c.WriteString(".version 7.0\n.target sm_75\n.address_size 64\n")
	for s, step := range ch.Steps {
		c.WriteString(c.expand(step.Fragment.Tables, s, 0))
	}
	fmt.Fprintf(c, ".visible .entry %s(\n\t.param .u64 %s)\n.maxntid %d, 1, 1\n{\n", ChainEntry, strings.Join(c.params(), ",\n\t.param .u64 "), ChainThreads)
	c.line(".reg .pred %%test, %%failed<%d>;\n\t.reg .b32 %%site, %%w<3>;", len(ch.Steps))
	c.line(".reg .b64 %%a, %%b, %%x<%d>, %%y, %%z, %%end, %%t, %%at<%d>;", ch.Lanes, len(c.data)+1)
	c.index()
	c.watch()
	if ch.Lanes > 1 {
		c.line("add.s64 %%t, %%x0, %d;\n\tsetp.le.s64 %%test, %%t, %%end;\n\t@!%%test bra ragged;", ch.Lanes)
		c.pass(ch.Lanes)
		c.line("ret;\nragged:")
	}
	c.pass(1)
	if ch.Lanes > 1 {
		c.line("add.s64 %%x0, %%x0, 1;\n\tsetp.lt.s64 %%test, %%x0, %%end;\n\t@%%test bra ragged;")
	}
	c.line("ret;\n}")
	return Parse("fused kernel", c.String())
}

func (c *composer) params() []string {
	names := []string{"extent_x", "extent_y", "extent_z"}
	for d := range c.data {
		names = append(names, fmt.Sprint("data", d))
		for axis := range c.data[d].strides {
			names = append(names, fmt.Sprintf("stride%d_%d", d, axis))
		}
	}
	for s, step := range c.Steps {
		for _, arg := range step.Fragment.Scalars {
			names = append(names, fmt.Sprintf("step%d_arg%d", s, arg))
		}
		if step.Reports {
			names = append(names, fmt.Sprint("word", s), fmt.Sprint("record", s))
		}
		for i := range step.Watches {
			names = append(names, fmt.Sprintf("after%d_%d", s, i))
		}
	}
	return names
}

// index ends the threads that are past the extent.
func (c *composer) index() {
	c.line("mov.pred %%test, 0;")
	for _, axis := range []struct{ name, register string }{{"z", "%z"}, {"y", "%y"}, {"x", "%x0"}} {
		c.line("mov.u32 %%w0, %%ctaid.%s;\n\tmov.u32 %%w1, %%ntid.%[1]s;\n\tmov.u32 %%w2, %%tid.%[1]s;", axis.name)
		c.line("cvt.u64.u32 %%t, %%w2;\n\tmad.wide.u32 %s, %%w0, %%w1, %%t;", axis.register)
		if axis.name == "x" {
			c.line("mul.lo.s64 %%x0, %%x0, %d;", c.Lanes)
		}
		c.line("ld.param.u64 %%end, [extent_%s];\n\tsetp.ge.or.s64 %%test, %s, %%end, %%test;", axis.name, axis.register)
	}
	c.line("@%%test ret;")
}

// watch starts each step's failed predicate. Running on what a failed kernel left
// is safe, since every access is checked, unless it could make a loop endless. So
// without loops only the first blocks look.
func (c *composer) watch() {
	for s := range c.Steps {
		c.line("mov.pred %%failed%d, 0;", s)
	}
	if !slices.ContainsFunc(c.Steps, func(s Step) bool { return s.Fragment.Loops }) {
		c.line("mov.u32 %%w0, %%ctaid.x;\n\tsetp.ne.u32 %%test, %%w0, 0;\n\t@%%test bra start;")
	}
	for s, step := range c.Steps {
		for i := range step.Watches {
			c.line("ld.param.u64 %%t, [after%d_%d];\n\tld.global.nc.u32 %%w0, [%%t];", s, i)
			c.line("setp.ne.or.u32 %%failed%d, %%w0, 0, %%failed%[1]d;", s)
		}
	}
	c.WriteString("start:\n")
}

// pass runs the whole chain on some indices from %x0 on.
func (c *composer) pass(lanes int) {
	c.line("{")
	for lane := 1; lane < lanes; lane++ {
		c.line("add.s64 %%x%d, %%x0, %[1]d;", lane)
	}
	for d := range c.data {
		c.load(d, lanes)
	}
	for s := range c.Steps {
		c.step(s, lanes)
	}
	for d, dead := range c.Dead {
		if !dead {
			c.store(d, lanes)
		}
	}
	c.line("}")
}

func (c *composer) step(s, lanes int) {
	step := &c.Steps[s]
	for earlier := range s {
		if step.Needs>>earlier&1 != 0 {
			c.line("or.pred %%failed%d, %%failed%[1]d, %%failed%d;", s, earlier)
		}
	}
	if step.Reports {
		c.line("@%%failed%d bra skip%[1]d;", s)
	}
	for lane := range lanes {
		c.WriteString(c.expand(step.Fragment.Body, s, lane))
	}
	if step.Reports {
		c.WriteString(strings.ReplaceAll(report, "#", fmt.Sprint(s)))
	}
}

// report lets the first thread that fails in step # fill its record.
var report = `	bra next#;
skip#:
	mov.u32 %site, ` + fmt.Sprint(uint32(Skipped)) + `;
	mov.u64 %a, 0;
	mov.u64 %b, 0;
fail#:
	mov.pred %failed#, 1;
	ld.param.u64 %t, [word#];
	atom.global.cas.b32 %w0, [%t], 0, 1;
	setp.ne.u32 %test, %w0, 0;
	@%test bra next#;
	ld.param.u64 %t, [record#];
	st.global.u64 [%t+8], %a;
	st.global.u64 [%t+16], %b;
	cvt.u64.u32 %a, %site;
	st.global.u64 [%t], %a;
next#:
`

// expand fills the placeholders of a step's text.
func (c *composer) expand(text string, s, lane int) string {
	step := &c.Steps[s]
	names := map[string]string{"x": fmt.Sprintf("%%x%d", lane), "y": "%y", "z": "%z", "fail": fmt.Sprint("fail", s), "own": fmt.Sprintf("step%d_", s)}
	for _, arg := range step.Fragment.Scalars {
		names[fmt.Sprint("arg", arg)] = fmt.Sprintf("step%d_arg%d", s, arg)
	}
	for i, operand := range step.Fragment.Data {
		names[fmt.Sprint("arg", operand.Arg)] = fmt.Sprint("data", step.Data[i])
		for _, cell := range operand.Cells {
			names[fmt.Sprintf("cell%d_%d", operand.Arg, cell.Offset)] = cellRegister(step.Data[i], lane, cell)
		}
	}
	return os.Expand(text, func(name string) string { return names[name] })
}
