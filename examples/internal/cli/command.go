// Package cli holds what the examples share as commands: their flags, exit codes,
// signals, progress bar and report.
package cli

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"strconv"
	"sync/atomic"

	"github.com/gogears/gogears/cudaworker"
	"github.com/gogears/gogears/gears"
	"github.com/gogears/gogears/internal/deviceflag"
)

const (
	maxCPUs  = 4096
	maxCount = 1 << 32
)

// A Command is one run of an example.
type Command struct {
	// Flags starts with -device, -cpu and -trace.
	Flags *flag.FlagSet

	// Device is the value of -device, once the flags are parsed.
	Device gears.Device

	// Operands, if set, lets arguments follow the flags, and describes them.
	Operands string

	Stdin          io.Reader
	Stdout, Stderr io.Writer

	args  []string
	cpus  int
	trace string

	// A signal and the bar look at these from goroutines of their own.
	runtime atomic.Pointer[gears.Runtime]
	traced  atomic.Bool
	bar     *bar // nil unless standard error is a terminal
	meter   meter
}

// A Program is the body of an example.
type Program func(context.Context, *Command) error

// Run runs a program and returns its exit code: 1 if it failed, and 2 if it was
// called wrongly. Unlike [Main], it heeds no signal and shows no progress.
func Run(name string, program Program, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	return newCommand(name, args, stdin, stdout, stderr).run(context.Background(), program)
}

func newCommand(name string, args []string, stdin io.Reader, stdout, stderr io.Writer) *Command {
	c := &Command{
		Flags:  flag.NewFlagSet(name, flag.ContinueOnError),
		Device: gears.Anywhere,
		Stdin:  stdin, Stdout: stdout, Stderr: stderr,
		args: args,
	}
	c.Flags.SetOutput(io.Discard)
	deviceflag.Add(c.Flags, &c.Device)
	c.Flags.Func("cpu", "use `N` CPU workers (default one for each core)", within(&c.cpus, 1, maxCPUs))
	c.Flags.StringVar(&c.trace, "trace", "", "write what ran to `FILE`: a .json timeline, a .dot graph or a .txt summary")
	return c
}

func (c *Command) run(ctx context.Context, program Program) int {
	name, stdout, stderr := c.Flags.Name(), c.Stdout, c.Stderr
	err := program(ctx, c)
	c.bar.stop()
	switch err = cmp.Or(err, c.close()); {
	case ctx.Err() != nil:
		return 1 // whoever has interrupted it says so
	case err == nil:
		return 0
	case errors.Is(err, flag.ErrHelp):
		fmt.Fprintf(stdout, "Usage of %s:\n", name)
		if c.Operands != "" {
			fmt.Fprintf(stdout, "  %s [flags] %s\n", name, c.Operands)
		}
		c.Flags.SetOutput(stdout)
		c.Flags.PrintDefaults()
		return 0
	}
	fmt.Fprintf(stderr, "%s: %v\n", name, err)
	if errors.As(err, new(usageError)) {
		fmt.Fprintf(stderr, "Run %s -help for the flags.\n", name)
		return 2
	}
	return 1
}

type usageError struct{ error }

func (e usageError) Unwrap() error { return e.error }

// Usagef makes an error for a command that was called wrongly.
func Usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// Count adds the flag -n.
func (c *Command) Count(value int, usage string) *int {
	c.Flags.Func("n", fmt.Sprintf("%s (default %d)", usage, value), within(&value, 0, maxCount))
	return &value
}

func within(value *int, least, most int64) func(string) error {
	return func(s string) error {
		n, err := strconv.Atoi(s)
		if err != nil || int64(n) < least || int64(n) > most {
			return fmt.Errorf("want a whole number from %d to %d", least, most)
		}
		*value = n
		return nil
	}
}

// Parse parses the flags, unless that has been done.
func (c *Command) Parse() error {
	if c.Flags.Parsed() {
		return nil
	}
	if err := c.Flags.Parse(c.args); err != nil {
		return usageError{err}
	}
	if c.Flags.NArg() > 0 && c.Operands == "" {
		return Usagef("unexpected argument %q", c.Flags.Arg(0))
	}
	return nil
}

// Given reports whether a flag was on the command line.
func (c *Command) Given(name string) (given bool) {
	c.Flags.Visit(func(f *flag.Flag) { given = given || f.Name == name })
	return given
}

// Start parses the flags and starts the runtime that they ask for. It is closed
// when the program returns.
func (c *Command) Start() (*gears.Runtime, error) {
	if err := c.Parse(); err != nil {
		return nil, err
	}
	options := []gears.Option{gears.WithTrace(c.trace)}
	if c.bar.wanted() {
		options = append(options, gears.WithMetaGear(gears.MetaGear{Before: c.meter.before, After: c.meter.after}))
	}
	if c.cpus > 0 {
		options = append(options, gears.WithCPUs(c.cpus))
	}
	switch c.Device {
	case gears.Anywhere:
		options = append(options, cudaworker.IfPresent())
	case gears.GPU:
		options = append(options, cudaworker.Required(), gears.WithPreferred(gears.GPU))
	}
	rt, err := gears.New(options...)
	c.runtime.Store(rt)
	c.traced.Store(c.trace != "" || os.Getenv("GEARS_TRACE") != "")
	return rt, err
}

// close also writes the trace.
func (c *Command) close() error {
	if rt := c.runtime.Load(); rt != nil {
		return rt.Close()
	}
	return nil
}
