package cases

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync"
	"time"

	"github.com/gogears/gogears/bench/internal/harness"
)

// beamCases time gearsbeam against a DoFn that calls the same gears. In the first, all steps are
// fused, so nothing hides the adapter's cost. In the second, batches and scores cross a shuffle.
func beamCases() []harness.Case {
	variant := func(name, passage string, elements int) harness.Case {
		return harness.Case{
			Name: name, Work: "beam", Sizes: []int{1 << 20}, Sweep: []int{1000, 100_003},
			Needs:   buildBeam,
			Problem: beamProblem, Ours: beamSide("gearsbeam", passage, elements),
			Peers: []harness.Peer{{Name: "dofn", Target: 0.9, Open: beamSide("dofn", passage, elements)}},
		}
	}
	return []harness.Case{variant("cpu/beam", "fused", 1<<29), variant("cpu/beam/shuffled", "shuffled", 1<<24)}
}

// beamProblem is a batch and then the weights. They are small whole numbers, so the scores are exact.
func beamProblem(n, _ int) harness.Problem {
	input := random(2*n, func(_ int, bits uint64) float32 { return float32(1 + bits%1000) })
	return harness.Problem{Input: harness.Bytes(input), Check: exactly(n, func(i int) float32 { return 2*input[i] + 3*input[n+i] })}
}

func beamPath() (string, error) {
	cache, err := os.UserCacheDir()
	return filepath.Join(cache, "gogears", "peers", "beam.exe"), err
}

// buildBeam builds both sides. They live in gearsbeam, so that this module need not compile Beam.
var buildBeam = sync.OnceValue(func() error {
	_, noGo := exec.LookPath("go")
	if _, err := os.Stat("../gearsbeam/go.mod"); err != nil || noGo != nil {
		return errors.New("it needs Go, and to be run in the bench folder of a checkout")
	}
	path, err := beamPath()
	if err != nil {
		return err
	}
	build := exec.Command("go", "-C", "../gearsbeam", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", path, "./internal/throughput")
	if said, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, said)
	}
	return nil
})

// beamSide gives the time for one batch, in a pipeline of about so many elements.
func beamSide(side, passage string, elements int) harness.Opener {
	return func(n int, input []byte) (harness.Trial, error) {
		path, err := beamPath()
		if err != nil {
			return harness.Trial{}, err
		}
		batches := max(1, min(elements/n, 10_000))
		cmd := exec.Command(path, side, passage, strconv.Itoa(n), strconv.Itoa(batches))
		cmd.Stderr = os.Stderr
		requests, inErr := cmd.StdinPipe()
		out, outErr := cmd.StdoutPipe()
		if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
			return harness.Trial{}, err
		}
		_, err = requests.Write(input)
		answers, scores := bufio.NewReader(out), make([]byte, len(input)/2)
		var elapsed time.Duration
		return harness.Trial{
			Start: func() error { _, err := requests.Write([]byte{0}); return err },
			Wait: func() error {
				if _, err := fmt.Fscanln(answers, &elapsed); err != nil {
					return err
				}
				_, err := io.ReadFull(answers, scores)
				return err
			},
			Figure: func() time.Duration { return elapsed / time.Duration(batches) },
			Result: func() ([]byte, error) { return scores, nil },
			Close:  func() error { return errors.Join(requests.Close(), cmd.Wait()) },
		}, err
	}
}
