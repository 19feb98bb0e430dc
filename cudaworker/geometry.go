package cudaworker

import (
	"fmt"
	"math"

	"github.com/gogears/gogears/context"
	"github.com/gogears/gogears/worker"
)

// maxGrid is the most blocks that one launch can have on each axis.
var maxGrid = [3]int{math.MaxInt32, 65535, 65535}

const (
	// maxBlocks refuses an iterator that no GPU would finish.
	maxBlocks = 1 << 44
)

// geometry is how an iterator is laid over blocks.
type geometry struct {
	extent [3]int
	block  [3]int // threads
	tile   [3]int // the indices that a block covers
	grid   [3]int // blocks; it may take several launches
	start  slice
}

func layOut(k *worker.Kernel, extent context.Index, maxThreads int) (g geometry, err error) {
	g = geometry{extent: [3]int{extent.X, extent.Y, extent.Z}}
	if g.block, g.tile, err = k.Tiling(extent, maxThreads); err != nil {
		return g, err
	}
	for axis := range g.grid {
		g.grid[axis] = ceilDiv(g.extent[axis], g.tile[axis])
	}
	if int64(g.blocks()) > maxBlocks || k.Generated == nil && int64(max(g.grid[0], g.grid[1], g.grid[2])) > math.MaxUint32 {
		return g, fmt.Errorf("%w: %v blocks are more than a kernel can count", context.ErrExtent, g.grid)
	}
	g.start.fit(&g)
	return g, nil
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }

func (g *geometry) threadsInBlock() int { return g.block[0] * g.block[1] * g.block[2] }
func (g *geometry) blocks() int         { return g.grid[0] * g.grid[1] * g.grid[2] }

// tiny reports whether the kernel is one block of two warps at most.
func (g *geometry) tiny() bool { return g.blocks() == 1 && g.threadsInBlock() <= 64 }

// sliced reports whether the grid takes more than one launch.
func (g *geometry) sliced() bool {
	return g.grid[0] > maxGrid[0] || g.grid[1] > maxGrid[1] || g.grid[2] > maxGrid[2]
}

// A slice is the blocks of one launch.
type slice struct {
	first, size [3]int
	grid, block [3]uint32 // as the driver takes them
}

func (s *slice) fit(g *geometry) {
	for axis := range s.size {
		s.size[axis] = min(g.grid[axis]-s.first[axis], maxGrid[axis])
		s.grid[axis], s.block[axis] = uint32(s.size[axis]), uint32(g.block[axis])
	}
}

// advance moves on to the next slice, and reports whether there is one. The first
// is the geometry's own.
func (s *slice) advance(g *geometry) bool {
	for axis := range s.first {
		if s.first[axis]+s.size[axis] < g.grid[axis] {
			s.first[axis] += s.size[axis]
			s.fit(g)
			return true
		}
		s.first[axis] = 0
	}
	return false
}

// layouts are those that the loop has used last. Small gears come in runs, and
// finding a function and a geometry anew would be a sixth of their cost.
type layouts struct {
	recent [8]layout
	next   int
}

type layout struct {
	kernel   *worker.Kernel
	extent   context.Index
	function *function
	geometry geometry
}

// layoutOf returns the function and geometry of a gear. The function is nil if the
// one with the key has yet to be loaded. It is good until the next call.
func (l *loop) layoutOf(k *worker.Kernel, extent context.Index) (lay *layout, key functionKey, err error) {
	ls, key := &l.layouts, functionKey{entry: k.Entry}
	for i := range ls.recent {
		if lay = &ls.recent[i]; lay.kernel == k && lay.extent == extent {
			key.sliced = lay.function.entry.Sliced
			return lay, key, nil
		}
	}
	lay = &ls.recent[ls.next]
	if *lay = (layout{extent: extent, function: l.functions.loaded[key]}); lay.function == nil {
		return lay, key, nil
	}
	if lay.geometry, err = layOut(k, extent, lay.function.limits.MaxThreads); err != nil {
		return nil, key, err
	}
	if key.sliced = lay.geometry.sliced() && k.Generated == nil; key.sliced {
		lay.function = l.functions.loaded[key]
	}
	if lay.function != nil {
		lay.kernel, ls.next = k, (ls.next+1)%len(ls.recent)
	}
	return lay, key, nil
}
