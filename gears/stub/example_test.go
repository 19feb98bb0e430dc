package stub_test

import (
	"fmt"

	"github.com/gogears/gogears/gears/stub"
)

// Generated code converts floats so, since Go leaves the result to the machine.
func ExampleSaturate() {
	fmt.Println(stub.Saturate[int8](1000), stub.Saturate[uint32](-1))
	// Output: 127 0
}
