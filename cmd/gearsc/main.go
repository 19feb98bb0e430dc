// Command gearsc compiles the functions marked //gears:kernel into typed stubs,
// PTX and CPU code. Run it through go generate:
//
//	//go:generate go tool gearsc
//
// docs/kernels.md describes the language.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"runtime/debug"

	"github.com/gogears/gogears/internal/compiler"
)

func main() {
	debug.SetGCPercent(400) // a short run that keeps most of what it allocates
	os.Exit(run(os.Args[1:], os.Stdout, os.Stderr))
}

func run(args []string, stdout, stderr io.Writer) (status int) {
	flags := flag.NewFlagSet("gearsc", flag.ContinueOnError)
	flags.SetOutput(stderr)
	check := flags.Bool("check", false, "write nothing, and fail if a generated file is out of date")
	explain := flags.Bool("explain", false, "write nothing, and print each kernel's access modes, memory and remaining checks")
	printIR := flags.Bool("ir", false, "write nothing, and print each kernel's intermediate form")
	flags.Usage = func() {
		fmt.Fprintln(stderr, "usage: go tool gearsc [-check] [-explain] [-ir] [packages]")
		flags.PrintDefaults()
	}
	if err := flags.Parse(args); errors.Is(err, flag.ErrHelp) {
		return 0
	} else if err != nil {
		return 2
	}
	patterns := flags.Args()
	if len(patterns) == 0 {
		patterns = []string{"."}
	}
	packages, err := compiler.Compile("", patterns...)
	for _, p := range packages {
		if *explain {
			fmt.Fprint(stdout, p.Explain())
		}
		if *printIR {
			fmt.Fprint(stdout, p.IR())
		}
		if *check {
			err = errors.Join(err, current(p))
		} else if !*explain && !*printIR {
			err = errors.Join(err, p.Write())
		}
	}
	if err != nil {
		fmt.Fprintln(stderr, err)
		return 1
	}
	return 0
}

func current(p *compiler.Package) error {
	stale, err := p.Stale()
	for _, name := range stale {
		err = errors.Join(err, fmt.Errorf("%s is out of date; run go generate", name))
	}
	return err
}
