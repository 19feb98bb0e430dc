// Package prefetch asks for memory ahead of its use. A load would do that too, but the
// next atomic operation would wait for it.
package prefetch

// Range starts to bring the bytes at an address into this core's cache, to be written.
// The address need not be valid.
func Range(address, bytes uintptr) { lines(address, address+bytes) }
