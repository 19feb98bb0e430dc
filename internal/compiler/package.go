package compiler

import (
	"errors"
	"fmt"
	"go/ast"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	"golang.org/x/tools/go/packages"

	"github.com/gogears/gogears/internal/compiler/source"
)

// The generated files of a package.
const (
	goFile       = "gears_gen.go"
	testFile     = "gears_gen_test.go"
	ptxDir       = "gears_ptx"
	vectorFile   = "gears_gen_amd64.go"
	assemblyFile = "gears_gen_amd64.s"
)

// Package is the compiled kernels of one package.
type Package struct {
	Dir string
	// Files holds what is generated, by path from Dir with forward slashes.
	Files map[string][]byte

	program *source.Program
	pkg     *packages.Package
	kernels []*kernel
	refused bool // some kernels are not among those
}

type kernel struct {
	*source.Kernel
	instances []*instance
	errs      []error // for each instance
}

// Compile compiles the packages that the patterns match in dir. It writes nothing.
func Compile(dir string, patterns ...string) ([]*Package, error) {
	program, err := source.Load(dir, patterns)
	if err != nil {
		return nil, err
	}
	var compiled []*Package
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, pkg := range program.Roots {
		p := &Package{Dir: program.Dir(pkg), Files: map[string][]byte{}, program: program, pkg: pkg}
		err = errors.Join(err, p.start(&group))
		compiled = append(compiled, p)
	}
	_ = group.Wait() // each instance keeps its own error
	for _, p := range compiled {
		err = errors.Join(err, p.finish())
	}
	if err != nil {
		return nil, err
	}
	return compiled, nil
}

func (p *Package) start(group *errgroup.Group) error {
	kernels, err := p.program.Kernels(p.pkg)
	p.refused = err != nil
	taken := map[string]bool{}
	for _, found := range kernels {
		k := &kernel{Kernel: found, errs: make([]error, len(found.Instances))}
		p.kernels = append(p.kernels, k)
		for i, choices := range found.Instances {
			in := newInstance(found, choices, taken)
			k.instances = append(k.instances, in)
			group.Go(func() error {
				k.errs[i] = in.compile(p.program, found)
				return nil
			})
		}
	}
	return errors.Join(err, p.refuseHidden())
}

// refuseHidden finds the kernels in files that were not loaded, which would
// otherwise get no stub and no message.
func (p *Package) refuseHidden() error {
	tests, err := p.glob("*_test.go")
	if err != nil {
		return err
	}
	for _, name := range append(tests, p.pkg.IgnoredFiles...) {
		if pos, found := source.FirstKernel(name); found {
			return &source.Error{Pos: pos, Message: "a kernel in a test file, or under a build constraint or cgo, gets no stub; move it to an ordinary file"}
		}
	}
	return nil
}

func (p *Package) finish() (err error) {
	for _, k := range p.kernels {
		// One message a kernel is enough, since its instances mostly fail alike.
		if i := slices.IndexFunc(k.errs, func(e error) bool { return e != nil }); i >= 0 && len(k.errs) > 1 {
			err = errors.Join(err, fmt.Errorf("%w\n\tin %s", k.errs[i], k.instances[i].title))
		} else if i >= 0 {
			err = errors.Join(err, k.errs[i])
		}
	}
	if err != nil || p.refused || len(p.kernels) == 0 {
		return err
	}
	return p.generate()
}

func (p *Package) instances() (all []*instance) {
	for _, k := range p.kernels {
		for _, in := range k.instances {
			if all = append(all, in); in.fold != nil {
				all = append(all, in.fold)
			}
		}
	}
	return all
}

func (p *Package) fileOf(node ast.Node) string { return p.program.Fset.File(node.Pos()).Name() }

// Stale lists the files in Dir that Write would change or remove.
func (p *Package) Stale() ([]string, error) {
	names, err := p.glob(ptxDir + "/*.ptx")
	if err != nil {
		return nil, err
	}
	for _, name := range []string{goFile, testFile, vectorFile, assemblyFile} {
		names = append(names, filepath.Join(p.Dir, name))
	}
	for name := range p.Files {
		names = append(names, filepath.Join(p.Dir, name))
	}
	slices.Sort(names)
	var stale []string
	for _, name := range slices.Compact(names) {
		want, wanted := p.wanted(name)
		text, err := os.ReadFile(name)
		have := strings.ReplaceAll(string(text), "\r", "")
		switch ours := strings.HasPrefix(have, source.Header); {
		case err != nil && !errors.Is(err, os.ErrNotExist):
			return nil, err
		case wanted && !ours && have != "":
			return nil, fmt.Errorf("%s was not written by gearsc; rename it", name)
		case wanted && have != string(want), !wanted && ours:
			stale = append(stale, name)
		}
	}
	return stale, nil
}

// glob keeps Dir out of the pattern, since it may hold brackets.
func (p *Package) glob(pattern string) ([]string, error) {
	names, err := fs.Glob(os.DirFS(p.Dir), pattern)
	for i, name := range names {
		names[i] = filepath.Join(p.Dir, name)
	}
	return names, err
}

func (p *Package) wanted(name string) ([]byte, bool) {
	text, ok := p.Files[filepath.ToSlash(strings.TrimPrefix(name, p.Dir+string(filepath.Separator)))]
	return text, ok
}

// Write brings the generated files in Dir up to date.
func (p *Package) Write() error {
	stale, err := p.Stale()
	for _, name := range stale {
		if text, wanted := p.wanted(name); wanted {
			err = errors.Join(err, os.MkdirAll(filepath.Dir(name), 0o777), os.WriteFile(name, text, 0o666))
		} else {
			err = errors.Join(err, os.Remove(name))
		}
	}
	return err
}
