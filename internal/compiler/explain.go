package compiler

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gogears/gogears/internal/compiler/analysis"
	"github.com/gogears/gogears/internal/compiler/ir"
)

// IR prints the form of each instance that the back ends start from.
func (p *Package) IR() string {
	var text strings.Builder
	for _, in := range p.instances() {
		text.WriteString(in.Kernel.String())
	}
	return text.String()
}

// Explain says, for each instance, what was proved and what that left to do at run time.
func (p *Package) Explain() string {
	var text strings.Builder
	for _, in := range p.instances() {
		if in.gpu.Blocks {
			fmt.Fprintf(&text, "%s: %d threads, %d barriers\n", in.title, in.gpu.Threads(), ir.Count(in.gpu.Body, ir.Is(ir.Barrier)))
		} else {
			fmt.Fprintf(&text, "%s: a GPU thread covers %d of x\n", in.title, in.perThread)
		}
		fmt.Fprintf(&text, "\tfuses on a GPU: %s\n", in.explainFusion())
		text.WriteString(p.explainVectors(in))
		for _, b := range in.gpu.Buffers() {
			fmt.Fprintf(&text, "\t%s: %s; %s\n", b.Name, in.describe(b), widths(in.gpu, b))
		}
		checks := map[string]int{}
		for v := range ir.All(in.Kernel.Body) {
			if v.Op == ir.Check {
				checks[fmt.Sprintf("%s:%d:%d", filepath.Base(v.Site.Pos.Filename), v.Site.Pos.Line, v.Site.Pos.Column)]++
			}
		}
		for _, at := range slices.Sorted(maps.Keys(checks)) {
			fmt.Fprintf(&text, "\tchecks left at %s: %d\n", at, checks[at])
		}
	}
	return text.String()
}

func (in *instance) describe(b *ir.Buffer) string {
	if b.Space == ir.Global {
		return describeAccess(in.accesses[b])
	}
	text := fmt.Sprintf("%s, %d bytes", b.Space, b.Size)
	if ir.Contains(in.gpu.Body, func(v *ir.Value) bool { return v.Op == ir.Zero && v.Buffer == b }) {
		text += ", cleared"
	}
	return text
}

func describeAccess(a analysis.Access) string {
	text := "in"
	if a.Overwrites {
		text = "out"
	} else if a.Writes {
		text = "in-out"
	}
	if a.OwnIndex {
		text += ", own index"
	}
	return text
}

func widths(k *ir.Kernel, b *ir.Buffer) string {
	counts := map[int64]int{}
	for v := range ir.All(k.Body) {
		if v.Buffer == b && v.Op != ir.Zero {
			counts[v.Width()]++
		}
	}
	var parts []string
	for _, width := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, fmt.Sprintf("%d of %d bytes", counts[width], width))
	}
	return "accesses: " + strings.Join(parts, ", ")
}
