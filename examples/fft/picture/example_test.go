package picture_test

import (
	"fmt"
	"strings"

	"github.com/gogears/gogears/examples/fft/picture"
)

func ExampleRead() {
	fmt.Println(picture.Read(strings.NewReader("P2 3 1 255 0 128 255\n"), 1024))
	// Output: &{3 1 [0 128 255]} <nil>
}
