package trails

import (
	"context"
	"io"
	"testing"

	"github.com/gogears/gogears/gears"
	"github.com/gogears/gogears/gearstest"
)

func TestEverySchedule(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes many steps")
	}
	draw := func(with func(Video) error) (out []byte, err error) {
		frames := 0
		err = with(Video{
			Width: 5, Height: 3,
			Decode: func(frame []byte) error {
				if frames++; frames > ahead+1 {
					return io.EOF
				}
				for i := range frame {
					frame[i] = byte(i * i * frames)
				}
				return nil
			},
			Encode: func(frame []byte) error { out = append(out, frame...); return nil },
		})
		return out, err
	}
	got := gearstest.Check(t, func(ctx context.Context, rt *gears.Runtime) ([]byte, error) {
		return draw(func(v Video) error { return Draw(ctx, rt.Scope, v) })
	}, gearstest.Failures(), gearstest.AllReleased(), gearstest.Runs(5))
	if want, err := draw(PlainDraw); err != nil || string(got) != string(want) {
		t.Errorf("got %v, want %v, %v", got, want, err)
	}
}
