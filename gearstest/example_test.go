package gearstest_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/gogears/gogears/gears"
	"github.com/gogears/gogears/gearstest"
)

// console stands in for a test's t, and prints the start of a report.
type console struct{ testing.TB }

func (console) Helper()                  {}
func (console) Name() string             { return "TestExample" }
func (console) Context() context.Context { return context.Background() }

func (console) Fatal(args ...any) {
	finding, _, _ := strings.Cut(fmt.Sprint(args...), "The schedule")
	fmt.Print(finding)
}

func ExampleCheck() {
	t := console{}
	gearstest.Check(t, func(ctx context.Context, rt *gears.Runtime) (string, error) {
		var text strings.Builder // which is no data gear
		for _, word := range []string{"hello", "world"} {
			rt.Go(gears.Func(word, func(*gears.Context) error {
				text.WriteString(word)
				return nil
			}))
		}
		err := rt.Wait(ctx)
		return text.String(), err
	})
	// Output:
	// gearstest: the result depends on the schedule
	// result is "worldhello", but "helloworld" in spawn order.
	// Only data gears and After order gears. Look for state that these share, and put it in a data gear.
	// It goes wrong when gear "world" runs before gear "hello".
}
