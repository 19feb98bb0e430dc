package trace

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"
)

// Files keeps a runtime's trace in files. A program may end without closing its runtime, so
// they are rewritten now and then, and each is replaced in one step.
type Files struct {
	recorder *Recorder
	devices  func() []string
	paths    []string

	mu      sync.Mutex
	timer   *time.Timer // nil once closed
	written int64       // events
}

const (
	// Checkpoints are at least leastPause apart, and take one part in restRatio of the time.
	leastPause = time.Second
	restRatio  = 100
	// standardError stands for no file, but a summary there at the end.
	standardError = "-"
)

// claims counts the runtimes of this process that have asked for each file.
var claims struct {
	sync.Mutex
	count map[string]int
}

// OpenFiles makes sure that the files can be written, by writing them.
func OpenFiles(r *Recorder, devices func() []string, names []string) (*Files, error) {
	f := &Files{recorder: r, devices: devices}
	empty := r.Trace(nil, false)
	for _, name := range names {
		path, err := claim(name, empty)
		if err != nil {
			return nil, fmt.Errorf("trace file %s: %w", name, err)
		}
		f.paths = append(f.paths, path)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.timer = time.AfterFunc(leastPause, f.checkpoint)
	return f, nil
}

// claim returns the path that this runtime is to use for a name, and writes a first trace there.
func claim(name string, first *Trace) (path string, err error) {
	if name == standardError {
		return name, nil
	}
	// The program may change its directory.
	if path, err = filepath.Abs(strings.ReplaceAll(name, "%p", strconv.Itoa(os.Getpid()))); err != nil {
		return "", err
	}
	claims.Lock()
	defer claims.Unlock()
	if claims.count == nil {
		claims.count = map[string]int{}
	}
	numbered := path
	if n := claims.count[path] + 1; n > 1 {
		ext := filepath.Ext(path)
		numbered = fmt.Sprintf("%s.%d%s", strings.TrimSuffix(path, ext), n, ext)
	}
	if err := replaceable(numbered); err != nil {
		return "", err
	}
	if err := replace(numbered, first); err != nil {
		return "", err
	}
	claims.count[path]++
	return numbered, nil
}

// replaceable keeps a mistyped name from costing the user a file.
func replaceable(path string) error {
	switch info, err := os.Stat(path); {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return fmt.Errorf("%s is not a regular file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	start, err := io.ReadAll(io.LimitReader(file, 32))
	if len(start) > 0 && !bytes.Contains(start, []byte(signature)) {
		return fmt.Errorf("%w, and is not a trace; remove it, or give another name", &fs.PathError{Op: "replace", Path: path, Err: fs.ErrExist})
	}
	return err
}

func formatOf(path string) Format {
	switch strings.ToLower(filepath.Ext(path)) {
	case ".dot", ".gv":
		return DOT
	case ".txt":
		return Summary
	}
	return JSON
}

func (f *Files) checkpoint() {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.timer == nil {
		return
	}
	began := time.Now()
	if events := f.recorder.count(); events != f.written && f.write(false) == nil { // Close reports an error that lasts
		f.written = events
	}
	f.timer.Reset(max(leastPause, restRatio*time.Since(began)))
}

// Close writes the files for the last time.
func (f *Files) Close() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.timer.Stop()
	f.timer = nil
	return f.write(true)
}

func (f *Files) write(closed bool) error {
	take := sync.OnceValue(func() *Trace { return f.recorder.Trace(f.devices(), closed) })
	var errs []error
	for _, path := range f.paths {
		if path != standardError {
			if err := replace(path, take()); err != nil {
				errs = append(errs, fmt.Errorf("trace file %s: %w", path, err))
			}
		} else if closed {
			errs = append(errs, take().Write(os.Stderr, Summary))
		}
	}
	return errors.Join(errs...)
}

func replace(path string, t *Trace) error {
	format := formatOf(path)
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	// Not os.CreateTemp, whose files only their owner can read.
	draft := fmt.Sprintf("%s.%d.tmp", path, time.Now().UnixNano())
	file, err := os.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	if err = errors.Join(t.Write(file, format), file.Close()); err == nil {
		err = os.Rename(draft, path)
	}
	if err != nil {
		_ = os.Remove(draft) // the first error is the cause
	}
	return err
}
