package compiler

import (
	"cmp"
	"fmt"
	"go/token"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/gogears/gogears/internal/compiler/gogen"
	"github.com/gogears/gogears/internal/compiler/ptxgen"
	"github.com/gogears/gogears/internal/compiler/source"
	"github.com/gogears/gogears/internal/fingerprint"
)

// predeclared holds the names that generated code needs to mean what Go says.
var predeclared = strings.Fields("bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float32 float64 true false nil new len any")

// generator writes the files of a package.
type generator struct {
	*Package
	*file
	prints  map[string]map[string]fingerprint.Print // by file name
	mirrors map[string]string                       // the declarations of the structs that stubs take, by name
}

func (p *Package) generate() (err error) {
	g := &generator{Package: p, file: newFile(p.pkg.Types), prints: map[string]map[string]fingerprint.Print{}, mirrors: map[string]string{}}
	for _, name := range predeclared {
		if obj := p.pkg.Types.Scope().Lookup(name); obj != nil {
			return p.program.Errorf(obj.Pos(), "generated code needs the predeclared %s; rename this, or move the kernels to a package of their own", name)
		}
	}
	reached := map[*source.Decl]bool{}
	for _, in := range p.instances() {
		maps.Copy(reached, in.Reached)
	}
	if err := g.readSources(reached); err != nil {
		return err
	}
	if err := g.stubs(); err != nil {
		return err
	}
	g.embed(reached)
	for _, in := range p.instances() {
		g.instance(in)
	}
	if p.Files[goFile], err = g.bytes(); err != nil {
		return err
	}
	if err := g.vectorFiles(); err != nil {
		return err
	}
	p.Files[testFile], err = g.test(reached)
	return err
}

func (g *generator) readSources(reached map[*source.Decl]bool) error {
	for d := range reached {
		if name := g.fileOf(d.Node); g.prints[name] == nil {
			text, err := os.ReadFile(name)
			if err != nil {
				return err
			}
			if g.prints[name], err = fingerprint.File(name, string(text)); err != nil {
				return err
			}
		}
	}
	return nil
}

// sources lists, as stub.Source literals, the declarations of one package.
func (g *generator) sources(reached map[*source.Decl]bool, path string) string {
	var lines []string
	for d := range reached {
		if d.Pkg.PkgPath != path {
			continue
		}
		file, names := g.fileOf(d.Node), []string{fingerprint.Name(d.Node)}
		for _, spec := range d.Imports() {
			names = append(names, fingerprint.ImportName(spec))
		}
		for _, name := range names {
			lines = append(lines, fmt.Sprintf("{File: %q, Decl: %q, Hash: %#016x},\n", filepath.Base(file), name, g.prints[file][name].Hash))
		}
	}
	slices.Sort(lines)
	return strings.Join(slices.Compact(lines), "")
}

func (g *generator) embed(reached map[*source.Decl]bool) {
	names := map[string]bool{}
	for d := range reached {
		if d.Pkg == g.Package.pkg {
			names[strconv.Quote(filepath.Base(g.fileOf(d.Node)))] = true
		}
	}
	g.line("// This does not build with another version of the runtime, or where int has 32 bits.\nconst _ = 1 / %s.Version1\n", g.name(gogen.StubPath))
	g.line("// The source is here so that a kernel can refuse to run once it has been edited.\n//")
	g.line("//go:embed %s/*.ptx %s\nvar gearscFiles %s.FS\n", ptxDir, strings.Join(slices.Sorted(maps.Keys(names)), " "), g.name("embed"))
}

func variable(in *instance) string { return "gearsc_" + in.id }

func (g *generator) instance(in *instance) {
	stub, body, ptx := g.name(gogen.StubPath), variable(in)+"_cpu", ptxDir+"/"+in.id+".ptx"
	code := gogen.Function(in.cpu, gogen.Options{Name: body, Sites: &in.sites, Import: g.name, Shadowed: g.shadowed})
	g.Files[ptx] = []byte(in.ptx)
	g.line("var %s = %s.Kernel{\nName: %q, Files: &gearscFiles, PTX: %q, Body: %s,", variable(in), stub, in.title, ptx, body)
	if _, shared := ptxgen.SharedLayout(in.gpu); in.gpu.Blocks {
		g.line("Threads: %d, SharedBytes: %d,", in.gpu.Threads(), shared)
	} else {
		g.line("PerThread: %d,", in.perThread)
	}
	g.list("Accesses", "Access", g.accesses(in))
	g.list("Limits", "Limit", g.limits(in))
	g.list("Sites", "Site", g.sites(in))
	g.list("Sources", "Source", g.sources(in.Reached, g.Package.pkg.PkgPath))
	g.fragment(in)
	if in.fold != nil {
		g.line("Fold: &%s,", variable(in.fold))
	}
	g.line("}\n\n%s", code)
}

func (g *generator) list(field, element, lines string) {
	if lines != "" {
		g.line("%s: []%s.%s{\n%s},", field, g.name(gogen.StubPath), element, lines)
	}
}

func (g *generator) accesses(in *instance) (lines string) {
	for i, arg := range in.Kernel.Args[:in.own] {
		if b := arg.Buffer; b != nil {
			a := in.accesses[b]
			lines += fmt.Sprintf("{Name: %q, Arg: %d, Rank: %d, Writes: %t, OwnIndex: %t, Overwrites: %t},\n", b.Name, i, len(b.Dims), a.Writes, a.OwnIndex, a.Overwrites)
		}
	}
	return lines
}

func (g *generator) limits(in *instance) (lines string) {
	for d, limit := range in.limits {
		if limit.Max > 0 {
			lines += fmt.Sprintf("{%s, Dimension: %d, Max: %d},\n", g.place(in, limit.Store.Site.Pos), d, limit.Max)
		}
	}
	return lines
}

func (g *generator) sites(in *instance) (lines string) {
	for _, site := range in.sites {
		lines += fmt.Sprintf("{%s, Message: %q%s},\n", g.place(in, site.Pos), site.Message, map[bool]string{true: ", Verbatim: true"}[site.Verbatim])
	}
	return lines
}

func (g *generator) place(in *instance, pos token.Position) string {
	p, decl := in.locate(pos), ""
	if p.Decl != "" {
		decl = fmt.Sprintf("Decl: %q, ", p.Decl)
	}
	return fmt.Sprintf("Place: %s.Place{File: %q, %sLine: %d}", g.name(gogen.StubPath), p.File, decl, p.Line)
}

// test covers what a kernel cannot check for itself: the source of other
// packages, and kernels that no other test spawns.
func (g *generator) test(reached map[*source.Decl]bool) ([]byte, error) {
	f := newFile(g.Package.pkg.Types)
	f.line("func TestKernelsAreCurrent(t *%s.T) {", f.name("testing"))
	decls := slices.SortedFunc(maps.Keys(reached), func(a, b *source.Decl) int { return cmp.Compare(a.Pkg.PkgPath, b.Pkg.PkgPath) })
	for _, d := range slices.CompactFunc(decls, func(a, b *source.Decl) bool { return a.Pkg == b.Pkg }) {
		f.line("%s.Current(t, %q, []%s.Source{\n%s}...)", f.name(gogen.StubPath+"/stubtest"), d.Pkg.PkgPath, f.name(gogen.StubPath), g.sources(reached, d.Pkg.PkgPath))
	}
	f.line("%s.Recompile(t)\n}", f.name(gogen.StubPath+"/stubtest"))
	return f.bytes()
}
