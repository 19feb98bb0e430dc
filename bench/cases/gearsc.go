package cases

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"time"

	"github.com/gogears/gogears/bench/internal/harness"
)

// gearscCases time the compiler on all the examples. With -check it does all its work, but
// compares its output with the committed files instead of writing them.
func gearscCases() []harness.Case {
	return []harness.Case{{
		Name: "gearsc", Work: "gearsc", Sizes: []int{1},
		Needs: func() error {
			_, noGo := exec.LookPath("go")
			if _, err := os.Stat("../examples"); err != nil || noGo != nil {
				return errors.New("it needs Go, and to be run in the bench folder of a checkout")
			}
			return nil
		},
		Problem: func(int, int) harness.Problem {
			return harness.Problem{Check: func(said []byte) error {
				if len(said) > 0 {
					return fmt.Errorf("gearsc said %s", said)
				}
				return nil
			}}
		},
		Ours: func(int, []byte) (harness.Trial, error) {
			var said []byte
			return harness.Trial{
				Start: func() (err error) {
					said, err = exec.Command("go", "-C", "..", "tool", "gearsc", "-check", "./examples/...").CombinedOutput()
					if err != nil {
						return fmt.Errorf("%w: %s", err, said)
					}
					return nil
				},
				Result: func() ([]byte, error) { return said, nil },
			}, nil
		},
		Peers: []harness.Peer{{Name: "limit", Target: 1, Limit: 5 * time.Second}},
	}}
}
