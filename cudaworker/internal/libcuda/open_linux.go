//go:build amd64 || arm64

package libcuda

import "github.com/ebitengine/purego"

// The name without a version belongs to the toolkit, and is often its stub.
const libraryName = "libcuda.so.1"

var nvrtcNames = []string{"libnvrtc.so.13", "libnvrtc.so.12", "libnvrtc.so.11.2"}

func open() (lookupFunc, error) { return openToolkit(libraryName) }

func openToolkit(name string) (lookupFunc, error) {
	library, err := purego.Dlopen(name, purego.RTLD_NOW|purego.RTLD_LOCAL)
	if err != nil {
		return nil, err
	}
	return func(name string) (uintptr, error) { return purego.Dlsym(library, name) }, nil
}

func invoke(function uintptr, args []uintptr) uintptr {
	result, _, _ := purego.SyscallN(function, args...)
	return result
}
