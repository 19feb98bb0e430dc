//nolint:forcetypeassert // the type checker has fixed the kind of each node and type
package source

import (
	"errors"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/tools/go/packages"
)

const (
	prefix       = "//gears:"
	maxInstances = 256
)

// Kernel is a function marked //gears:kernel.
type Kernel struct {
	*Decl
	Func      *types.Func
	Instances []Instance
	Resident  int       // blocks that must fit on a multiprocessor, or 0
	Operator  *Operator // nil unless it reduces

	// portable has, for each //gears:portable line, the choices that it lists.
	portable [][]string
}

// Instance is a choice of type arguments and of values for integer parameters.
type Instance []Choice

// Choice fixes a type parameter or an integer parameter.
type Choice struct {
	Name, Text string
	Type       types.Type // nil for an integer parameter
	Value      int64
}

// Find returns the choice for the parameter with the given name.
func (in Instance) Find(name string) (Choice, bool) {
	i := slices.IndexFunc(in, func(c Choice) bool { return c.Name == name })
	if i < 0 {
		return Choice{}, false
	}
	return in[i], true
}

// has reports whether the instance makes all of the choices, each written NAME=TEXT.
func (in Instance) has(choices []string) bool {
	return !slices.ContainsFunc(choices, func(choice string) bool {
		return !slices.ContainsFunc(in, func(c Choice) bool { return c.Name+"="+c.Text == choice })
	})
}

// Portable reports whether an instance is to have no vector code.
func (k *Kernel) Portable(in Instance) bool { return slices.ContainsFunc(k.portable, in.has) }

// Kernels returns the well-formed kernels of a package in source order, and the
// errors of the others.
func (p *Program) Kernels(pkg *packages.Package) (kernels []*Kernel, errs error) {
	for _, file := range pkg.Syntax {
		placed := map[*ast.Comment]bool{}
		for _, node := range file.Decls {
			if fn, ok := node.(*ast.FuncDecl); ok && fn.Doc != nil {
				k, err := p.kernel(&Decl{pkg, file, fn}, placed)
				if err != nil {
					errs = errors.Join(errs, err)
					for _, c := range fn.Doc.List {
						placed[c] = true // one message a kernel
					}
				} else if k != nil {
					kernels = append(kernels, k)
				}
			}
		}
		if err := p.strayDirective(file, placed); err != nil {
			errs = errors.Join(errs, err)
		}
	}
	return kernels, errs
}

func (p *Program) strayDirective(file *ast.File, placed map[*ast.Comment]bool) *Error {
	for node := range ast.Preorder(file) {
		switch node.(type) {
		case *ast.ForStmt, *ast.RangeStmt:
			placed[p.loopComment(file, node.Pos())] = true
		}
	}
	for _, group := range file.Comments {
		for _, c := range group.List {
			if !placed[c] && (strings.HasPrefix(c.Text, prefix) || strings.TrimSpace(c.Text) == "// gears:kernel") {
				return p.Errorf(c.Pos(), "%s is unknown or misplaced; write //gears:kernel, //gears:reduce, //gears:resident and //gears:portable "+
					"directly above a function, and //gears:unroll or //gears:nounroll directly above a loop", c.Text)
			}
		}
	}
	return nil
}

func (p *Program) loopComment(file *ast.File, loop token.Pos) *ast.Comment {
	i, _ := slices.BinarySearchFunc(file.Comments, loop, func(g *ast.CommentGroup, pos token.Pos) int { return int(g.Pos() - pos) })
	if i == 0 {
		return nil
	}
	c := file.Comments[i-1].List[len(file.Comments[i-1].List)-1]
	if word := strings.Fields(c.Text)[0]; word != prefix+"unroll" && word != prefix+"nounroll" ||
		p.Fset.Position(c.Pos()).Line != p.Fset.Position(loop).Line-1 {
		return nil
	}
	return c
}

// LoopDirective returns "unroll", "nounroll" or "" for the loop at pos in d.
func (p *Program) LoopDirective(d *Decl, loop token.Pos) string {
	if c := p.loopComment(d.File, loop); c != nil {
		return strings.Fields(c.Text)[0][len(prefix):]
	}
	return ""
}

func (p *Program) kernel(d *Decl, placed map[*ast.Comment]bool) (*Kernel, *Error) {
	fn := d.Node.(*ast.FuncDecl)
	k := &Kernel{Decl: d}
	k.Func, _ = d.Pkg.TypesInfo.Defs[fn.Name].(*types.Func)
	var resident, reduce *ast.Comment
	var portable []*ast.Comment
	for _, c := range fn.Doc.List {
		switch words := strings.Fields(c.Text); words[0] {
		case prefix + "kernel":
			if err := p.Reach(d, map[*Decl]bool{}); err != nil {
				return nil, err
			}
			if err := p.addInstances(k, words[1:], c.Pos()); err != nil {
				return nil, err
			}
			placed[c] = true
		case prefix + "resident":
			n, err := strconv.Atoi(strings.Join(words[1:], " "))
			if err != nil || n < 1 || n > 32 {
				return nil, p.Errorf(c.Pos(), "//gears:resident takes a number of blocks from 1 to 32")
			}
			k.Resident, resident = n, c
		case prefix + "reduce":
			reduce = c
		case prefix + "portable":
			k.portable, portable = append(k.portable, words[1:]), append(portable, c)
		}
	}
	if k.Instances == nil {
		return nil, nil
	}
	placed[resident], placed[reduce] = true, true
	for i, c := range portable {
		if placed[c] = true; !slices.ContainsFunc(k.Instances, func(in Instance) bool { return in.has(k.portable[i]) }) {
			return nil, p.Errorf(c.Pos(), "no instance has these choices; list single ones from the //gears:kernel line, as in T=int32 n=1, or none for all")
		}
	}
	if fn.Recv != nil {
		return nil, p.Errorf(fn.Name.Pos(), "a method cannot be a kernel; write a function that takes the receiver as a parameter and calls the method")
	}
	if fn.Body == nil {
		return nil, p.Errorf(fn.Name.Pos(), "a kernel needs a body in Go")
	}
	if k.Func.Signature().Variadic() {
		return nil, p.Errorf(fn.Name.Pos(), "a kernel cannot be variadic; take a slice or an array")
	}
	if fn.Type.Results != nil && reduce == nil {
		return nil, p.Errorf(fn.Name.Pos(), "a kernel has no results unless it reduces; write them through a slice or pointer parameter, or combine them with //gears:reduce")
	}
	if reduce == nil {
		return k, nil
	}
	var err *Error
	k.Operator, err = p.operator(k, strings.Fields(reduce.Text)[1:], reduce)
	return k, err
}

// addInstances adds every combination of the lists NAME=A,B on one line.
func (p *Program) addInstances(k *Kernel, lists []string, pos token.Pos) *Error {
	instances := []Instance{nil}
	for _, list := range slices.Sorted(slices.Values(lists)) {
		name, texts, _ := strings.Cut(list, "=")
		var longer []Instance
		for text := range strings.SplitSeq(texts, ",") {
			choice, err := p.choice(k, name, text, pos)
			if err != nil {
				return err
			}
			for _, in := range instances {
				longer = append(longer, append(slices.Clip(in), choice))
			}
			if len(k.Instances)+len(longer) > maxInstances {
				return p.Errorf(pos, "a kernel has at most %d instances; pass some of these values at run time", maxInstances)
			}
		}
		instances = longer
	}
	for param := range k.Func.Signature().TypeParams().TypeParams() {
		if _, ok := instances[0].Find(param.Obj().Name()); !ok {
			return p.Errorf(pos, "list the types to compile for, as in //gears:kernel %s=int32,float32", param.Obj().Name())
		}
	}
	for _, in := range instances {
		if err := p.addInstance(k, in, pos); err != nil {
			return err
		}
	}
	return nil
}

func (p *Program) addInstance(k *Kernel, in Instance, pos token.Pos) *Error {
	sameName := func(a, b Choice) bool { return a.Name == b.Name }
	same := func(a, b Choice) bool {
		return a.Value == b.Value && (a.Type == nil || types.Identical(a.Type, b.Type))
	}
	for _, other := range k.Instances {
		if !slices.EqualFunc(in, other, sameName) {
			return p.Errorf(pos, "every //gears:kernel line of a function must list the same parameters")
		}
		if slices.EqualFunc(in, other, same) {
			return p.Errorf(pos, "an instance is listed twice; remove one")
		}
	}
	if len(slices.CompactFunc(slices.Clone(in), sameName)) != len(in) {
		return p.Errorf(pos, "a parameter is listed twice; separate its choices by commas")
	}
	if args := k.TypeArgs(in); args != nil {
		if _, err := types.Instantiate(nil, k.Func.Type(), args, true); err != nil {
			return p.Errorf(pos, "%v", err)
		}
	}
	k.Instances = append(k.Instances, in)
	return nil
}

// TypeArgs returns the type arguments of an instance, in the function's order.
func (k *Kernel) TypeArgs(in Instance) (args []types.Type) {
	for param := range k.Func.Signature().TypeParams().TypeParams() {
		choice, _ := in.Find(param.Obj().Name())
		args = append(args, choice.Type)
	}
	return args
}

func (p *Program) choice(k *Kernel, name, text string, pos token.Pos) (Choice, *Error) {
	obj := k.Func.Scope().Lookup(name)
	if obj == nil || text == "" {
		return Choice{}, p.Errorf(pos, "%q needs to be a parameter of %s with a list and no spaces, as in T=int32,float32 or n=1,2", name, k.Func.Name())
	}
	tv, err := types.Eval(p.Fset, k.Pkg.Types, pos, text)
	if err != nil {
		return Choice{}, p.Errorf(pos, "%s=%s: %v", name, text, err)
	}
	if _, isType := obj.Type().(*types.TypeParam); isType && tv.IsType() && obj.Type().(*types.TypeParam).Obj() == obj {
		return Choice{Name: name, Text: text, Type: tv.Type}, nil
	}
	if v, ok := obj.(*types.Var); ok && v.Kind() == types.ParamVar && v.Type() == types.Typ[types.Int] && tv.Value != nil {
		if n, err := strconv.ParseInt(tv.Value.ExactString(), 10, 64); err == nil {
			return Choice{Name: name, Text: text, Value: n}, nil
		}
	}
	return Choice{}, p.Errorf(pos, "%s=%s: list types for a type parameter, or integer constants for a parameter of type int", name, text)
}

// FirstKernel returns the position of the first //gears:kernel in a file that
// was not loaded. What does not parse is for the go command to report.
func FirstKernel(name string) (token.Position, bool) {
	fset := token.NewFileSet()
	if file, err := parser.ParseFile(fset, name, nil, parser.ParseComments|parser.SkipObjectResolution); err == nil {
		for _, group := range file.Comments {
			for _, c := range group.List {
				if strings.HasPrefix(c.Text, prefix+"kernel") {
					return fset.Position(c.Pos()), true
				}
			}
		}
	}
	return token.Position{}, false
}
