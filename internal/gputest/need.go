// Package gputest decides what a test does on a machine with no GPU, and has drivers
// that stand in front of another.
package gputest

import (
	"os"
	"testing"
)

// Required reports whether GEARS_REQUIRE_GPU=1.
func Required() bool { return os.Getenv("GEARS_REQUIRE_GPU") == "1" }

// Need takes the error from opening a GPU. If there is one, it skips the test,
// or fails it when GEARS_REQUIRE_GPU=1.
func Need(tb testing.TB, err error) {
	tb.Helper()
	if err == nil {
		return
	}
	if Required() {
		tb.Fatalf("GEARS_REQUIRE_GPU=1, but: %v", err)
	}
	tb.Skipf("needs a GPU: %v", err)
}
