package cli_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/gogears/gogears/examples/internal/cli"
	"github.com/gogears/gogears/examples/internal/clitest"
)

func program(_ context.Context, cmd *cli.Command) error {
	n := cmd.Count(5, "use `N` things")
	rt, err := cmd.Start()
	if err != nil {
		return err
	}
	if *n == 13 {
		return errors.New("unlucky")
	}
	fmt.Fprintln(cmd.Stdout, *n, cmd.Given("n"))
	cmd.Report(cmd.Stdout, rt, 1500*time.Microsecond)
	return nil
}

func TestFlagsAndExitCodes(t *testing.T) {
	for _, c := range []struct {
		args string
		code int
		want string
	}{
		{"-device cpu", 0, "5 false\n"},
		{"-device cpu -cpu 3 -n 0", 0, `0 true
device    CPU, 3 workers
upload    0.000 ms, 0 bytes in 0 transfers
run       1.500 ms, 0 gears
download  0.000 ms, 0 bytes in 0 transfers
`},
		{"-help", 0, "use N things (default 5)"},
		{"-device cpu -n 13", 1, "example: unlucky\n"},
		{"-device cpu -trace no/such/folder.json", 1, "no/such"},
		{"-device tpu", 2, "want auto, cpu or gpu"},
		{"-cpu 0", 2, "from 1 to 4096"},
		{"-n -1", 2, "from 0 to 4294967296"},
		{"-n 4294967297", 2, "from 0 to 4294967296"},
		{"-n 1e6", 2, "want a whole number"},
		{"file.txt", 2, `unexpected argument "file.txt"`},
	} {
		got := clitest.Run(program, "", strings.Fields(c.args)...)
		text := got.Stdout
		if c.code != 0 {
			text = got.Stderr
		}
		if got.Code != c.code || !strings.Contains(text, c.want) {
			t.Errorf("%s: got %+v, want code %d and %q", c.args, got, c.code, c.want)
		}
	}
}
