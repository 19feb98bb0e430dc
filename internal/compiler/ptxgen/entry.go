// Package ptxgen prints a kernel as a PTX module, in the calling convention that
// worker.Generated describes. It leaves register allocation, scheduling and
// predication to the driver's assembler.
package ptxgen

import (
	"fmt"
	"go/token"
	"math/bits"
	"strings"

	"github.com/gogears/gogears/internal/compiler/analysis"
	"github.com/gogears/gogears/internal/compiler/ir"
	"github.com/gogears/gogears/internal/compiler/source"
	"github.com/gogears/gogears/ptx"
	"github.com/gogears/gogears/worker"
)

// Options are what Module needs besides the kernel.
type Options struct {
	PerThread int // indices of x that the body covers: a power of two
	Resident  int // blocks that must fit on a multiprocessor, or 0
	Accesses  map[*ir.Buffer]analysis.Access
	Sites     *ir.Sites
	// Note, if set, places the accesses through which threads could conflict.
	Note func(token.Position) ptx.SourceNote
}

type writer struct {
	Options
	kernel  *ir.Kernel
	text    *strings.Builder
	cold    strings.Builder // the ways to the failure path
	counts  [classes]int
	labels  int
	regs    map[*ir.Value]register
	targets map[*ir.Value]string
	bases   map[*ir.Buffer]register
	shared  map[*ir.Buffer]int64 // offsets in the block's memory
	slots   map[*ir.Buffer]map[int64]register
	derived map[derivation]register
	scope   []derivation
	thread  register
	inPhase bool
	watched map[*ir.Value]bool // loops that end if the kernel fails
	trips   register
	noted   ptx.SourceNote

	// In a fragment:
	cells map[*ir.Buffer]bool // the buffers whose element is in registers
	outer string              // what starts the names that the composer supplies
}

func newWriter(k *ir.Kernel, options Options) *writer {
	return &writer{
		Options: options, kernel: k, text: new(strings.Builder),
		regs: map[*ir.Value]register{}, targets: map[*ir.Value]string{}, bases: map[*ir.Buffer]register{},
		slots: map[*ir.Buffer]map[int64]register{}, derived: map[derivation]register{},
	}
}

func fails(v *ir.Value) bool { return v.Op == ir.Check || v.Op == ir.Fail }

// Module returns the text of a module with one entry, named as the kernel is.
func Module(k *ir.Kernel, options Options) string {
	w := newWriter(k, options)
	w.shared, _ = SharedLayout(k)
	outside := w.loadIndex()
	w.watchProducers()
	w.branch(outside, "done")
	for i := range k.Args {
		w.loadArgument(i)
	}
	globals := w.declareBuffers("")
	if k.Blocks && ir.Contains(k.Body, fails) {
		w.watched, w.trips = analysis.FromMemory(k), w.compute(word, "mov.u32", 0)
	}
	w.list(k.Body, nil)
	w.label("done")
	w.op("ret")
	w.text.WriteString(w.cold.String())
	w.failurePath()
	return fmt.Sprintf("%s\n.version 7.0\n.target sm_75\n.address_size 64\n\n%s%s{\n%s%s}\n",
		source.Header, globals, w.signature(), w.registers(", %site", ", %a, %b"), w.text)
}

// registers declares those that have been used, and more words and doubles.
func (w *writer) registers(words, doubles string) string {
	return fmt.Sprintf("\t.reg .pred %%p<%d>;\n\t.reg .b32 %%r<%d>%s;\n\t.reg .b64 %%d<%d>%s;\n",
		w.counts[predicate]+1, w.counts[word]+1, words, w.counts[double]+1, doubles)
}

// SharedLayout places the shared buffers, and returns their total size.
func SharedLayout(k *ir.Kernel) (offsets map[*ir.Buffer]int64, size int64) {
	offsets = map[*ir.Buffer]int64{}
	for _, b := range k.Buffers() {
		if b.Space == ir.Shared {
			offsets[b] = size
			size += padded(b)
		}
	}
	return offsets, size
}

func padded(b *ir.Buffer) int64 { return (max(b.Size, 1) + 15) &^ 15 }

func (w *writer) signature() string {
	var params []string
	for i := range w.kernel.Args {
		params = append(params, fmt.Sprint("arg", i))
	}
	params = append(params, "lo_x", "lo_y", "lo_z", "hi_x", "hi_y", "hi_z", "word", "record")
	for i := range worker.Producers {
		params = append(params, fmt.Sprint("after", i))
	}
	threads := worker.MaxGeneratedBlock
	if w.kernel.Blocks {
		threads = w.kernel.Threads()
	}
	s := fmt.Sprintf(".visible .entry %s(\n\t.param .u64 %s)\n.maxntid %d, 1, 1\n", w.kernel.Name, strings.Join(params, ",\n\t.param .u64 "), threads)
	if w.Resident > 0 {
		s += fmt.Sprintf(".minnctapersm %d\n", w.Resident)
	}
	return s
}

func (w *writer) param(name string) register { return w.compute(double, "ld.param.u64", "["+name+"]") }

// watchProducers passes on the failure of a kernel whose outputs this one reads.
// Running on its leavings is safe, since every access is checked, unless they
// could make a loop endless. So without loops only the first block looks.
func (w *writer) watchProducers() {
	loops := ir.Count(w.kernel.Body, ir.Is(ir.Loop))
	if loops == 0 || loops == 1 && w.PerThread > 1 { // that one is over the thread's indices
		w.branch(w.compute(predicate, "setp.ne.u32", w.compute(word, "mov.u32", "%ctaid.x"), 0), "start")
	}
	failed := w.compute(word, "mov.u32", 0)
	for i := range worker.Producers {
		address, state := w.param(fmt.Sprint("after", i)), w.compute(word, "mov.u32", 0)
		w.op(fmt.Sprintf("@%s ld.global.nc.u32", w.compute(predicate, "setp.ne.u64", address, 0)), state, memory(address, 0))
		w.op("or.b32", failed, failed, state)
	}
	zero := w.kernel.Const(ir.I64, 0)
	w.branch(w.compute(predicate, "setp.ne.u32", failed, 0), w.failure(ptx.Skipped, zero, zero))
	w.label("start")
}

// loadIndex has no branch, so that the slow reads of special registers overlap.
func (w *writer) loadIndex() (outside register) {
	w.thread, outside = w.compute(word, "mov.u32", "%tid.x"), w.compute(predicate, "mov.pred", 0)
	for d, index := range w.kernel.Index {
		axis := "xyz"[d : d+1]
		block := w.compute(word, "mov.u32", "%ctaid."+axis)
		if w.kernel.Blocks {
			w.regs[index] = w.compute(word, "add.u32", block, w.compute(word, "ld.param.u32", "[lo_"+axis+"]"))
			continue
		}
		size, thread := w.compute(word, "mov.u32", "%ntid."+axis), w.compute(word, "mov.u32", "%tid."+axis)
		lo, hi := w.param("lo_"+axis), w.param("hi_"+axis)
		if d == 0 {
			offset := w.compute(double, "mad.wide.u32", block, size, w.compute(double, "cvt.u64.u32", thread))
			offset = w.compute(double, "shl.b64", offset, bits.TrailingZeros(uint(w.PerThread)))
			w.regs[index], w.regs[w.kernel.End] = w.compute(double, "add.s64", offset, lo), hi
			w.regs[w.kernel.Lane], w.regs[w.kernel.Lanes] = thread, size
			if w.PerThread == 1 {
				outside = w.compute(predicate, "setp.ge.s64", w.regs[index], hi)
			}
			continue
		}
		// One launch covers at most 65,535 blocks in y and z, so words suffice.
		offset, side := w.compute(word, "mad.lo.u32", block, size, thread), w.compute(word, "cvt.u32.u64", w.compute(double, "sub.s64", hi, lo))
		w.regs[index] = w.compute(double, "add.s64", w.compute(double, "cvt.u64.u32", offset), lo)
		outside = w.compute(predicate, "setp.ge.or.u32", offset, side, outside)
	}
	return outside
}

func (w *writer) loadArgument(i int) {
	if arg, r := w.kernel.Args[i], w.param(fmt.Sprint(w.outer, "arg", i)); arg.Scalar != nil {
		w.regs[arg.Scalar] = r
	} else {
		w.bases[arg.Buffer] = w.compute(double, "cvta.to.global.u64", r)
	}
}

// declareBuffers returns the declarations that have module scope.
func (w *writer) declareBuffers(prefix string) (globals string) {
	if len(w.shared) > 0 {
		globals = ".extern .shared .align 16 .b8 block_memory[];\n"
	}
	for i, b := range w.kernel.Buffers() {
		name := fmt.Sprint(prefix, "buffer", i)
		switch b.Space {
		case ir.Shared:
			w.bases[b] = w.compute(word, "mov.u32", fmt.Sprint("block_memory+", w.shared[b]))
		case ir.Table:
			globals += fmt.Sprintf(".global .align 16 .b8 %s[%d] = {%s};\n", name, len(b.Data), commas(b.Data))
			w.bases[b] = w.compute(double, "mov.u64", name)
		case ir.Local:
			w.op(fmt.Sprintf(".local .align 16 .b8 %s[%d]", name, padded(b)))
			w.bases[b] = w.compute(double, "mov.u64", name)
		}
	}
	return globals
}

// failure returns a label that reports a failure and ends the thread.
func (w *writer) failure(site int, a, b *ir.Value) string {
	hot, label := w.text, w.newLabel()
	w.text = &w.cold
	w.label(label)
	w.nested(func() {
		w.op("mov.u32", "%site", site)
		w.op("mov.u64", "%a", w.as(double, a))
		w.op("mov.u64", "%b", w.as(double, b))
		w.op("bra", w.outer+"fail")
	})
	w.text = hot
	return label
}

// failurePath lets the first thread to fail fill the record. A trap would kill
// the context, and a thread that returns no longer holds up barriers.
func (w *writer) failurePath() {
	w.label("fail")
	old := w.compute(word, "atom.global.cas.b32", memory(w.param("word"), 0), 0, 1)
	w.branch(w.compute(predicate, "setp.ne.u32", old, 0), "done")
	record := w.param("record")
	w.op("st.global.u64", memory(record, 0), w.compute(double, "cvt.u64.u32", "%site"))
	w.op("st.global.u64", memory(record, 8), "%a")
	w.op("st.global.u64", memory(record, 16), "%b")
	w.op("ret")
}
