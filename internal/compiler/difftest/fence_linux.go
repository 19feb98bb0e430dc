package difftest

import (
	"syscall"
	"testing"
	"unsafe"
)

// fence copies values to memory that lies between two pages which fault when touched, and up
// against the first or the last of them.
func fence[T any](t *testing.T, values []T, atEnd bool) []T {
	t.Helper()
	page, size := syscall.Getpagesize(), len(values)*int(unsafe.Sizeof(values[0]))
	room := (size/page + 1) * page
	memory, err := syscall.Mmap(-1, 0, room+2*page, syscall.PROT_NONE, syscall.MAP_ANON|syscall.MAP_PRIVATE)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = syscall.Munmap(memory) })
	if err := syscall.Mprotect(memory[page:page+room], syscall.PROT_READ|syscall.PROT_WRITE); err != nil {
		t.Fatal(err)
	}
	start := page
	if atEnd {
		start += room - size
	}
	fenced := unsafe.Slice((*T)(unsafe.Pointer(&memory[start])), len(values))
	copy(fenced, values)
	return fenced
}
