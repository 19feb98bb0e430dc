//go:build !purego

package prefetch

func lines(from, to uintptr)
