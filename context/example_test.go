package context_test

import (
	"context"
	"fmt"

	"github.com/rs/zerolog"

	meta "github.com/gogears/gogears/context"
	"github.com/gogears/gogears/worker"
)

// This is what package gears does for a runtime and a gear that has no data.
func Example() {
	graph := meta.NewGraph(context.Background(), zerolog.Nop())
	pool := worker.NewPool(graph, 1)
	defer pool.Close()
	root := graph.Root()
	defer root.Close()

	root.Go(meta.NewGear(&meta.Code{Name: "greet", Body: func(*meta.Call) error {
		fmt.Println("hello")
		return nil
	}}, nil))
	fmt.Println(root.Wait(context.Background()))
	// Output:
	// hello
	// <nil>
}
