//go:build amd64 || arm64

package libcuda

import (
	"fmt"
	"syscall"

	"golang.org/x/sys/windows"
)

const libraryName = "nvcuda.dll"

func open() (lookupFunc, error) {
	// Only the system's folder is searched, so no file beside the program can pose as the driver.
	library, err := windows.LoadLibraryEx(libraryName, 0, windows.LOAD_LIBRARY_SEARCH_SYSTEM32)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", libraryName, err)
	}
	return func(name string) (uintptr, error) { return windows.GetProcAddress(library, name) }, nil
}

func invoke(function uintptr, args []uintptr) uintptr {
	result, _, _ := syscall.SyscallN(function, args...)
	return result
}
