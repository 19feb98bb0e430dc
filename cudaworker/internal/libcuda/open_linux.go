//go:build amd64 || arm64

package libcuda

import "github.com/ebitengine/purego"

// The name without a version belongs to the toolkit, and is often its stub.
const libraryName = "libcuda.so.1"

func open() (lookupFunc, error) {
	library, err := purego.Dlopen(libraryName, purego.RTLD_NOW|purego.RTLD_LOCAL)
	if err != nil {
		return nil, err
	}
	return func(name string) (uintptr, error) { return purego.Dlsym(library, name) }, nil
}

func invoke(function uintptr, args []uintptr) uintptr {
	result, _, _ := purego.SyscallN(function, args...)
	return result
}
