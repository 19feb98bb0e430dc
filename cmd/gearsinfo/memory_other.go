//go:build !linux && !darwin && !windows

package main

// hostMemory is 0 where it is not known.
func hostMemory() (bytes uint64) { return 0 }
