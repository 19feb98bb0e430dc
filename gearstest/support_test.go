package gearstest_test

import (
	"context"
	_ "embed"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/gogears/gogears/gears"
	"github.com/gogears/gogears/gearstest"
)

//go:embed testdata/kernels.ptx
var source string

var module = gears.PTX("kernels.ptx", source)

// brief is for programs that really are stuck.
var brief = gearstest.Patience(20 * time.Millisecond)

// A recorder keeps what would have ended a test.
type recorder struct {
	testing.TB
	report, log string
}

func (r *recorder) Fatal(args ...any) { r.report = fmt.Sprint(args...) }
func (r *recorder) Log(args ...any)   { r.log += fmt.Sprintln(args...) }

func (r *recorder) Logf(format string, args ...any) { r.Log(fmt.Sprintf(format, args...)) }

var seed = regexp.MustCompile(`GEARSTEST_SEED=(\S+)`)

// finds checks that the report has what is wanted, in which … stands for any text, and that its
// seed gives the same report again.
func finds[R any](t *testing.T, want string, program gearstest.Program[R], options ...gearstest.Option) string {
	t.Helper()
	first, again := &recorder{TB: t}, &recorder{TB: t}
	gearstest.Check(first, program, options...)
	t.Log(first.report)
	if !has(first.report, want) {
		t.Fatalf("the report lacks %q", want)
	}
	gearstest.Check(again, program, append(options, gearstest.Replay(seed.FindStringSubmatch(first.report)[1]))...)
	if !has(again.report, want) || schedule(again.report) != schedule(first.report) {
		t.Errorf("the replay gives:\n%s", again.report)
	}
	return first.report
}

func has(report, want string) bool {
	return regexp.MustCompile("(?s)" + strings.ReplaceAll(regexp.QuoteMeta(want), "…", ".*")).MatchString(report)
}

func schedule(report string) string {
	_, steps, _ := strings.Cut(report, "The schedule")
	return steps
}

// do is a gear that cannot fail.
func do(name string, body func(*gears.Context), args ...gears.Arg) gears.Gear {
	return gears.Func(name, func(c *gears.Context) error { body(c); return nil }, args...)
}

func upTo(n int) []int32 {
	values := make([]int32, n)
	for i := range values {
		values[i] = int32(i)
	}
	return values
}

// onArray is the program that spawns one gear on an array, and returns the array.
func onArray(n int, gear func(*gears.Runtime, *gears.Array[int32]) gears.Gear) gearstest.Program[[]int32] {
	return func(ctx context.Context, rt *gears.Runtime) ([]int32, error) {
		a := gears.FromSlice(rt, upTo(n)).Named("a")
		rt.Go(gear(rt, a))
		return a.Take(ctx)
	}
}

// add has both bodies. That for the CPU adds onCPU.
func add(to, from *gears.Array[int32], k, onCPU int32) gears.Gear {
	return do("add", func(c *gears.Context) {
		for i := range c.Indices() {
			to.Write(c)[i.X] = from.Read(c)[i.X] + onCPU
		}
	}, to.Out(), from.In(), gears.Scalar(k), gears.Scalar(to.Len())).GPU(module.Kernel("add")).Iterate(to.Len())
}
