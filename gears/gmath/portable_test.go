package gmath_test

import (
	"encoding/binary"
	"go/ast"
	"go/build"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"hash/fnv"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/gogears/gogears/gears/gmath"
)

// TestSameBitsOnEveryPlatform pins the results. It must pass under each GOARCH and GOAMD64; the
// sums change only along with an algorithm.
func TestSameBitsOnEveryPlatform(t *testing.T) {
	const want32, want64 uint64 = 0xde89b05a90dd3525, 0x3c991c5e9512ceb9
	if got32, got64 := fingerprint[float32](), fingerprint[float64](); got32 != want32 || got64 != want64 {
		t.Errorf("fingerprints are %#x, %#x, want %#x, %#x", got32, got64, want32, want64)
	}
}

func fingerprint[T gmath.Float]() uint64 {
	sum, r := fnv.New64a(), rand.New(rand.NewPCG(7, 8))
	for _, f := range functions[T]() {
		for range 5000 {
			if v := float64(f.ours(f.arguments(r))); !math.IsNaN(v) {
				sum.Write(binary.LittleEndian.AppendUint64(nil, math.Float64bits(v)))
			}
		}
	}
	return sum.Sum64()
}

func TestNoProductCanBeFused(t *testing.T) {
	if build.Default.GOROOT == "" {
		t.Skip("needs the standard library's source, which -trimpath hides")
	}
	pkg, err := build.ImportDir(".", 0)
	if err != nil {
		t.Fatal(err)
	}
	fset := token.NewFileSet()
	parse := func(name string, source any) *ast.File {
		file, err := parser.ParseFile(fset, name, source, 0)
		if err != nil {
			t.Fatal(err)
		}
		return file
	}
	files := []*ast.File{parse("planted.go", "package gmath; func planted[T Float](x T) T { return Abs(x * x) }")}
	for _, name := range pkg.GoFiles {
		files = append(files, parse(name, nil))
	}
	info := &types.Info{Types: map[ast.Expr]types.TypeAndValue{}}
	config := types.Config{Importer: importer.ForCompiler(fset, "source", nil)}
	if _, err := config.Check("gmath", fset, files, info); err != nil {
		t.Fatal(err)
	}
	if len(bareProducts(files[0], info)) != 1 {
		t.Error("the planted product went unnoticed")
	}
	for _, file := range files[1:] {
		for _, pos := range bareProducts(file, info) {
			t.Errorf("%v: write T(a*b) or FMA, so that no platform fuses this product", fset.Position(pos))
		}
	}
}

// bareProducts returns the floating-point products that are not the operand of a conversion.
func bareProducts(file *ast.File, info *types.Info) (found []token.Pos) {
	varyingFloat := func(e ast.Expr) bool {
		basic, ok := info.TypeOf(e).(*types.Basic)
		return info.Types[e].Value == nil && (!ok || basic.Info()&types.IsFloat != 0)
	}
	converted := map[ast.Expr]bool{}
	for node := range ast.Preorder(file) {
		switch n := node.(type) {
		case *ast.CallExpr:
			if info.Types[n.Fun].IsType() {
				converted[n.Args[0]] = true
			}
		case *ast.BinaryExpr:
			if n.Op == token.MUL && varyingFloat(n) && !converted[n] {
				found = append(found, n.OpPos)
			}
		case *ast.AssignStmt:
			if n.Tok == token.MUL_ASSIGN && varyingFloat(n.Lhs[0]) {
				found = append(found, n.TokPos)
			}
		}
	}
	return found
}
