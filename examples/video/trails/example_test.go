package trails_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"log"

	"github.com/gogears/gogears/examples/video/trails"
	"github.com/gogears/gogears/gears"
)

func ExampleDraw() {
	rt, err := gears.New()
	if err != nil {
		log.Fatal(err)
	}
	defer rt.Close()

	frames := bytes.NewReader([]byte{0, 0, 32, 32, 0, 0, 0, 0})
	fmt.Println(trails.Draw(context.Background(), rt.Scope, trails.Video{
		Width: 4, Height: 1,
		Decode: func(frame []byte) error { _, err := io.ReadFull(frames, frame); return err },
		Encode: func(frame []byte) error { _, err := fmt.Printf("%d\n", frame); return err },
	}))
	// Output:
	// [32 96 96 32]
	// [28 84 84 28]
	// <nil>
}
