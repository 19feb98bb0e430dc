//go:build !purego

package stub

import "golang.org/x/sys/cpu"

func bestLevel() Level {
	switch x := &cpu.X86; {
	case !x.HasAVX2 || !x.HasFMA || !x.HasBMI1 || !x.HasBMI2:
		return Portable
	case !x.HasAVX512F || !x.HasAVX512BW || !x.HasAVX512CD || !x.HasAVX512DQ || !x.HasAVX512VL:
		return AVX2
	}
	return AVX512
}

// Go cannot preempt assembly, so vector code calls one of these from its loops
// every few tens of microseconds. They are not for calling from Go.
func pauseAVX2()   //nolint:unused // see above
func pauseAVX512() //nolint:unused // see above

// pause is where the garbage collector and the scheduler get their turn: its
// stack check is a preemption point.
func pause(c *Call) (stop bool) { return c.Interrupted() } //nolint:unused // vector_amd64.s calls it
