package cudaworker

import "github.com/gogears/gogears/context"

// A job is a submitted gear that has not been launched.
type job struct {
	gear     *context.Context
	rank     uint64
	streamed bool  // or at least that was tried
	refusals uint8 // of memory, by the driver

	// While it waits to be prepared, and when it comes back:
	prepared bool
	alone    bool // it had the device to itself
	claim    *claim
	err      error
	key      functionKey
	function *function
}

// A queue is a heap of jobs, earliest in spawn order first. That finishes one
// piece of work, and frees its memory, before it starts on the next.
type queue []job

func (q *queue) push(j job) {
	*q = append(*q, j)
	heap, at := *q, len(*q)-1
	for ; at > 0 && j.rank < heap[(at-1)/2].rank; at = (at - 1) / 2 {
		heap[at] = heap[(at-1)/2]
	}
	heap[at] = j
}

func (q *queue) pop() job {
	heap, at := *q, 0
	first, last := heap[0], len(heap)-1
	for child := 1; child < last; at, child = child, 2*child+1 {
		if child+1 < last && heap[child+1].rank < heap[child].rank {
			child++
		}
		if heap[last].rank <= heap[child].rank {
			break
		}
		heap[at] = heap[child]
	}
	heap[at] = heap[last]
	heap[last], *q = job{}, heap[:last]
	return first
}
