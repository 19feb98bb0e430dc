// Command search serves a similarity search over random vectors by HTTP, on the loopback
// interface, until it is interrupted.
package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"slices"
	"time"

	"github.com/gogears/gogears/examples/internal/cli"
	"github.com/gogears/gogears/examples/search/nearest"
)

const longest, mostNumbers = 1 << 16, 1 << 33

func main() { cli.Main("search", run) }

func run(ctx context.Context, cmd *cli.Command) error {
	cmd.NoBar()
	n := cmd.Count(100_000, "the number of vectors")
	length := cmd.Flags.Int("length", 128, "the `numbers` in a vector")
	port := cmd.Flags.Uint("port", 0, "the `port` on 127.0.0.1 (default any free one)")
	deadline := cmd.Flags.Duration("deadline", time.Second, "give up on a search after this `time`")
	switch err := cmd.Parse(); {
	case err != nil:
		return err
	case *length < 1 || *length > longest:
		return cli.Usagef("-length is from 1 to %d", longest)
	case *n > mostNumbers / *length:
		return cli.Usagef("-n is at most %d for this -length", mostNumbers / *length)
	case *deadline <= 0:
		return cli.Usagef("-deadline is more than 0")
	}
	listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", *port))
	if err != nil {
		return err
	}
	defer listener.Close()
	rt, err := cmd.Start()
	if err != nil {
		return err
	}
	index, err := nearest.New(rt.Scope, randomVectors(*n, *length), *length)
	if err != nil {
		return err
	}

	server := &http.Server{Handler: handler(index, *deadline), ReadTimeout: 10 * time.Second}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	fmt.Fprintf(cmd.Stdout, "POST a JSON array of %d numbers to http://%s/search\n", *length, listener.Addr())
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
		return server.Shutdown(context.WithoutCancel(ctx))
	}
}

func randomVectors(n, length int) []float32 {
	random, vectors := rand.New(rand.NewPCG(1, 2)), make([]float32, n*length)
	for vector := range slices.Chunk(vectors, length) {
		for i := range vector {
			vector[i] = float32(random.NormFloat64())
		}
		normalise(vector)
	}
	return vectors
}
