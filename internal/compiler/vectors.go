package compiler

import (
	"errors"
	"fmt"
	"go/parser"
	"go/token"
	"maps"
	"path/filepath"
	"slices"

	"github.com/gogears/gogears/internal/compiler/gogen"
	"github.com/gogears/gogears/internal/compiler/ir"
	"github.com/gogears/gogears/internal/compiler/source"
	"github.com/gogears/gogears/internal/compiler/vecgen"
	"github.com/gogears/gogears/internal/compiler/x86"
)

var instructionSets = [...]x86.ISA{x86.AVX2, x86.AVX512}

// vectors is the code of an instance for each instruction set, or why it has none.
type vectors struct {
	code     [len(instructionSets)]*vecgen.Code
	declined error
}

func vectorName(in *instance, isa x86.ISA) string {
	return "gearsc" + isa.Name + "_" + in.id
}

func (in *instance) vectorise(k *source.Kernel) (err error) {
	if k.Portable(in.choices) {
		in.vectors.declined = fmt.Errorf("%w: //gears:portable says so", vecgen.ErrDeclined)
		return nil
	}
	for i, isa := range instructionSets {
		in.vectors.code[i], err = vecgen.Function(in.Kernel, isa, vectorName(in, isa), &in.sites)
		if errors.Is(err, vecgen.ErrDeclined) {
			in.vectors.declined = err
			return nil
		} else if err != nil {
			return err
		}
	}
	return nil
}

// usesCgo reports whether a file of the package imports "C". Go then takes its assembly for C's.
func (p *Package) usesCgo() bool {
	return slices.ContainsFunc(p.pkg.IgnoredFiles, func(name string) bool {
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.ImportsOnly)
		for i := 0; err == nil && i < len(file.Imports); i++ {
			if file.Imports[i].Path.Value == `"C"` {
				return true
			}
		}
		return false
	})
}

// vectorFiles writes the assembly, and the Go file that declares and installs it.
func (g *generator) vectorFiles() (err error) {
	vectorised := slices.DeleteFunc(g.instances(), func(in *instance) bool { return in.vectors.declined != nil })
	if len(vectorised) == 0 {
		return nil
	}
	f, data := newFile(g.Package.pkg.Types), x86.Data{}
	if f.build = "\n//go:build !purego\n"; g.usesCgo() {
		f.build = "\n//go:build !purego && !cgo\n"
	}
	assembly := []byte(source.Header + f.build + "\n" + x86.Preamble(gogen.StubPath))
	for _, in := range vectorised {
		install(f, in)
		for _, code := range in.vectors.code {
			assembly = append(append(assembly, '\n'), code.Text...)
			maps.Copy(data, code.Data)
		}
	}
	if len(data) > 0 {
		assembly = append(append(assembly, '\n'), data.String()...)
	}
	g.Files[assemblyFile] = assembly
	g.Files[vectorFile], err = f.bytes()
	return err
}

func install(f *file, in *instance) {
	stub := f.name(gogen.StubPath)
	declared, passed := fmt.Sprintf("c *%s.Call, lo, hi %[1]s.Corner", stub), "c, lo, hi"
	for _, p := range vecgen.Parameters(in.Kernel) {
		if p.Pointer {
			declared, passed = fmt.Sprintf("%s, %s %s.Pointer", declared, p.Name, f.name("unsafe")), fmt.Sprintf("%s, %s.Pointer(c, %d)", passed, stub, p.Arg)
		} else {
			declared, passed = fmt.Sprintf("%s, %s uint64", declared, p.Name), fmt.Sprintf("%s, c.Args()[%d].Word", passed, p.Arg)
		}
	}
	for _, isa := range instructionSets {
		f.line("func %s(%s) (fault %s.Fault)", vectorName(in, isa), declared, stub)
	}
	f.line("\nfunc init() {\n%s.SetVectorBody(func(c *%s.Call, level %[2]s.Level) %[2]s.Fault {", variable(in), stub)
	f.line("lo, hi := c.Chunk()")
	if least := leastWidth(in); least > 0 {
		f.line("if hi.X-lo.X < %d {\nreturn %s_cpu(c)\n}", least, variable(in))
	}
	f.line("body := %s\nif level == %s.AVX512 {\nbody = %s\n}", vectorName(in, x86.AVX2), stub, vectorName(in, x86.AVX512))
	f.line("return body(%s)\n})", passed)
	if contested(in) {
		f.line("%s.Contest()", variable(in))
	}
	f.line("}\n")
}

// usesFMA32 reports whether the portable loop is far behind, since Go has no FMA of float32.
func usesFMA32(in *instance) bool {
	return ir.Contains(in.Kernel.Body, func(v *ir.Value) bool { return v.Op == ir.FMA && v.Type == ir.F32 })
}

// contested reports whether the slow ways may cost more than the rest of the vector code saves.
func contested(in *instance) bool {
	const slowCost = 48 // instructions that it takes to be sure of paying for one
	slow := 0
	for _, values := range in.vectors.code[0].Slow {
		slow += len(values)
	}
	return !usesFMA32(in) && slow*slowCost > ir.Count(in.Kernel.Body, func(*ir.Value) bool { return true })
}

// leastWidth is the narrowest chunk on which a gang beats the portable loop. A gather
// costs the same however few lanes are active.
func leastWidth(in *instance) int {
	switch {
	case in.Kernel.Blocks, usesFMA32(in):
		return 0
	case len(in.vectors.code[0].Slow) > 0:
		return 8
	}
	return 4
}

func (p *Package) explainVectors(in *instance) (text string) {
	if in.vectors.declined != nil {
		return fmt.Sprintf("\tvectors: %v\n", in.vectors.declined)
	}
	if p.usesCgo() {
		text = "\tvectors: only with CGO_ENABLED=0, since a package cannot have both cgo and assembly; move the kernels to one of their own\n"
	}
	for i, code := range in.vectors.code {
		text += fmt.Sprintf("\tvectors: %s, %d lanes, %d spills\n", instructionSets[i].Name, code.Lanes, code.Spills)
		counts := map[string]int{}
		for way, values := range code.Slow {
			for _, v := range values {
				if v.Site == nil {
					counts[fmt.Sprintf("%s.%s %s", v.Op, v.Type, way)]++
				} else {
					counts[fmt.Sprintf("%s %s at %s:%d", v.Buffer.Name, way, filepath.Base(v.Site.Pos.Filename), v.Site.Pos.Line)]++
				}
			}
		}
		for _, what := range slices.Sorted(maps.Keys(counts)) {
			text += fmt.Sprintf("\t\t%s: %d\n", what, counts[what])
		}
	}
	if contested(in) {
		text += "\tvectors: timed against the portable loop as the program runs\n"
	}
	return text
}
