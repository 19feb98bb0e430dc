package cases

import (
	"context"
	"hash/crc32"
	"io"

	"github.com/gogears/gogears/bench/internal/harness"
	"github.com/gogears/gogears/examples/video/trails"
	"github.com/gogears/gogears/gears"
)

const videoFrames = 60

// The size is the height of a frame of 16:9. Decoding copies a frame from a strip of noise, a
// row further down each time, and encoding takes its checksum, which is the result.
var videoApplication = application{
	name: "video", cpuSizes: []int{1080, 90, 360, 2160}, gpuSizes: []int{1080, 90, 360, 2160},
	problem: func(height, _ int) harness.Problem {
		strip := random(height*16/9*(height+videoFrames), func(_ int, bits uint64) byte { return byte(bits % 200) })
		plain := videoTrial(height, strip, trails.PlainDraw)
		_ = plain.Start() // neither end can fail
		sums, _ := plain.Result()
		return harness.Problem{Input: strip, Check: exactly(videoFrames, func(i int) uint32 { return harness.Values[uint32](sums)[i] })}
	},
	ours: func(s *gears.Scope, height int, strip []byte) (harness.Trial, error) {
		return videoTrial(height, strip, func(v trails.Video) error { return trails.Draw(context.Background(), s, v) }), nil
	},
	plain: func(height int, strip []byte) (harness.Trial, error) {
		return videoTrial(height, strip, trails.PlainDraw), nil
	},
}

func videoTrial(height int, strip []byte, draw func(trails.Video) error) harness.Trial {
	var sums []uint32
	width, decoded := height*16/9, 0
	video := trails.Video{
		Width: width, Height: height,
		Decode: func(frame []byte) error {
			if decoded == videoFrames {
				return io.EOF
			}
			copy(frame, strip[decoded*width:])
			decoded++
			return nil
		},
		Encode: func(frame []byte) error { sums = append(sums, crc32.ChecksumIEEE(frame)); return nil },
	}
	return harness.Trial{
		Start:  func() error { sums, decoded = sums[:0], 0; return draw(video) },
		Result: func() ([]byte, error) { return harness.Bytes(sums), nil },
	}
}
