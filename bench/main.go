// Bench times gogears against its peers. docs/benchmarks.md describes the cases.
//
//	go -C bench run . [-only REGEX] [-json]
package main

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"time"

	"github.com/gogears/gogears/bench/cases"
	"github.com/gogears/gogears/bench/internal/harness"
)

var (
	only    = flag.String("only", "", "run the cases whose name matches `REGEX`; further sizes are named NAME/sweep")
	sweep   = flag.Bool("sweep", true, "run the further sizes too")
	asJSON  = flag.Bool("json", false, "print a line of JSON for each case, size and peer")
	threads = flag.Int("threads", runtime.GOMAXPROCS(0), "CPU threads for every side")
	rounds  = flag.Int("rounds", 5, "turns that each side takes")
	timeout = flag.Duration("timeout", 2*time.Minute, "give up on a side that takes longer for one step")
	pack    = flag.String("pack", "", "run nothing, and build the benchmark and its peers into `FOLDER`")
	arch    = flag.String("arch", "native", "GPU architecture of the CUDA peers, such as sm_90")
	march   = flag.String("march", "native", "processor of the gcc peer, such as sapphirerapids")
	also    = flag.String("also", "", "time ourselves again with each of `LIST`: avx2, portable, or a number of threads")
)

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run() error {
	if slices.Contains(os.Args, harness.ServeFlag) {
		return harness.Serve(cases.All(), os.Stdin, os.Stdout)
	}
	flag.Parse()
	if flag.NArg() > 0 {
		return fmt.Errorf("unexpected argument %q: choose cases with -only", flag.Arg(0))
	}
	if *threads < 1 || *rounds < 1 || *timeout <= 0 {
		return errors.New("-threads, -rounds and -timeout must be positive")
	}
	chosen, err := choose(cases.All(), *only, *sweep)
	if err != nil {
		return err
	}
	variants, err := harness.Variants(*also)
	if err != nil {
		return fmt.Errorf("-also: %w", err)
	}
	for i := range chosen {
		chosen[i].Peers = slices.Concat(chosen[i].Peers, variants)
	}
	toolchain, err := findToolchain()
	if err != nil {
		return err
	}
	runner := harness.Runner{Toolchain: toolchain, Threads: *threads, Rounds: *rounds, Timeout: *timeout, Notes: os.Stderr}
	if *pack != "" {
		return runner.Pack(chosen, *pack)
	}
	if *asJSON {
		var printing error
		lines := json.NewEncoder(os.Stdout)
		err := runner.Run(chosen, func(row harness.Row) { printing = errors.Join(printing, lines.Encode(row)) })
		return errors.Join(err, printing)
	}
	fmt.Printf("%d threads, %d rounds; ratio is the peer's time over ours\n", *threads, *rounds)
	table := harness.Table{Out: os.Stdout}
	defer table.Summarize()
	return runner.Run(chosen, table.Add)
}

// choose keeps the sizes that would be reported under a name that matches.
func choose(all []harness.Case, pattern string, sweep bool) ([]harness.Case, error) {
	names, err := regexp.Compile(pattern)
	if err != nil {
		return nil, fmt.Errorf("-only: %w", err)
	}
	var chosen []harness.Case
	var known []string
	for _, c := range all {
		known = append(known, c.Name)
		if !names.MatchString(c.Name) {
			c.Sizes = nil
		}
		if !sweep || !names.MatchString(c.Name+"/sweep") {
			c.Sweep = nil
		}
		if len(c.Sizes)+len(c.Sweep) > 0 {
			chosen = append(chosen, c)
		}
	}
	if len(chosen) == 0 {
		return nil, fmt.Errorf("-only %q matches none of %v", pattern, known)
	}
	return chosen, nil
}

// findToolchain uses the peers packed beside this executable, if there are any.
func findToolchain() (harness.Toolchain, error) {
	self, err := os.Executable()
	if err != nil {
		return harness.Toolchain{}, err
	}
	built := filepath.Join(filepath.Dir(self), harness.PackedPeers)
	if _, err := os.Stat(built); err == nil {
		return harness.Toolchain{Built: built}, nil
	}
	cache, err := os.UserCacheDir()
	return harness.Toolchain{Sources: "peers", Cache: filepath.Join(cache, "gogears", "peers"), Arch: *arch, Processor: *march}, err
}
