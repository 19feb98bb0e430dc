package cli_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/gogears/gogears/examples/internal/cli"
	"github.com/gogears/gogears/gears"
	"github.com/gogears/gogears/internal/outfile"
)

// stuck ends one gear of two, and then is in the middle of its output, where it heeds nothing.
func stuck(ctx context.Context, cmd *cli.Command) error {
	rt, err := cmd.Start()
	if err != nil {
		return err
	}
	rt.Go(gears.Func("quick", func(*gears.Context) error { return nil }))
	if err := rt.Wait(ctx); err != nil {
		return err
	}
	rt.Go(gears.Func("slow", func(c *gears.Context) error { <-c.Context().Done(); return nil }))
	return outfile.Write(ctx, "out", nil, func(w io.Writer) error {
		fmt.Fprint(w, "half")
		time.Sleep(800 * time.Millisecond)
		fmt.Fprintln(cmd.Stdout, "writing")
		select {}
	})
}

func TestMain(m *testing.M) {
	if os.Getenv("CLI_TEST_CHILD") != "" {
		cli.Main("stuck", stuck)
	}
	m.Run()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func openTerminal(t *testing.T) (user, program *os.File) {
	t.Helper()
	user, err := os.OpenFile("/dev/ptmx", os.O_RDWR, 0)
	if err != nil {
		t.Skip(err)
	}
	must(t, unix.IoctlSetPointerInt(int(user.Fd()), unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetUint32(int(user.Fd()), unix.TIOCGPTN)
	must(t, err)
	program, err = os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|syscall.O_NOCTTY, 0)
	must(t, err)
	t.Cleanup(func() { user.Close() })
	return user, program
}

// screen is what a terminal shows after the text.
func screen(text string) (lines []string) {
	for line := range strings.Lines(text) {
		var shown string
		for part := range strings.SplitSeq(strings.TrimSuffix(line, "\n"), "\r") {
			shown = part + shown[min(len(part), len(shown)):]
		}
		lines = append(lines, strings.TrimRight(shown, " "))
	}
	return lines
}

// interrupt runs stuck on a terminal, and types Ctrl-C once that has shown all the words. It
// checks the exit code and the files, and returns all that was sent to the terminal.
func interrupt(t *testing.T, stderr io.Writer, words ...string) (text string) {
	t.Helper()
	user, program := openTerminal(t)
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	self, err := os.Executable()
	must(t, err)
	child := exec.CommandContext(ctx, self, "-device", "cpu", "-trace", "trace.txt")
	child.Dir, child.Env = t.TempDir(), append(os.Environ(), "CLI_TEST_CHILD=1", "TERM=xterm")
	child.Stdin, child.Stdout, child.Stderr = program, program, stderr
	if stderr == nil {
		child.Stderr = program
	}
	child.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	must(t, os.WriteFile(filepath.Join(child.Dir, "out"), []byte("old"), 0o600))
	if err := child.Start(); errors.Is(err, syscall.ENOEXEC) {
		t.Skip("an emulator cannot start this program")
	} else {
		must(t, err)
	}
	program.Close()

	for from, buffer := 0, make([]byte, 1024); ; {
		n, err := user.Read(buffer)
		if text += string(buffer[:n]); err != nil {
			break
		}
		for len(words) > 0 && strings.Contains(text[from:], words[0]) {
			from += strings.Index(text[from:], words[0])
			if words = words[1:]; len(words) == 0 {
				fmt.Fprint(user, "\x03")
			}
		}
	}
	if _ = child.Wait(); child.ProcessState.ExitCode() != 130 {
		t.Fatalf("%v after %q", child.ProcessState, text)
	}
	out, _ := os.ReadFile(filepath.Join(child.Dir, "out"))
	trace, _ := os.ReadFile(filepath.Join(child.Dir, "trace.txt"))
	if files, _ := os.ReadDir(child.Dir); len(files) != 2 || string(out) != "old" || !strings.Contains(string(trace), "slow") {
		t.Errorf("the folder has %v, the output %q, and the trace:\n%s", files, out, trace)
	}
	return text
}

func TestTheBarMakesWayForOutputAndCtrlC(t *testing.T) {
	t.Parallel()
	text := interrupt(t, nil, "writing", "[============            ]  50%", "1 gear")
	if got := strings.Join(screen(text), "\n"); got != "writing\nstuck: interrupted" {
		t.Errorf("the screen shows %q after %q", got, text)
	}
}

func TestThereIsNoBarInAFile(t *testing.T) {
	t.Parallel()
	var stderr strings.Builder
	if text := interrupt(t, &stderr, "writing"); stderr.String() != "stuck: interrupted\n" || strings.Contains(text, "[") {
		t.Errorf("standard error has %q, and the terminal %q", stderr.String(), text)
	}
}
