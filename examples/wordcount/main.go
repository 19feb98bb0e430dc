// Wordcount prints the lines, words and bytes of files or standard input, as wc does.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/gogears/gogears/examples/internal/cli"
	"github.com/gogears/gogears/examples/wordcount/words"
	"github.com/gogears/gogears/gears"
)

func main() { cli.Main("wordcount", run) }

func run(ctx context.Context, cmd *cli.Command) error {
	cmd.Operands = "[FILE...]"
	report := cmd.Flags.Bool("report", false, "write the device and the times to standard error")
	rt, err := cmd.Start()
	if err != nil {
		return err
	}

	names, start := cmd.Flags.Args(), time.Now()
	read, size := new(meter), sizeOf(names)
	cmd.Measure(func(int64) float64 { return float64(read.bytes.Load()) / size })
	var total words.Counts
	var failed error // as with wc, a file that cannot be read does not stop the others
	show := func(c words.Counts, label string) {
		_, err := fmt.Fprintf(cmd.Stdout, "%d %d %d%s\n", c.Lines, c.Words, c.Bytes, label)
		failed = errors.Join(failed, err)
	}
	each := func(name, label string) {
		c, err := countFile(ctx, cmd, rt, name, read)
		if failed = errors.Join(failed, err); err == nil {
			total = words.Counts{Lines: total.Lines + c.Lines, Words: total.Words + c.Words, Bytes: total.Bytes + c.Bytes}
			show(c, label)
		}
	}
	for _, name := range names {
		if each(name, " "+name); ctx.Err() != nil {
			return ctx.Err()
		}
	}
	if len(names) == 0 {
		each("-", "")
	} else if len(names) > 1 {
		show(total, " total")
	}
	if *report {
		cmd.Report(cmd.Stderr, rt, time.Since(start))
	}
	return failed
}

func countFile(ctx context.Context, cmd *cli.Command, rt *gears.Runtime, name string, read *meter) (words.Counts, error) {
	if name == "-" {
		return words.Count(ctx, rt, cmd.Device, cmd.Stdin)
	}
	f, err := os.Open(name)
	if err != nil {
		return words.Counts{}, err
	}
	defer f.Close()
	return words.Count(ctx, rt, cmd.Device, io.TeeReader(f, read))
}
