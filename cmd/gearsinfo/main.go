// Command gearsinfo says what gogears finds on this machine, runs a small kernel on each
// part of it, and says how to mend what is missing.
//
// It exits with 1 if something that it found does not work. A machine with no GPU is sound,
// unless -gpu is given.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
)

func main() { os.Exit(run(os.Args[1:], installedDriver(), os.Stdout, os.Stderr)) }

func run(args []string, load loader, stdout, stderr io.Writer) (status int) {
	flags := flag.NewFlagSet("gearsinfo", flag.ContinueOnError)
	flags.SetOutput(stderr)
	needGPU := flags.Bool("gpu", false, "fail if there is no GPU")
	if err := flags.Parse(args); errors.Is(err, flag.ErrHelp) {
		return 0
	} else if err != nil {
		return 2
	} else if flags.NArg() > 0 {
		fmt.Fprintf(stderr, "gearsinfo: unexpected argument %q\n", flags.Arg(0))
		return 2
	}
	r := &report{Writer: stdout}
	r.host()
	r.vectors()
	if gpus := r.gpus(load); r.failed || *needGPU && gpus == 0 {
		return 1
	}
	return 0
}

// A report is lines with a label each.
type report struct {
	io.Writer
	failed bool
}

func (r *report) line(label, format string, args ...any) {
	fmt.Fprintf(r, "%-8s %s\n", label, fmt.Sprintf(format, args...))
}

// outcome adds the result of a check to the lines before it.
func (r *report) outcome(what string, err error) {
	if err == nil {
		r.line("", "ok: %s", what)
		return
	}
	r.failed = true
	r.line("", "FAILED: %s: %v", what, err)
	r.advise(err)
}

func (r *report) advise(err error) {
	if text := advice(err); text != "" {
		r.line("", "to mend it: %s", text)
	}
}

func gibibytes(n uint64) string { return fmt.Sprintf("%.1f GiB", float64(n)/(1<<30)) }
