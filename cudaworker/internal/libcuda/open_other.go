//go:build !((linux || windows) && (amd64 || arm64))

package libcuda

import (
	"fmt"
	"runtime"

	"github.com/gogears/gogears/internal/cuda"
)

func open() (lookupFunc, error) {
	return nil, fmt.Errorf("CUDA needs Linux or Windows on amd64 or arm64, and this is %s/%s", runtime.GOOS, runtime.GOARCH)
}

var nvrtcNames []string

func openToolkit(string) (lookupFunc, error) { return open() }

func invoke(uintptr, []uintptr) uintptr { return uintptr(cuda.NotSupported) }
