//nolint:forcetypeassert // the type checker has fixed the kind of each node and type
package compiler

import (
	"fmt"
	"go/types"
	"maps"
	"slices"
	"strings"

	"github.com/gogears/gogears/internal/compiler/gogen"
	"github.com/gogears/gogears/internal/compiler/lower"
	"github.com/gogears/gogears/internal/compiler/source"
)

func (g *generator) stubs() error {
	for _, k := range g.kernels {
		for param := range k.Func.Signature().TypeParams().TypeParams() {
			g.hidden[param.Obj().Name()] = true
		}
		for param := range k.Func.Signature().Params().Variables() {
			g.hidden[param.Name()] = true
		}
	}
	for _, k := range g.kernels {
		if err := g.stub(k); err != nil {
			return err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(g.mirrors)) {
		g.line("%s", g.mirrors[name])
	}
	return nil
}

// stub writes two functions. The first is small enough to inline, so that the
// arguments which it makes room for stay on the caller's stack.
func (g *generator) stub(k *kernel) error {
	name, first, gears := k.Func.Name(), k.instances[0], g.name(source.GearsPath)
	if obj := g.file.pkg.Scope().Lookup(name + "Gear"); obj != nil {
		return g.program.Errorf(obj.Pos(), "the stub of kernel %s needs this name; rename or remove it", name)
	}
	for _, in := range k.instances {
		if !slices.Equal(in.Bindings, first.Bindings) {
			return g.program.Errorf(k.Func.Pos(), "the parameters of %s and %s differ in size; pass those that vary by pointer", first.title, in.title)
		}
	}
	names, params, err := g.parameters(k)
	if err != nil {
		return err
	}
	declared, passed := g.typeParameters(k.Func.Signature().TypeParams())
	room := fmt.Sprintf("[%d]%s.Arg", len(first.Bindings), gears)
	g.line("// %sGear returns a gear that runs %[1]s for each index of its iterator.", name)
	total := ""
	if k.Operator != nil {
		for total = "total"; g.shadowed(total) || slices.Contains(names, total); {
			total += "_"
		}
		names, params = append(names, total), fmt.Sprintf("%s%s *%s.Value[%s]", params, total, gears, g.typeText(k.Result()))
		g.line("// It combines their results into %s.", total)
	}
	g.line("func %sGear%s(%s) %s.Gear {", name, declared, params, gears)
	g.line("return gearscBind_%s%s(new(%s), %s)\n}\n", name, passed, room, strings.Join(names[1:], ", "))
	g.line("//go:noinline\nfunc gearscBind_%s%s(gearscArgs *%s, %s) %s.Gear {\n*gearscArgs = %[3]s{", name, declared, room, params, gears)
	for _, b := range first.Bindings {
		g.line("%s,", g.argument(names[b.Param]+b.Path, b))
	}
	g.line("}")
	g.dispatch(k, total)
	g.line("}\n")
	g.pinSignature(k)
	return nil
}

func (g *generator) parameters(k *kernel) (names []string, list string, err error) {
	for i, param := range slices.Collect(k.Func.Signature().Params().Variables()) {
		name := param.Name()
		if name == "" || name == "_" || slices.Contains(predeclared, name) {
			name = fmt.Sprint("gearscParam", i)
		}
		if names = append(names, name); i > 0 {
			text, problem := g.stubType(param.Type())
			if problem != "" {
				return nil, "", g.program.Errorf(param.Pos(), "%s", problem)
			}
			list += name + " " + text + ", "
		}
	}
	return names, list, nil
}

func (g *generator) typeParameters(params *types.TypeParamList) (declared, passed string) {
	if params.Len() == 0 {
		return "", ""
	}
	for param := range params.TypeParams() {
		declared += param.Obj().Name() + " " + g.typeText(param.Constraint()) + ", "
		passed += param.Obj().Name() + ", "
	}
	return "[" + declared + "]", "[" + passed + "]"
}

// stubType returns what a stub takes for a kernel's parameter of type t, or
// what stands in the way.
func (g *generator) stubType(t types.Type) (text, problem string) {
	gear := func(kind string, elem types.Type) string {
		return fmt.Sprintf("*%s.%s[%s]", g.name(source.GearsPath), kind, g.typeText(elem))
	}
	if name := lower.GearsName(t); name == "Grid" || name == "Volume" {
		return gear("Array", types.Unalias(t).(*types.Named).TypeArgs().At(0)), ""
	}
	if !holdsData(t) {
		return g.typeText(t), ""
	}
	switch u := t.Underlying().(type) {
	case *types.Slice:
		return gear("Array", u.Elem()), ""
	case *types.Pointer:
		return gear("Value", u.Elem()), ""
	case *types.Array:
		text, problem = g.stubType(u.Elem())
		return fmt.Sprintf("[%d]%s", u.Len(), text), problem
	}
	if named, ok := types.Unalias(t).(*types.Named); ok {
		return g.mirror(named)
	}
	return g.mirrorFields(t.Underlying().(*types.Struct))
}

func holdsData(t types.Type) bool {
	switch u := t.Underlying().(type) {
	case *types.Slice, *types.Pointer:
		return true
	case *types.Array:
		return holdsData(u.Elem())
	case *types.Struct:
		return slices.ContainsFunc(slices.Collect(u.Fields()), func(f *types.Var) bool { return holdsData(f.Type()) })
	}
	return false
}

// mirror declares a struct like t, with data gears in place of slices, views and pointers.
func (g *generator) mirror(t *types.Named) (text, problem string) {
	name := t.Obj().Name() + "Gears"
	fields, problem := g.mirrorFields(t.Origin().Underlying().(*types.Struct))
	declared, _ := g.typeParameters(t.Origin().TypeParams())
	declaration := fmt.Sprintf("// %s stands for %s in the parameters of a stub.\ntype %[1]s%[3]s %s\n", name, t.Obj().Name(), declared, fields)
	if other, ok := g.mirrors[name]; ok && other != declaration || g.shadowed(name) {
		return "", fmt.Sprintf("the stub needs the name %s for this struct, and it is taken; rename one of them", name)
	}
	g.mirrors[name] = declaration
	if t.TypeArgs().Len() > 0 {
		name += "["
		for arg := range t.TypeArgs().Types() {
			name += g.typeText(arg) + ", "
		}
		name += "]"
	}
	return name, problem
}

func (g *generator) mirrorFields(s *types.Struct) (text, problem string) {
	for f := range s.Fields() {
		field, problem := g.stubType(f.Type())
		if f.Name() == "_" {
			problem = "a struct of slices cannot have a field named _; name it, or remove it"
		}
		if problem != "" {
			return "", problem
		}
		text += f.Name() + " " + field + "\n"
	}
	return "struct {\n" + text + "}", ""
}

func (g *generator) argument(of string, b lower.Binding) string {
	stub := g.name(gogen.StubPath)
	switch b.Part {
	case lower.Data: // the kernel narrows the mode at spawn
		return of + ".InOut()"
	case lower.Words:
		return fmt.Sprintf("%s.Word(&%s, %d)", stub, of, b.Word)
	}
	size := map[lower.Part]string{
		lower.Length: "@.Len()", lower.Width: "@.Shape().X", lower.Height: "@.Shape().Y", lower.Depth: "@.Shape().Z",
		lower.Rows: "@.Shape().Y*@.Shape().Z", lower.PlaneStride: "@.Shape().X*@.Shape().Y",
	}[b.Part]
	return stub + ".Int(" + strings.ReplaceAll(size, "@", of) + ")"
}

// dispatch picks the instance by the type arguments and the listed parameters.
func (g *generator) dispatch(k *kernel, total string) {
	var given []string
	for _, in := range k.instances {
		var tests []string
		given = nil
		for _, c := range in.choices {
			if c.Type == nil {
				tests, given = append(tests, fmt.Sprintf("%s == %d", c.Name, c.Value)), append(given, c.Name)
				continue
			}
			typeFor := g.name("reflect") + ".TypeFor"
			given = append(given, fmt.Sprintf("%s[%s]()", typeFor, c.Name))
			tests = append(tests, fmt.Sprintf("%s == %s[%s]()", given[len(given)-1], typeFor, g.typeText(c.Type)))
		}
		gear := variable(in) + ".Gear(gearscArgs[:])"
		if total != "" {
			gear = fmt.Sprintf("%s.Reduce(&%s, %s, gearscArgs[:])", g.name(gogen.StubPath), variable(in), total)
		}
		if tests == nil {
			g.line("return %s", gear)
			return
		}
		g.line("if %s {\nreturn %s\n}", strings.Join(tests, " && "), gear)
	}
	args := "gearscArgs[:]"
	if total != "" {
		args = fmt.Sprintf("append(%s, %s.InOut())", args, total)
	}
	g.line("return %s.Unlisted(%q, %s, %s)", g.name(gogen.StubPath), k.Func.Name(), args, strings.Join(given, ", "))
}

// pinSignature makes a change of the kernel's parameters a build error.
func (g *generator) pinSignature(k *kernel) {
	signature, function := k.Func.Type(), k.Func.Name()
	if args := k.TypeArgs(k.Instances[0]); args != nil {
		signature, _ = types.Instantiate(nil, signature, args, false) // the directive has been checked
		var texts []string
		for _, arg := range args {
			texts = append(texts, g.typeText(arg))
		}
		function += "[" + strings.Join(texts, ", ") + "]"
	}
	g.line("var _ %s = %s // if this does not build, run go generate\n", g.typeText(signature), function)
	if op := k.Operator; op != nil && op.Func.Pkg() == k.Func.Pkg() { // nor does a linter then take it for unused
		g.line("var _ func(%s, %[1]s) %[1]s = %s\n", g.typeText(signature.(*types.Signature).Results().At(0).Type()), op.Func.Name())
	}
}
