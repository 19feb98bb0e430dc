package model

import (
	"fmt"
	"runtime"
	"strings"
	"time"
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

func stacks() string {
	for size := 8 << 10; ; size *= 4 {
		text := make([]byte, size)
		if n := runtime.Stack(text, true); n < size {
			return string(text[:n])
		}
	}
}

func stacksByID() map[string]string {
	byID := map[string]string{}
	for stack := range strings.SplitSeq(stacks(), "\n\n") {
		id, _, _ := strings.Cut(stack, " [")
		byID[id] = stack
	}
	return byID
}
