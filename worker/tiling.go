package worker

import (
	"fmt"

	"github.com/gogears/gogears/context"
)

const (
	defaultBlock = MaxGeneratedBlock
	maxBlockZ    = 64
	// With planeBlock threads, a stencil on an H200 takes 4% less time than with twice as many.
	planeBlock = 128
)

// Tiling returns the threads of a block, and the indices that it covers, for an entry
// that allows so many threads.
func (k *Kernel) Tiling(extent context.Index, maxThreads int) (block, tile [3]int, err error) {
	block = k.Threads
	perThread := max(k.Coarsening, 1)
	switch required := k.Entry.RequiredBlock; {
	case required[0] != 0 && block[0] != 0 && block != required:
		return block, tile, fmt.Errorf("%w: the block is %v, but %v requires %v", context.ErrArguments, block, k, required)
	case required[0] != 0:
		block = required
	case block[0] != 0:
	case k.IndexIsBlock:
		block = [3]int{min(defaultBlock, maxThreads), 1, 1}
	default:
		block = pickBlock([3]int{(extent.X + perThread - 1) / perThread, extent.Y, extent.Z}, min(defaultBlock, maxThreads))
	}
	if threads := block[0] * block[1] * block[2]; threads > maxThreads {
		return block, tile, fmt.Errorf("%w: a block has %d threads, but %v allows %d", context.ErrArguments, threads, k, maxThreads)
	}
	if k.IndexIsBlock {
		return block, [3]int{1, 1, 1}, nil
	}
	return block, [3]int{block[0] * perThread, block[1], block[2]}, nil
}

// pickBlock fills a block with up to most of the threads. A row of 32 keeps
// accesses coalesced; beyond that, rows that share cache lines are worth more.
func pickBlock(threads [3]int, most int) (block [3]int) {
	if threads[0] > 32 && threads[1] > 1 {
		most = min(most, planeBlock)
	}
	block[0] = min(threads[0], 32, most)
	block[1] = min(threads[1], most/block[0])
	block[2] = min(threads[2], most/(block[0]*block[1]), maxBlockZ)
	if wider := most / (block[1] * block[2]) &^ 31; wider > block[0] {
		block[0] = min(threads[0], wider)
	}
	return block
}
