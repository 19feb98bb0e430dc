package words

import (
	"bytes"
	"context"
	"testing"

	"github.com/gogears/gogears/gears"
	"github.com/gogears/gogears/gearstest"
)

func TestEverySchedule(t *testing.T) {
	text := bytes.Repeat([]byte("so many\twords\n "), 700)
	got, coverage := gearstest.Enumerate(t, func(ctx context.Context, rt *gears.Runtime) (Counts, error) {
		return Count(ctx, rt, gears.Anywhere, bytes.NewReader(text))
	}, gearstest.Failures(), gearstest.AllReleased())
	if got != plainly(text) || !coverage.Finished {
		t.Error(got, coverage)
	}
}
