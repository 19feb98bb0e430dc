package trace

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/gogears/gogears/internal/outfile"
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

// Checkpoints are at least leastPause apart, and take one part in restRatio of the time.
const (
	leastPause = time.Second
	restRatio  = 100
)

// OpenFiles makes sure that the files can be written, by writing them.
func OpenFiles(r *Recorder, devices func() []string, names []string) (*Files, error) {
	f := &Files{recorder: r, devices: devices}
	err := claim(names, func(paths []string) error {
		f.paths = paths
		return f.write(false)
	})
	if err != nil {
		return nil, err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.timer = time.AfterFunc(leastPause, f.checkpoint)
	return f, nil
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
		write := func(w io.Writer) error { return take().Write(w, formats[extension(path)]) }
		if path != standardError {
			if err := outfile.Write(context.Background(), path, nil, write); err != nil {
				errs = append(errs, fmt.Errorf("trace file: %w", err))
			}
		} else if closed {
			errs = append(errs, take().Write(os.Stderr, Summary))
		}
	}
	return errors.Join(errs...)
}
