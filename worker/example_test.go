package worker_test

import (
	"context"
	"fmt"
	"log"
	"sync"

	"github.com/gogears/gogears/gears"
	"github.com/gogears/gogears/worker"
)

// A board is a device with a few blocks of memory, which adds bytes. The upper half
// of an address numbers a block.
type board struct {
	mu     sync.Mutex
	blocks [4][]byte
}

// An instruction is the board's kind of code.
type instruction struct{ factor byte }

func (b *board) Name() string { return "board" }
func (b *board) Close() error { return nil }

func (b *board) Alloc(bytes int) (uint64, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for i := 1; i < len(b.blocks); i++ {
		if b.blocks[i] == nil {
			b.blocks[i] = make([]byte, bytes)
			return uint64(i) << 32, nil
		}
	}
	return 0, gears.ErrOutOfMemory
}

func (b *board) Free(address uint64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.blocks[address>>32] = nil
}

func (b *board) at(address uint64) []byte {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.blocks[address>>32][uint32(address):]
}

func (b *board) Upload(address uint64, src []byte) error   { copy(b.at(address), src); return nil }
func (b *board) Download(dst []byte, address uint64) error { copy(dst, b.at(address)); return nil }

func (b *board) Run(code instruction, job worker.Job) error {
	to, from := b.at(job.Args[0]), b.at(job.Args[1])
	for i := range job.Extent[0] {
		to[i] += code.factor * from[i]
	}
	return nil
}

func ExampleBackend() {
	rt, err := gears.New(gears.WithBackend(func() (worker.Backend[instruction], error) {
		return new(board), nil
	}))
	if err != nil {
		log.Fatal(err)
	}
	defer rt.Close()

	addTwice := gears.BackendKernel("add twice", instruction{factor: 2})
	a, b := gears.FromSlice(rt, []byte{1, 2, 3}), gears.NewArray[byte](rt, 3)
	rt.Go(addTwice.With(b.InOut(), a.In()).Iterate(3))
	fmt.Println(b.Get(context.Background()))
	// Output: [2 4 6] <nil>
}
