package main

import (
	"strings"
	"testing"

	"github.com/gogears/gogears/examples/internal/clitest"
	"github.com/gogears/gogears/gears"
)

func TestCommand(t *testing.T) {
	clitest.EachDevice(t, func(t *testing.T, device string, _ *gears.Runtime) {
		for _, n := range []string{"0", "1", "7", "100003"} {
			got := clitest.Run(run, "", "-device", device, "-n", n)
			if got.Code != 0 || !strings.Contains(got.Stdout, " "+n+" numbers doubled") ||
				!strings.Contains(got.Stdout, strings.ToUpper(device)) {
				t.Errorf("-n %s: %+v", n, got)
			}
			if device == "gpu" && n == "100003" && strings.Count(got.Stdout, "400012 bytes in 1 transfer\n") != 2 {
				t.Errorf("want one upload and one download:\n%s", got.Stdout)
			}
		}
	})
}
