// Package outfile writes a file so that a failure loses nothing.
package outfile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
)

// Write calls write with a writer for path, or with stdout if path is "-".
//
// A regular file is replaced only once write has succeeded and the bytes are on
// disk, and it keeps its mode, its owner and the symbolic links that lead to
// it. Devices, pipes and open descriptors such as /dev/stdout are written
// directly. When ctx ends, writing fails and no temporary file is left.
func Write(ctx context.Context, path string, stdout io.Writer, write func(io.Writer) error) error {
	heeding := func(w io.Writer) error { return write(interruptible{ctx, w}) }
	if path == "-" {
		return heeding(stdout)
	}
	if err := writePath(ctx, path, heeding); err != nil {
		return fmt.Errorf("write %s: %w", path, cause(err))
	}
	return nil
}

func writePath(ctx context.Context, path string, write func(io.Writer) error) error {
	old, err := os.Stat(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	target, descriptor, err := follow(path)
	if err != nil {
		return err
	}
	if old == nil {
		return replace(ctx, target, nil, write)
	}
	if stream := standardStream(old); descriptor && stream != nil {
		return write(stream)
	}
	// Opening also proves that the file may be written, which a rename would not ask.
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	if descriptor || !old.Mode().IsRegular() {
		return cmp.Or(write(f), f.Close())
	}
	f.Close()
	return replace(ctx, target, old, write)
}

// follow resolves symbolic links, including a last one whose target does not
// exist yet. It stops at a name for an open descriptor. The caller has ruled
// out a cycle.
func follow(path string) (target string, descriptor bool, err error) {
	for {
		dir, name := filepath.Split(path)
		if dir, err = filepath.EvalSymlinks(dir + "."); err != nil {
			return "", false, err
		}
		path = filepath.Join(dir, name)
		if proc, _ := filepath.Match("/proc/*/fd", dir); proc || dir == "/dev/fd" {
			return path, true, nil
		}
		link, notLink := os.Readlink(path)
		if notLink != nil {
			return path, false, nil //nolint:nilerr // The chain ends here.
		}
		if path = link; !filepath.IsAbs(link) {
			// Join would cancel a ".." against a link that comes before it.
			path = dir + string(filepath.Separator) + link
		}
	}
}

// standardStream finds the process's own stream for a file. Opening it again
// would give a second offset, and is refused for a socket.
func standardStream(file fs.FileInfo) *os.File {
	for _, stream := range []*os.File{os.Stdout, os.Stderr} {
		if info, err := stream.Stat(); err == nil && os.SameFile(info, file) {
			return stream
		}
	}
	return nil
}

// replace writes a file beside path and renames it. old is nil if path is new.
func replace(ctx context.Context, path string, old fs.FileInfo, write func(io.Writer) error) error {
	if err := context.Cause(ctx); err != nil {
		return err
	}
	mode := fs.FileMode(0o666)
	if old != nil {
		mode = 0o600
	}
	temporary := filepath.Join(filepath.Dir(path), fmt.Sprintf(".%016x.tmp", rand.Uint64()))
	f, err := os.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return fmt.Errorf("create a file in %s: %w", filepath.Dir(path), cause(err))
	}
	discard := func() {
		f.Close()
		os.Remove(temporary)
	}
	defer discard()
	defer context.AfterFunc(ctx, discard)() // the process may end before write returns

	if err := write(f); err != nil {
		return err
	}
	if old != nil {
		keepOwner(f, old)
		if err := f.Chmod(old.Mode()); err != nil {
			return err
		}
	}
	if err := cmp.Or(f.Sync(), f.Close(), context.Cause(ctx)); err != nil {
		return err
	}
	return os.Rename(temporary, path)
}

type interruptible struct {
	ctx context.Context
	w   io.Writer
}

func (i interruptible) Write(p []byte) (int, error) {
	if err := context.Cause(i.ctx); err != nil {
		return 0, err
	}
	return i.w.Write(p)
}

// cause drops the path from an error, since it may be that of the temporary file.
func cause(err error) error {
	if e, ok := err.(*fs.PathError); ok { //nolint:errorlint // A wrapped error already has its context.
		return e.Err
	}
	return err
}
