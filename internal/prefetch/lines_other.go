//go:build !amd64 || purego

package prefetch

func lines(_, _ uintptr) {}
