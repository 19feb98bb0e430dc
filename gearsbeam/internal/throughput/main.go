// Command throughput is both sides of the benchmark's cpu/beam cases, which drive it so that the
// benchmark itself need not link Beam.
//
//	throughput gearsbeam|dofn fused|shuffled LENGTH BATCHES
//
// It reads a batch and the weights, LENGTH float32s each, from standard input. For each further byte
// it runs a pipeline on embedded Prism that scores so many copies of the batch. It answers with a
// line that has the nanoseconds from the first batch's start to the last one's end, and then that one's scores.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"sync"
	"time"
	"unsafe"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/log"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/runners/prism"

	"github.com/gogears/gogears/examples/kernels"
	"github.com/gogears/gogears/gears"
)

// The workers are in this process, so the source and the sink need no transport.
var (
	batch, weights []float32
	batches        int

	run struct {
		sync.Mutex
		began, ended time.Time
		count        int
		last         []float32
	}
)

func main() {
	beam.Init()
	log.SetupLogging("error", "text")
	if err := serve(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "throughput:", err)
		os.Exit(1)
	}
}

func serve(args []string) error {
	sides := map[string]func(beam.Scope, passage) beam.PCollection{"gearsbeam": withAdapter, "dofn": byHand}
	passages := map[string]passage{"fused": fused, "shuffled": beam.Reshuffle}
	if len(args) != 4 || sides[args[0]] == nil || passages[args[1]] == nil {
		return errors.New("usage: throughput gearsbeam|dofn fused|shuffled LENGTH BATCHES")
	}
	length, _ := strconv.Atoi(args[2])
	if batches, _ = strconv.Atoi(args[3]); length < 1 || batches < 1 {
		return errors.New("LENGTH and BATCHES must be positive numbers")
	}
	input := make([]float32, 2*length)
	if _, err := io.ReadFull(os.Stdin, bytesOf(input)); err != nil {
		return err
	}
	batch, weights = input[:length], slices.Clone(input[length:])
	for {
		if _, err := os.Stdin.Read([]byte{0}); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		pipeline, s := beam.NewPipelineWithRoot()
		// Prism spins on a core while a stage with no output runs, so the sink has an empty one.
		beam.GroupByKey(s, beam.AddFixedKey(s, sides[args[0]](s, passages[args[1]])))
		if _, err := prism.Execute(context.Background(), pipeline); err != nil {
			return err
		}
		if err := answer(); err != nil {
			return err
		}
	}
}

// A passage takes batches from the source to the gears, and scores on to the sink.
type passage func(beam.Scope, beam.PCollection) beam.PCollection

func fused(_ beam.Scope, c beam.PCollection) beam.PCollection { return c }

// spawn is the work of both sides: 2·x + 3·w.
func spawn(s *gears.Scope, x, w *gears.Array[float32]) *gears.Array[float32] {
	scores := gears.NewArray[float32](s, x.Len())
	s.Go(kernels.SaxpyGear(2, x, scores).Iterate(x.Len()))
	s.Go(kernels.SaxpyGear(3, w, scores).Iterate(x.Len()))
	return scores
}

func produce(emit func([]float32)) {
	run.Lock()
	run.began, run.count = time.Now(), 0
	run.Unlock()
	for range batches {
		emit(batch)
	}
}

func consume(scores []float32) {
	run.Lock()
	defer run.Unlock()
	run.ended, run.last = time.Now(), scores
	run.count++
}

func answer() error {
	run.Lock()
	defer run.Unlock()
	if run.count != batches {
		return fmt.Errorf("%d of %d batches came out", run.count, batches)
	}
	fmt.Println(run.ended.Sub(run.began).Nanoseconds())
	_, err := os.Stdout.Write(bytesOf(run.last))
	return err
}

func bytesOf(values []float32) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), 4*len(values))
}

func floatsOf(bytes []byte) []float32 {
	return unsafe.Slice((*float32)(unsafe.Pointer(unsafe.SliceData(bytes))), len(bytes)/4)
}
