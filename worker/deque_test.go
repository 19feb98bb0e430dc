package worker

import (
	"sync"
	"sync/atomic"
	"testing"

	"github.com/gogears/gogears/context"
)

func TestEachContextLeavesADequeOnce(t *testing.T) {
	for _, thieves := range []int{0, 1, 7} {
		for _, batch := range []int{1, 5, 400} {
			raid(t, thieves, batch)
		}
	}
}

func raid(t *testing.T, thieves, batch int) {
	t.Helper()
	const total = 20_000
	all, seen := make([]*context.Context, total), map[*context.Context]*atomic.Int32{}
	for i := range all {
		all[i] = new(context.Context)
		seen[all[i]] = new(atomic.Int32)
	}
	var d deque
	var pushed atomic.Bool
	var group sync.WaitGroup
	for range thieves {
		group.Go(func() {
			for !pushed.Load() {
				for _, c := range d.takeOldest(nil, maxSteal) {
					seen[c].Add(1)
				}
			}
		})
	}
	for at := 0; at < total; at += batch {
		d.push(all[at : at+batch])
		if c := d.popNewest(); c != nil {
			seen[c].Add(1)
		}
	}
	pushed.Store(true)
	for c := d.popNewest(); c != nil; c = d.popNewest() {
		seen[c].Add(1)
	}
	group.Wait()
	for i, c := range all {
		if n := seen[c].Load(); n != 1 {
			t.Fatalf("%d thieves, batches of %d: Context %d left %d times", thieves, batch, i, n)
		}
	}
}
