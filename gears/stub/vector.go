package stub

import (
	"fmt"
	"os"
	"slices"
	"sync/atomic"

	"github.com/gogears/gogears/context"
	"github.com/gogears/gogears/gears"
	"github.com/gogears/gogears/internal/monotonic"
)

// Level is a set of instructions that CPU bodies may use.
type Level uint32

// The levels. A machine that has one has those before it.
const (
	Portable Level = iota
	AVX2
	AVX512
	// Automatic is the best of them, but for a kernel that proves faster as Portable.
	Automatic
)

var levelNames = []string{"portable", "avx2", "avx512", "auto"}

func (l Level) String() string { return levelNames[l] }

// Levels lists the levels that this machine and build can run.
func Levels() []Level { return []Level{Portable, AVX2, AVX512}[:bestLevel()+1] }

// levelVariable names the environment variable that caps the level.
const levelVariable = "GEARS_VECTORS"

var (
	best     = bestLevel()
	level    atomic.Uint32
	errLevel = capLevel(os.Getenv(levelVariable))
)

func capLevel(name string) error {
	most := slices.Index(levelNames, name)
	switch {
	case name == "":
		SetLevel(Automatic)
	case most < 0:
		return fmt.Errorf("%w: %s is %q; set it to portable, avx2, avx512 or auto, or unset it", gears.ErrInvalid, levelVariable, name)
	default:
		SetLevel(Level(most))
	}
	return nil
}

// SetLevel makes the whole process use the best of its Levels that is at most
// l, from the next chunk on. It is for tests and benchmarks.
func SetLevel(l Level) (previous Level) {
	if l != Automatic {
		l = min(l, best)
	}
	return Level(level.Swap(uint32(l)))
}

// Corner is a corner of a chunk.
type Corner = context.Index

// A VectorBody is a CPU body for the levels above Portable.
type VectorBody func(*Call, Level) Fault

// SetVectorBody is called by the generated file that not every build has.
func (k *Kernel) SetVectorBody(body VectorBody) { k.vector.Store(&body) }

// Contest is called by the same file if the vector body may be the slower one.
func (k *Kernel) Contest() {
	c := new(contest)
	c.rest.Store(warmUp)
	k.contest.Store(c)
}

// Vectorised reports whether this build has vector code for the kernel.
func (k *Kernel) Vectorised() bool { return k.vector.Load() != nil }

// run calls the best body there is.
func (k *Kernel) run(c *Call) Fault {
	body, l := k.vector.Load(), Level(level.Load())
	if body == nil || min(l, best) == Portable {
		return k.Body(c)
	}
	if contest := k.contest.Load(); contest != nil && l == Automatic {
		portable, timed := contest.start()
		if timed {
			lo, hi := c.Chunk()
			indices, start := float64(hi.X-lo.X)*float64(hi.Y-lo.Y)*float64(hi.Z-lo.Z), monotonic.Now()
			defer func() { contest.finish(float64(monotonic.Now()-start) / indices) }()
		}
		if portable {
			return k.Body(c)
		}
	}
	return (*body)(c, min(l, best))
}
