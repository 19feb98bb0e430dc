// Command pipelines runs the Beam examples.
//
//	pipelines [flags] demo
//	pipelines [flags] -in PATTERN -out FOLDER sort
//	pipelines [flags] -in FOLDER -out FOLDER filter
//
// The demo makes up an input for each of the other two, and runs them. With no flags of
// Beam's, the runner is Prism, inside this process.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/options/jobopts"

	"github.com/gogears/gogears/gears"
	"github.com/gogears/gogears/gearsbeam"
	"github.com/gogears/gogears/internal/deviceflag"
)

const usage = `Usage:
  pipelines [flags] demo
  pipelines [flags] -in PATTERN -out FOLDER sort
  pipelines [flags] -in FOLDER -out FOLDER filter
`

var errUsage = errors.New("give the flags and then demo, sort or filter; the last two need -in and -out, with a pattern in quotes; -help lists the rest")

// A command is the flags, and where to report.
type command struct {
	in, out  string
	keys     int
	share    int
	spill    bool
	cutoff   float64
	device   gears.Device
	reporter io.Writer
}

func main() {
	c := command{reporter: os.Stdout}
	flag.StringVar(&c.in, "in", "", "the files of little-endian int64 keys to sort, or the folder of pictures to filter")
	flag.StringVar(&c.out, "out", "", "an empty or new `folder` for the results")
	flag.IntVar(&c.keys, "keys", 1<<23, "how many keys the demo sorts")
	flag.IntVar(&c.share, "share", 1<<20, "the most `keys` that the sort holds in one element")
	flag.BoolVar(&c.spill, "spill", true, "pass the sort's keys through files; turn it off on a runner that shuffles on disk")
	flag.Float64Var(&c.cutoff, "cutoff", 0.125, "the filter removes frequencies below this many `cycles` a pixel")
	deviceflag.Add(flag.CommandLine, &c.device)
	gpu := flag.String("gpu", "", "ask the runner for workers with this `model` of GPU, such as nvidia-l4")
	verbose := flag.Bool("v", false, "show Beam's log")
	flag.Usage = func() {
		fmt.Fprint(flag.CommandLine.Output(), usage)
		flag.PrintDefaults()
	}
	flag.Parse()
	beam.Init() // a worker goes no further

	failures := &causes{Handler: slog.DiscardHandler}
	if !*verbose {
		slog.SetDefault(slog.New(failures))
	}
	if *gpu != "" {
		gearsbeam.RequestGPU(*gpu)
	}
	if *jobopts.EnvironmentType == "" {
		*jobopts.EnvironmentType = "loopback" // Beam's default, with -endpoint, is Docker
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal does not wait for the hidden files to be removed
	err := c.run(ctx, flag.Args())
	switch {
	case err == nil:
	case ctx.Err() != nil:
		exit(130, "interrupted")
	case errors.Is(err, errUsage):
		exit(2, err.Error())
	default:
		exit(1, failures.explain(err))
	}
}

func exit(status int, message string) {
	fmt.Fprintln(os.Stderr, "pipelines:", message)
	os.Exit(status)
}

func (c command) run(ctx context.Context, args []string) error {
	switch {
	case len(args) != 1:
	case args[0] == "demo" && c.in == "" && c.out == "":
		return c.demo(ctx)
	case c.in == "" || c.out == "":
	case args[0] == "sort":
		return c.sort(ctx)
	case args[0] == "filter":
		return c.filter(ctx)
	}
	return errUsage
}
