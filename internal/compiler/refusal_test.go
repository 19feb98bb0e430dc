package compiler

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"
)

// Each case marks with § where its error must point. A case that starts with a
// brace is the body of an index kernel, and one that starts with "b{" of a block kernel.
var refusals = [][2]string{
	{`{ s := §make([]int, 3); a[0] = s[0] }`, "make allocates; declare an array"},
	{`{ a = §append(a, 1) }`, "append allocates"},
	{`{ a[0] = §[]int{1}[0] }`, "slice literal allocates"},
	{`{ var §m map[int]int; a[0] = m[1] }`, "no maps; use an array"},
	{`{ var §x any = 1; _ = x }`, "no interface values"},
	{`{ a[0] = len(f(§"x")) }` + "\nfunc f(s string) string { return s }", "no values of type string"},
	{`{ §go func() {}() }`, "cannot start goroutines"},
	{`{ §defer func() {}() }`, "no defer"},
	{`{ §goto end; end: }`, "no goto"},
	{`{ a[0] = f(i.X) }` + "\nfunc f(n int) int { if n < 2 { return n }; return f§(n-1) }", "no recursion; write a loop"},
	{`{ a[0] = §g }` + "\nvar g = 1\nfunc set() { g++ }", "g may change at"},
	{`{ a[0] = §g[0] }` + "\nvar g = [1]int{}\nvar alias = g[:]", "g may change at"},
	{`{ a[0] = §G }` + "\nvar G = 1", "other packages can change"},
	{`{ s := a; if i.X > 3 { var b [4]int; s = b[:] }; §s[0] = 1 }`, "depends on a run-time condition"},
	{`{ var p *int; *§p = 1 }`, "is nil"},
	{`{ f := func() {}; if i.X > 0 { f = func() { a[0]++ } }; §f() }`, "which function this calls"},
	{`{ f := func(...int) {}; §f(1) }`, "call with ... allocates"},
	{"import \"fmt\"\n//gears:kernel\nfunc k(i gears.Index) { §fmt.Println(i.X) }", "fmt.Println is not available in kernels; to see a value"},
	{"//gears:kernel\nfunc k(i gears.Index, §a *gears.Array[int]) {}", "declare a as a slice"},
	{"//gears:kernel\nfunc k(i gears.Index, §v *gears.Value[int]) {}", "declare v as a pointer"},
	{`{ gears.GridOf§(a, 1, 1, 1) }`, "not available in kernels"},
	{`{ a[0] = §missing }`, "undefined: missing"},
	{`{ x := 1; a[0] = x + func() int { §x++; return 0 }() }`, "Go leaves their order open"},
	{`{ top := 0; pop := func() int { §top--; return 1 }; a[top] = pop() }`, "Go leaves their order open"},
	{`{ §panic(i.X) }`, "constant string"},
	{"{\n//gears:unroll\n§for range i.X {} }", "does not end within"},
	{"{\n§//gears:unrol\nfor range 3 {} }", "unknown or misplaced"},
	{`{ var §big [1 << 20]int; big[i.X] = 1; a[0] = big[a[1]] }`, "8388608 bytes of local memory"},
	{`b{ for range §b.Threads(len(a)) {} }`, "not known while compiling"},
	{`b{ for range §b.Threads(2000) {} }`, "1 to 1024 threads"},
	{`b{ for range b.Threads(2) { for range §b.Threads(2) {} } }`, "in no other phase"},
	{`b{ a[0] = b.Threads§(2) }`, "write for t := range"},
	{`b{ for t := range b.Threads(2) { if t == 0 { §break } } }`, "use continue"},
	{`b{ for t := range b.Threads(2) { if t == 0 { §return } } }`, "use continue"},
	{`b{ sum := 0; for t := range b.Threads(2) { sum §+= t }; a[0] = sum }`, "several threads may assign sum"},
	{`b{ var s [9]int; for t := range b.Threads(8) { s[t] = s§[t+1] }; a[0] = s[0] }`, "thread 0 uses an element of s that thread 1 writes"},
	{`b{ for t := range b.Threads(8) { §a[8*b.X+t/2] = t } }`, "thread 1 uses an element of a that thread 0 writes"},
	{`b{ var s [4]int; for t := range b.Threads(4) { s[t] = t; if t > 0 { a[t] = s§[t-1] } } }`, "thread 1 uses an element of s that thread 0"},
	{`b{ gears.AtomicAdd§(&a[0], 1) }`, "outside a phase"},
	{"//gears:kernel\nfunc §k(x int, _ gears.Index) {}", "first parameter"},
	{"type T int\n//gears:kernel\nfunc (T) §k(gears.Index) {}", "a method cannot be a kernel"},
	{"//gears:kernel\nfunc §k(gears.Index) int { return 0 }", "no results"},
	{"//gears:kernel\n//gears:reduce gears.Sum\nfunc §k(gears.Index) {}", "returns one value"},
	{"//gears:kernel\n//gears:reduce gears.Sum\nfunc §k(gears.Block) int { return 0 }", "only the indices of a kernel"},
	{"//gears:kernel\n§//gears:reduce\nfunc k(gears.Index) int { return 0 }", "give one name"},
	{"//gears:kernel\n§//gears:reduce +\nfunc k(gears.Index) int { return 0 }", "such as gears.Sum"},
	{"//gears:kernel\n§//gears:reduce sum\nfunc k(gears.Index) int { return 0 }", "undefined: sum"},
	{"//gears:kernel\n§//gears:reduce max\nfunc k(gears.Index) int { return 0 }", "max is not a function"},
	{"//gears:kernel\n§//gears:reduce gears.Sum\nfunc k(gears.Index) bool { return true }", "bool does not satisfy"},
	{"//gears:kernel\n§//gears:reduce f\nfunc k(gears.Index) int { return 0 }\nfunc f(a, b int) bool { return a < b }", "names a func(int, int) int"},
	{"//gears:kernel\n//gears:reduce f\nfunc §k(gears.Index) (h [99]int) { return }\nfunc f(a, _ [99]int) [99]int { return a }", "at most 128 bytes"},
	{"//gears:kernel\n//gears:reduce f\nfunc k(gears.Index) int { return 0 }\nfunc f(a, b int) int { §defer func() {}(); return a }", "no defer"},
	{"//gears:kernel\n§//gears:reduce gears.Sum\n//gears:reduce gears.Max\nfunc k(gears.Index) int { return 0 }", "unknown or misplaced"},
	{"§//gears:reduce gears.Sum\nfunc k(gears.Index) int { return 0 }", "unknown or misplaced"},
	{"//gears:kernel\nfunc k(_ gears.Index, §a [][]int) {}", "hold more than numbers"},
	{"//gears:kernel\nfunc k(_ gears.Index, §f func()) {}", "cannot take a function"},
	{"§//gears:kernel\nfunc k[T any](gears.Index, []T) {}", "list the types"},
	{"§//gears:kernel T=int,bool\nfunc k[T ~int](gears.Index, []T) {}", "bool does not satisfy"},
	{"§//gears:kernel T=int, int8\nfunc k[T any](gears.Index, []T) {}", "no spaces"},
	{"§//gears:kernel n=1,1\nfunc k(_ gears.Index, n int) {}", "listed twice"},
	{"//gears:kernel n=1,2\n§//gears:portable n=3\nfunc k(_ gears.Index, n int) {}", "no instance has these choices"},
	{"§// gears:kernel\nfunc k(gears.Index) {}", "unknown or misplaced"},
	{"//gears:kernel\nfunc k(gears.Index) {}\nfunc §kGear() {}", "needs this name"},
}

func TestRefusalsSayWhereAndWhatToDo(t *testing.T) {
	m := newModule(t, t.TempDir())
	positions := make([]string, len(refusals))
	for i, c := range refusals {
		text := c[0]
		if body, ok := strings.CutPrefix(text, "b{"); ok {
			text = "//gears:kernel\nfunc k(b gears.Block, a []int) {" + body
		} else if text[0] == '{' {
			text = "//gears:kernel\nfunc k(i gears.Index, a []int) " + text
		}
		before, after, _ := strings.Cut(preamble+text+"\n", "§")
		positions[i] = fmt.Sprintf("p%d.go:%d:%d: ", i, strings.Count(before, "\n")+1, len(before)-strings.LastIndex(before, "\n"))
		m.write(fmt.Sprintf("p%d/p%[1]d.go", i), before+after)
	}
	_, err := Compile(m.dir, "./...")
	for i, c := range refusals {
		_, message, _ := strings.Cut(fmt.Sprint(err), fmt.Sprintf("p%d.go:", i))
		message, _, _ = strings.Cut(fmt.Sprintf("p%d.go:%s", i, message), "\n")
		if !strings.HasPrefix(message, positions[i]) || !strings.Contains(message, c[1]) {
			t.Errorf("%s\n got %s\nwant %s%s", c[0], message, positions[i], c[1])
		}
	}
}

func TestOneRunReportsEachFaultyKernelOnce(t *testing.T) {
	m := newModule(t, t.TempDir())
	m.write("k.go", preamble+`//gears:kernel
func result(gears.Index) int { return 0 }
//gears:kernel T=int
func unknown(gears.Index) {}
//gears:kernel
func variadic(gears.Index, ...int) {}
//gears:kernel
func spawns(gears.Index) { go func() {}() }
//gears:kernel
func good(gears.Index) {}
`)
	_, err := Compile(m.dir, ".")
	lines := strings.Split(fmt.Sprint(err), "\n")
	wanted := []string{"no results", `"T" needs to be`, "variadic", "goroutines"}
	if !slices.EqualFunc(lines, wanted, strings.Contains) {
		t.Fatalf("got %v\nwant a line for each of %q", err, wanted)
	}
}

func TestWhatDiffersBetweenBuildsIsRefused(t *testing.T) {
	m := newModule(t, t.TempDir())
	for dir, file := range map[string][2]string{"a": {"n.go", "//go:build !debug\n\n"}, "b": {"n_" + runtime.GOARCH + ".go", "\n\n"}} {
		m.write(dir+"/k.go", preamble+"//gears:kernel\nfunc k(i gears.Index, a []int) { a[i.X] = n }\n")
		m.write(dir+"/"+file[0], file[1]+"package k\nconst n = 1\n")
	}
	if _, err := Compile(m.dir, "./..."); strings.Count(fmt.Sprint(err), ".go:4:1: a kernel uses this declaration") != 2 {
		t.Fatalf("got %v", err)
	}
}

func TestAKernelInATestFileIsRefused(t *testing.T) {
	m := newModule(t, t.TempDir())
	m.write("k.go", "package k\n")
	m.write("k_test.go", preamble+"//gears:kernel\nfunc k(gears.Index) {}\n")
	if _, err := Compile(m.dir, "."); err == nil || !strings.Contains(err.Error(), "k_test.go:5:1: a kernel in a test file,") {
		t.Fatalf("got %v", err)
	}
}
