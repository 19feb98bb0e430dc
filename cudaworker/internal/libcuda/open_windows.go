//go:build amd64 || arm64

package libcuda

import (
	"fmt"
	"syscall"

	"golang.org/x/sys/windows"
)

const libraryName = "nvcuda.dll"

var nvrtcNames = []string{"nvrtc64_130_0.dll", "nvrtc64_120_0.dll", "nvrtc64_112_0.dll"}

// Only the system's folder is searched, so no file beside the program can pose as the driver.
func open() (lookupFunc, error) { return openIn(libraryName, windows.LOAD_LIBRARY_SEARCH_SYSTEM32) }

// The toolkit is found through PATH.
func openToolkit(name string) (lookupFunc, error) {
	return openIn(name, windows.LOAD_LIBRARY_SAFE_CURRENT_DIRS)
}

func openIn(name string, search uintptr) (lookupFunc, error) {
	library, err := windows.LoadLibraryEx(name, 0, search)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return func(name string) (uintptr, error) { return windows.GetProcAddress(library, name) }, nil
}

func invoke(function uintptr, args []uintptr) uintptr {
	result, _, _ := syscall.SyscallN(function, args...)
	return result
}
