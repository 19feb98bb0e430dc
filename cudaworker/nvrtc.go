package cudaworker

import (
	"fmt"

	"github.com/gogears/gogears/cudaworker/internal/libcuda"
	"github.com/gogears/gogears/gears"
)

// Compile makes a module of CUDA C source, with the toolkit's NVRTC library. It needs no
// GPU. The name, usually the file's, stands in errors, and the options are NVRTC's own.
// Declare each kernel extern "C".
//
// The error is a [gears.ErrCompile], with the compiler's log, or saying that NVRTC is
// not installed.
func Compile(name, source string, options ...string) (*gears.Module, error) {
	text, err := libcuda.CompileC(name, source, options)
	if err != nil {
		return nil, fmt.Errorf("%w: %s: %w", gears.ErrCompile, name, err)
	}
	return gears.PTX(name, text), nil
}
