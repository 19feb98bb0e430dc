//go:build !linux

package context

func hostMemory() uint64 { return MaxBytes }
