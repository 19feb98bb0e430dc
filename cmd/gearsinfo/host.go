package main

import (
	"os"
	"runtime"

	"github.com/gogears/gogears/gears"
	"github.com/gogears/gogears/gears/stub"
)

func (r *report) host() {
	r.line("system", "%s/%s, %s", runtime.GOOS, runtime.GOARCH, runtime.Version())
	if bytes := hostMemory(); bytes > 0 {
		r.line("memory", "%s", gibibytes(bytes))
	}
	workers := runtime.GOMAXPROCS(0)
	r.line("cores", "%d; CPU workers: %d", runtime.NumCPU(), workers)
	if workers < runtime.NumCPU() {
		r.line("", "to use them all: raise GOMAXPROCS, or the container's CPU limit, which it follows")
	}
}

// vectors checks each level that this machine has, whichever the environment has chosen.
func (r *report) vectors() {
	levels := stub.Levels()
	best := levels[len(levels)-1]
	r.line("vectors", "%s", best)
	switch {
	case runtime.GOARCH != "amd64":
		r.line("", "kernels are vectorised on amd64 only")
	case best == stub.Portable:
		r.line("", "to get vectors: build without -tags purego, and run on a processor, real or virtual, that has AVX2, FMA and BMI2")
	}
	if chosen := os.Getenv("GEARS_VECTORS"); chosen != "" {
		r.line("", "GEARS_VECTORS is %q; unset it for the fastest code", chosen)
	}
	defer stub.SetLevel(stub.SetLevel(best))
	for _, level := range levels {
		stub.SetLevel(level)
		r.outcome("a kernel as "+level.String()+" code", check(gears.CPU))
	}
}
