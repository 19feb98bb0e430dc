// Bitonicsort sorts the numbers of a file, or random ones, on every core or on a GPU.
package main

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"time"

	"github.com/gogears/gogears/examples/bitonicsort/bitonic"
	"github.com/gogears/gogears/examples/bitonicsort/internal/numbers"
	"github.com/gogears/gogears/examples/internal/cli"
	"github.com/gogears/gogears/gears"
	"github.com/gogears/gogears/internal/outfile"
)

func main() { cli.Main("bitonicsort", run) }

type job struct {
	*cli.Command
	rt      *gears.Runtime
	in, out string
}

func run(ctx context.Context, cmd *cli.Command) error {
	j := job{Command: cmd}
	n := cmd.Count(1<<24, "without -in, sort `N` random numbers")
	cmd.Flags.StringVar(&j.in, "in", "", "read numbers separated by white space from `FILE` (- is standard input)")
	cmd.Flags.StringVar(&j.out, "out", "", "write the sorted numbers to `FILE`, one a line (default - with -in: standard output)")
	if err := j.parse(); err != nil {
		return err
	}

	// A GPU takes about as long to start as a large file takes to read.
	var list *numbers.List
	read := make(chan error, 1)
	go func() {
		var err error
		list, err = j.read()
		read <- err
	}()
	var err error
	if j.rt, err = cmd.Start(); err != nil {
		return err
	}

	switch err := <-read; {
	case err != nil:
		return err
	case list == nil:
		return sortAndWrite(ctx, j, randomKeys(*n), numbers.WriteIntegers)
	case list.Narrow():
		return sortList[int32](ctx, j, list)
	}
	return sortList[int64](ctx, j, list)
}

func (j *job) parse() error {
	switch err := j.Parse(); {
	case err != nil:
		return err
	case j.Given("in") && j.in == "", j.Given("out") && j.out == "":
		return cli.Usagef("a file name is empty")
	case j.Given("in") && j.Given("n"):
		return cli.Usagef("give -in or -n, not both")
	case j.in != "" && j.out == "":
		j.out = "-"
	}
	return nil
}

// read returns nil if there is no input.
func (j *job) read() (*numbers.List, error) {
	name, source := "standard input", j.Stdin
	if j.in == "" {
		return nil, nil
	}
	if j.in != "-" {
		f, err := os.Open(j.in)
		if err != nil {
			return nil, err
		}
		defer f.Close()
		if info, err := f.Stat(); err == nil && info.Size() > numbers.MaxText {
			return nil, fmt.Errorf("%s: %w", j.in, numbers.ErrTooLong)
		}
		name, source = j.in, f
	}
	list, err := numbers.Read(source)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return list, nil
}

// randomKeys gives the same keys in every run.
func randomKeys(n int) []int32 {
	random := rand.NewPCG(1, 2)
	keys := make([]int32, n)
	for i := range keys {
		keys[i] = int32(random.Uint64())
	}
	return keys
}

func sortList[K numbers.Key](ctx context.Context, j job, list *numbers.List) error {
	return sortAndWrite(ctx, j, numbers.Keys[K](list), func(w io.Writer, keys []K) error {
		return numbers.Write(w, list, keys)
	})
}

func sortAndWrite[K numbers.Key](ctx context.Context, j job, keys []K, write func(io.Writer, []K) error) error {
	before := fingerprint(keys)

	start := time.Now()
	a := gears.FromSlice(j.rt, keys)
	bitonic.SortOn(j.rt, a, j.Device)
	keys, err := a.Take(ctx)
	if err != nil {
		return err
	}
	elapsed := time.Since(start)

	if err := check(keys, before); err != nil {
		return err
	}
	report := j.Stdout
	if j.out != "" {
		report = j.Stderr
		if err := outfile.Write(ctx, j.out, j.Stdout, func(w io.Writer) error { return write(w, keys) }); err != nil {
			return err
		}
	}
	j.Report(report, j.rt, elapsed)
	fmt.Fprintf(report, "ok        %d numbers sorted\n", len(keys))
	return nil
}
