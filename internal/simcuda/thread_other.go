//go:build !linux

package simcuda

// Here all threads count as one, which checks only that some thread pushed the context.
func threadID() int { return 0 }
