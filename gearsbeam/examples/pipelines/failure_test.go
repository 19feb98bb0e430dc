package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/iotest"

	"github.com/apache/beam/sdks/v2/go/pkg/beam/io/filesystem"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/io/filesystem/local"

	"github.com/gogears/gogears/gearsbeam/examples/internal/files"
)

var errPlanted = errors.New("planted")

func init() {
	filesystem.Register("faulty", func(ctx context.Context) filesystem.Interface { return faulty{local.New(ctx)} })
}

// faulty is the local file system, under a scheme. It counts the files that are opened or
// renamed, and spoils the one with which countdown reaches zero.
type faulty struct{ local filesystem.Interface }

var (
	countdown atomic.Int64
	// attempt is in every path, since bundles of a failed pipeline may run on beside the next.
	attempt atomic.Int64
	// misread makes a spoilt read give zeros, and not an error.
	misread atomic.Bool
)

func scheme() string { return fmt.Sprint("faulty://", attempt.Load(), "@") }

func spoilt(path string) bool { return !strings.HasPrefix(path, scheme()) || countdown.Add(-1) == 0 }

func bare(path string) string { return path[strings.Index(path, "@")+1:] }

func (faulty) Close() error { return nil }

func (f faulty) List(ctx context.Context, pattern string) ([]string, error) {
	paths, err := f.local.List(ctx, bare(pattern))
	for i := range paths {
		paths[i] = scheme() + paths[i]
	}
	return paths, err
}

func (f faulty) Size(ctx context.Context, path string) (int64, error) {
	return f.local.Size(ctx, bare(path))
}

// OpenRead's files cannot seek, like those of an object store.
func (faulty) OpenRead(_ context.Context, path string) (io.ReadCloser, error) {
	contents, err := os.ReadFile(bare(path))
	if filepath.Base(path) != files.Manifest && spoilt(path) {
		if !misread.Load() {
			return io.NopCloser(iotest.ErrReader(errPlanted)), nil
		}
		clear(contents)
	}
	return io.NopCloser(bytes.NewReader(contents)), err
}

func (f faulty) OpenWrite(ctx context.Context, path string) (io.WriteCloser, error) {
	if spoilt(path) {
		return nil, errPlanted
	}
	return f.local.OpenWrite(ctx, bare(path))
}

func (faulty) Rename(_ context.Context, from, to string) error {
	if spoilt(from) {
		return errPlanted
	}
	return os.Rename(bare(from), bare(to))
}

func (faulty) Remove(_ context.Context, path string) error { return os.Remove(bare(path)) }

// failAt runs a command whose nth use of a file goes wrong, and returns what is then to be seen.
func failAt(t *testing.T, n int64, c command, run func(command, context.Context) error) (reached bool, visible []string, err error) {
	out := filepath.Join(t.TempDir(), "out")
	c.in, c.out = scheme()+c.in, scheme()+out
	countdown.Store(n)
	err = run(c, t.Context())
	attempt.Add(1)
	return countdown.Load() <= 0, slices.DeleteFunc(namesIn(out), func(name string) bool { return name[0] == '.' }), err
}

// wantCause lets Prism report the last step's failure in place of the first.
func wantCause(t *testing.T, err error, words string) {
	t.Helper()
	if !strings.Contains(fmt.Sprint(err), "an earlier step failed") {
		wantFailure(t, err, words)
	}
}

func ascending(n int) []int64 {
	keys := make([]int64, n)
	for i := range keys {
		keys[i] = int64(i + 1)
	}
	return keys
}

func TestNoFailureLeavesAManifest(t *testing.T) {
	pictures := newCommand(t)
	for _, name := range []string{"a", "b"} {
		must(t, os.WriteFile(filepath.Join(pictures.in, name), []byte("P5 2 1 255\nab"), 0o666))
	}
	for _, job := range []struct {
		command
		run func(command, context.Context) error
	}{{keyCommand(t, ascending(2000)), command.sort}, {pictures, command.filter}} {
		for n := int64(1); ; n++ {
			reached, visible, err := failAt(t, n, job.command, job.run)
			if !reached {
				if err != nil || len(visible) != 3 {
					t.Fatalf("with no fault: %v, and the folder holds %q", err, visible)
				}
				break
			}
			wantCause(t, err, errPlanted.Error())
			if slices.Contains(visible, files.Manifest) {
				t.Errorf("after fault %d the folder holds %q", n, visible)
			}
		}
	}
}

func TestSortNoticesKeysThatChangeUnderIt(t *testing.T) {
	misread.Store(true)
	defer misread.Store(false)
	// The claim is written, and then the sample is read. With a share's keys missing from that, a range gets too many.
	for words, keys := range map[string]int{"are not the 1000 sampled": 1000, "more than the share": 7 * 2048} {
		c := keyCommand(t, ascending(keys))
		_, visible, err := failAt(t, 2, c, command.sort)
		if wantCause(t, err, words); len(visible) > 0 {
			t.Errorf("the folder holds %q", visible)
		}
	}
}

func TestPublishingCanBeRetried(t *testing.T) {
	for n := int64(1); n <= 5; n++ {
		folder := t.TempDir()
		countdown.Store(0)
		out := files.NewOutput(scheme() + folder)
		must(t, out.Claim(t.Context()))
		var staged []files.File
		for _, name := range []string{"a", "b", "an attempt that Beam dropped"} {
			hidden, err := out.Stage(t.Context(), func(io.Writer) error { return nil })
			must(t, err)
			staged = append(staged, files.File{Staged: hidden, Name: name})
		}
		countdown.Store(n)
		_ = out.Publish(t.Context(), staged[:2], "") // the last time, this succeeds too
		countdown.Store(0)
		must(t, out.Publish(t.Context(), staged[:2], ""))
		if names := namesIn(folder); !slices.Equal(names, []string{files.Manifest, "a", "b"}) {
			t.Errorf("after fault %d the folder holds %q", n, names)
		}
	}
}

func TestOneRunHasAFolderAtATime(t *testing.T) {
	c := keyCommand(t, []int64{1})
	other := files.NewOutput(c.out)
	must(t, other.Claim(t.Context()))
	wantFailure(t, c.sort(t.Context()), "another run is writing")
	if names := namesIn(c.out); !slices.Equal(names, []string{other.Prefix}) {
		t.Errorf("the folder holds %q", names)
	}

	must(t, other.Sweep(t.Context()))
	wantFailure(t, other.Publish(t.Context(), nil, ""), "lost its claim")
	must(t, c.sort(t.Context()))
}

func TestTheFirstCauseIsReported(t *testing.T) {
	failures := &causes{Handler: slog.DiscardHandler}
	defer slog.SetDefault(slog.Default())
	slog.SetDefault(slog.New(failures))
	_, _, err := failAt(t, 2, keyCommand(t, ascending(7)), command.sort)
	if got := failures.explain(err); !strings.HasPrefix(got, "reading ") || !strings.HasSuffix(got, errPlanted.Error()) {
		t.Errorf("got %q", got)
	}
}
