package model

import (
	"fmt"
	"strings"
	"time"

	"github.com/gogears/gogears/internal/goroutine"
)

// Goroutines notes which goroutines there are. The check that it returns gives
// those started since some time to end, and fails if any is left.
func Goroutines(grace time.Duration) (check func() error) {
	before := stacksByID()
	return func() error {
		for start := time.Now(); ; time.Sleep(20 * time.Microsecond) {
			var left []string
			for id, stack := range stacksByID() {
				// The runtime starts its goroutines for cleanups when it first needs them.
				if before[id] == "" && !strings.Contains(stack, "created by runtime.") {
					left = append(left, stack)
				}
			}
			if len(left) == 0 {
				return nil
			}
			if time.Since(start) > grace {
				return fmt.Errorf("goroutines are left:\n%s", strings.Join(left, "\n\n"))
			}
		}
	}
}

func stacksByID() map[string]string {
	byID := map[string]string{}
	for stack := range strings.SplitSeq(goroutine.Stacks(), "\n\n") {
		id, _, _ := strings.Cut(stack, " [")
		byID[id] = stack
	}
	return byID
}
