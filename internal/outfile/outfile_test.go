//go:build unix

package outfile_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/gogears/gogears/internal/outfile"
)

func writeNew(w io.Writer) error {
	_, err := io.WriteString(w, "new")
	return err
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// withOldFile moves to a folder that holds only the file "out".
func withOldFile(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.WriteFile("out", []byte("old"), 0o644))
}

func wantFile(t *testing.T, path, want string) {
	t.Helper()
	if got, err := os.ReadFile(path); string(got) != want {
		t.Errorf("%s holds %q (%v), want %q", path, got, err, want)
	}
}

func wantUntouched(t *testing.T) {
	t.Helper()
	wantFile(t, "out", "old")
	if entries, _ := os.ReadDir("."); len(entries) != 1 {
		t.Errorf("the folder holds %v", entries)
	}
}

func TestDashIsStandardOutput(t *testing.T) {
	var stdout strings.Builder
	must(t, outfile.Write(t.Context(), "-", &stdout, writeNew))
	if stdout.String() != "new" {
		t.Errorf("got %q", stdout.String())
	}
}

func TestFailureLeavesTheOldFile(t *testing.T) {
	withOldFile(t)
	failure := errors.New("failure")
	for _, path := range []string{"out", "absent"} {
		err := outfile.Write(t.Context(), path, nil, func(w io.Writer) error { return errors.Join(writeNew(w), failure) })
		if !errors.Is(err, failure) {
			t.Errorf("got %v", err)
		}
	}
	wantUntouched(t)
}

func TestInterruptLeavesTheOldFile(t *testing.T) {
	withOldFile(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	err := outfile.Write(ctx, "out", nil, func(w io.Writer) error {
		must(t, writeNew(w))
		cancel()
		// The temporary file goes even while this does not return.
		for entries, _ := os.ReadDir("."); len(entries) > 1; entries, _ = os.ReadDir(".") {
			time.Sleep(time.Millisecond)
		}
		return nil
	})
	if err == nil {
		t.Error("no error")
	}
	wantUntouched(t)
}

func TestModes(t *testing.T) {
	withOldFile(t)
	defer syscall.Umask(syscall.Umask(0o027))
	must(t, os.Chmod("out", 0o606))
	for path, want := range map[string]fs.FileMode{"out": 0o606, "fresh": 0o640} {
		must(t, outfile.Write(t.Context(), path, nil, writeNew))
		wantFile(t, path, "new")
		info, err := os.Stat(path)
		must(t, err)
		if info.Mode() != want {
			t.Errorf("%s has mode %v, want %v", path, info.Mode(), want)
		}
	}
}

func TestOwnerIsKept(t *testing.T) {
	withOldFile(t)
	if os.Chown("out", 12, 34) != nil {
		t.Skip("only root can give a file away")
	}
	must(t, outfile.Write(t.Context(), "out", nil, writeNew))
	var stat syscall.Stat_t
	must(t, syscall.Stat("out", &stat))
	if stat.Uid != 12 || stat.Gid != 34 {
		t.Errorf("owner %d:%d", stat.Uid, stat.Gid)
	}
}

func TestReadOnlyFileIsRefused(t *testing.T) {
	if os.Getuid() == 0 {
		t.Skip("root may write any file")
	}
	withOldFile(t)
	must(t, os.Chmod("out", 0o444))
	if err := outfile.Write(t.Context(), "out", nil, writeNew); !errors.Is(err, fs.ErrPermission) {
		t.Errorf("got %v", err)
	}
	wantUntouched(t)
}

func TestLinksAreFollowed(t *testing.T) {
	withOldFile(t)
	must(t, os.Mkdir("sub", 0o755))
	for _, target := range []string{"out", "absent"} {
		link := "sub/to-" + target
		must(t, os.Symlink("../"+target, link))
		must(t, outfile.Write(t.Context(), link, nil, writeNew))
		wantFile(t, target, "new")
		_, err := os.Readlink(link)
		must(t, err)
	}
}

func TestUnusablePathsAreNamed(t *testing.T) {
	withOldFile(t)
	must(t, os.Symlink("loop", "loop"))
	for _, path := range []string{"loop", ".", "absent/", "absent/out", "out/under"} {
		if err := outfile.Write(t.Context(), path, nil, writeNew); err == nil || !strings.HasPrefix(err.Error(), "write "+path+": ") {
			t.Errorf("%s: got %v", path, err)
		}
	}
}

func TestPipeIsWrittenDirectly(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, syscall.Mkfifo("pipe", 0o600))
	done := make(chan error)
	go func() { done <- outfile.Write(t.Context(), "pipe", nil, writeNew) }()
	wantFile(t, "pipe", "new")
	must(t, <-done)
}

func TestDescriptorKeepsWhatItHolds(t *testing.T) {
	withOldFile(t)
	f, err := os.OpenFile("out", os.O_WRONLY|os.O_APPEND, 0)
	must(t, err)
	defer f.Close()
	must(t, outfile.Write(t.Context(), fmt.Sprint("/dev/fd/", f.Fd()), nil, writeNew))
	_, err = f.WriteString("more")
	must(t, err)
	wantFile(t, "out", "oldnewmore")
}
