//go:build !linux && !darwin && !freebsd

package worker

// profiling cannot tell here, so gears are always labelled.
func profiling() bool { return true }
