package highpass

import (
	"context"
	"errors"
	"testing"

	"github.com/gogears/gogears/gears"
	"github.com/gogears/gogears/gearstest"
)

func TestEverySchedule(t *testing.T) {
	const width, height, cutoff = 32, 16, 0.2
	got := gearstest.Check(t, func(ctx context.Context, rt *gears.Runtime) ([]float32, error) {
		f, err := New(rt, width, height, cutoff, gears.Anywhere)
		if err != nil {
			return nil, err
		}
		defer f.Release()
		out := gears.NewArray[float32](rt, width, height)
		defer out.Release()
		for seed := range uint64(2) { // the second finds the scratch space used
			image := gears.FromSlice(rt, randomImage(width*height, seed), width, height)
			err = errors.Join(err, f.Apply(image, out))
			image.Release()
		}
		filtered, read := out.Get(ctx)
		return filtered, errors.Join(err, read)
	}, gearstest.Failures(), gearstest.AllReleased(), gearstest.Runs(20))
	if worst := worstError(randomImage(width*height, 1), got, width, cutoff); worst > tolerance {
		t.Errorf("a pixel is off by %g", worst)
	}
}

func TestEveryScheduleOfAPicture(t *testing.T) {
	if testing.Short() {
		t.Skip("it interprets many kernels")
	}
	gearstest.Check(t, func(ctx context.Context, rt *gears.Runtime) ([]uint8, error) {
		levels := make([]uint16, 13*7)
		for i := range levels {
			levels[i] = uint16(i * i)
		}
		out, err := Picture(rt, levels, 13, 7, 0.1, gears.Anywhere)
		if err != nil {
			return nil, err
		}
		return out.Take(ctx)
	}, gearstest.Failures(), gearstest.Runs(20))
}
