package bitonic

import (
	"math/bits"
	"runtime"

	"github.com/gogears/gogears/gears"
)

type kernel int

const (
	sortTilesKernel kernel = iota
	descendKernel
	turnKernel
)

// A pass reads and writes each key once. Its tiles take low bits from the bottom
// of the array index, and the others from bit shift on.
type pass struct {
	kernel     kernel
	low, shift int
}

// A launch runs a pass on the tiles numbered first + stride*i, for i below tiles.
type launch struct {
	pass
	first, stride, tiles int
}

// A planner cuts the network into launches.
type planner struct {
	shape
	form int

	// chunkBits is the number of index bits in a chunk that the caches hold.
	chunkBits int
}

func plannerFor[K integer](device gears.Device, n int) planner {
	// A few cores share a last-level cache, and many have as much in their own.
	form, chunkMiB := cpuForm, max(8, runtime.GOMAXPROCS(0))
	if device == gears.GPU {
		form, chunkMiB = gpuForm, 32
	} else if n <= 1<<shapeOf[K](shortForm).bits {
		form = shortForm
	}
	keys := chunkMiB << 20 / 8
	if narrow[K]() {
		keys *= 2
	}
	return planner{shapeOf[K](form), form, bits.Len(uint(keys)) - 1}
}

// passes gives each pass as many of the next steps as its tile has bits for.
func (pl planner) passes(n int) []pass {
	stages := bits.Len(uint(n - 1))
	passes := []pass{{sortTilesKernel, pl.bits, pl.bits}}
	// left is the number of steps that remain of stage.
	for stage, left := pl.bits, 0; stage < stages || left > 0; {
		switch {
		// A turn costs a CPU twice as much as a descent, even if it has no stage to end.
		case left > pl.bits || left == pl.bits && !pl.gpu && stage < stages:
			left -= pl.bits - pl.runBits
			passes = append(passes, pass{descendKernel, pl.runBits, left})
		case left == pl.bits || stage == stages:
			// Any steps that this repeats find their keys in order.
			left = 0
			passes = append(passes, pass{turnKernel, pl.bits, pl.bits})
		default:
			low := max(left, pl.runBits)
			stage++
			left = stage - (pl.bits - low)
			passes = append(passes, pass{turnKernel, low, left})
		}
	}
	return passes
}

// span is the number of low index bits within which a pass moves keys.
func (pl planner) span(p pass) int { return p.shift + pl.bits - p.low }

// tiles counts the tiles of a pass that hold any of the first n keys.
func (pl planner) tiles(p pass, n int) int {
	interleaved := 1 << (p.shift - p.low)
	rest := n & (1<<pl.span(p) - 1)
	return n>>pl.span(p)*interleaved + min(interleaved, (rest+1<<p.low-1)>>p.low)
}

// launches orders the work for the cache. Consecutive passes that stay within
// chunks are run on one chunk after another. On a GPU every other launch goes
// backward, so that it starts with the keys that were written last. A CPU's cores
// have caches of their own, and do better to meet the same keys each time.
func (pl planner) launches(n int) []launch {
	var launches []launch
	for passes := pl.passes(n); len(passes) > 0; {
		together, chunk := 0, 1<<pl.chunkBits
		for together < len(passes) && pl.span(passes[together]) <= pl.chunkBits {
			together++
		}
		if together < 2 {
			together, chunk = 1, n
		}
		for from := 0; from < n; from += chunk {
			for _, p := range passes[:together] {
				l := launch{p, from >> pl.bits, 1, pl.tiles(p, min(chunk, n-from))}
				if pl.gpu && len(launches)%2 == 1 {
					l.first, l.stride = l.first+l.tiles-1, -1
				}
				launches = append(launches, l)
			}
		}
		passes = passes[together:]
	}
	return launches
}
