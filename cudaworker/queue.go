package cudaworker

import "github.com/gogears/gogears/context"

// A job is a submitted gear that has not been launched.
type job struct {
	gear     *context.Context
	rank     uint64
	streamed bool // or at least that was tried

	// What prepare found:
	prepared bool
	alone    bool // it had the device to itself
	err      error
	key      functionKey
	function *function
}

// A queue is a heap of jobs, earliest in spawn order first. That finishes one
// piece of work, and frees its memory, before it starts on the next.
type queue []job

func (q *queue) push(j job) {
	*q = append(*q, j)
	heap := *q
	for at := len(heap) - 1; at > 0 && heap[at].rank < heap[(at-1)/2].rank; at = (at - 1) / 2 {
		heap[at], heap[(at-1)/2] = heap[(at-1)/2], heap[at]
	}
}

func (q *queue) pop() job {
	heap := *q
	first, last := heap[0], len(heap)-1
	heap[0], heap[last] = heap[last], job{}
	heap = heap[:last]
	for at, child := 0, 1; child < last; at, child = child, 2*child+1 {
		if child+1 < last && heap[child+1].rank < heap[child].rank {
			child++
		}
		if heap[at].rank <= heap[child].rank {
			break
		}
		heap[at], heap[child] = heap[child], heap[at]
	}
	*q = heap
	return first
}
