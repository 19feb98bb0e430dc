package harness

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"time"
)

// A Runner runs cases, once.
type Runner struct {
	Toolchain Toolchain
	// Threads is the number of CPU threads that every side gets.
	Threads int
	// Rounds is how many turns each side takes at each size.
	Rounds int
	// Timeout bounds one request to a side.
	Timeout time.Duration
	// Notes gets what is built, missing and skipped.
	Notes io.Writer

	folders  map[*Program]string // empty for one that could not be built
	warm     map[string]*process // by the side's name
	failures []error
}

// Run reports a row for each case, size and peer. A side that fails or computes a wrong
// result has no row, and is named in the error; the others go on.
func (r *Runner) Run(cases []Case, report func(Row)) error {
	cases = r.possible(cases)
	if len(cases) == 0 {
		return errors.New("no case can run on this machine")
	}
	r.locate(cases)
	r.warm = map[string]*process{}
	for _, c := range cases {
		for _, size := range c.Sizes {
			r.compare(c, size, false, report)
		}
		for _, size := range c.Sweep {
			r.compare(c, size, true, report)
		}
	}
	for _, p := range r.warm {
		p.stop()
	}
	return errors.Join(r.failures...)
}

func (r *Runner) possible(cases []Case) (kept []Case) {
	for _, c := range cases {
		if err := optional(c.Needs); err != nil {
			r.notef("skipping %s: %v", c.Name, err)
		} else {
			kept = append(kept, c)
		}
	}
	return kept
}

// locate builds every program before anything is timed.
func (r *Runner) locate(cases []Case) {
	r.folders = map[*Program]string{}
	for _, c := range cases {
		for _, peer := range c.Peers {
			if _, seen := r.folders[peer.Program]; seen || peer.Program == nil {
				continue
			}
			folder, err := r.Toolchain.folder(peer.Program, r.notef)
			if errors.Is(err, errMissing) {
				r.notef("without the peers in %s: %v", peer.Program.Files[0], err)
			} else {
				r.fail(err)
			}
			if err != nil {
				folder = ""
			}
			r.folders[peer.Program] = folder
		}
	}
}

// start starts the peer's program, or this executable if it has none.
func (r *Runner) start(peer Peer) (*process, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	threads := strconv.Itoa(r.Threads)
	env := append(os.Environ(), "GOMAXPROCS="+threads, "OMP_NUM_THREADS="+threads)
	cmd := exec.Command(self, ServeFlag)
	if program := peer.Program; program != nil {
		folder := r.folders[program]
		cmd = exec.Command(filepath.Join(folder, program.name()))
		if path := os.Getenv("LD_LIBRARY_PATH"); path != "" {
			folder += ":" + path
		}
		// glibc would hand freed memory back after each run, and the next would fault it in again.
		env = append(env, "LD_LIBRARY_PATH="+folder, "MALLOC_TRIM_THRESHOLD_=4000000000", "MALLOC_TOP_PAD_=67108864")
	}
	cmd.Env = slices.Concat(env, peer.Env)
	return startProcess(cmd, r.Timeout)
}

func (r *Runner) fail(err error) {
	if err != nil {
		r.failures = append(r.failures, err)
	}
}

func (r *Runner) notef(format string, args ...any) { fmt.Fprintf(r.Notes, format+"\n", args...) }
