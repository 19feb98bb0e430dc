package ptx_test

import (
	"fmt"
	"log"

	"github.com/gogears/gogears/ptx"
)

func ExampleParse() {
	module, err := ptx.Parse("fill.ptx", `
		.version 7.0
		.target sm_75
		.address_size 64
		.visible .entry fill(.param .f32 value, .param .u64 to) { ret; }`)
	if err != nil {
		log.Fatal(err)
	}
	entry, err := module.Entry("fill")
	if err != nil {
		log.Fatal(err)
	}
	for _, p := range entry.Params {
		fmt.Println(p.Name, p.Type, "at byte", p.Offset)
	}
	// Output:
	// value .f32 at byte 0
	// to .u64 at byte 8
}
