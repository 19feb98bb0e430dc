package gears

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	meta "github.com/gogears/gogears/context"
	"github.com/gogears/gogears/internal/trace"
)

// WithTrace records what the runtime does, for [Runtime.WriteTrace] and for the files, which
// [Runtime.Close] completes. A name that ends in .json gets a [TraceJSON], one in .dot or .gv a
// [TraceDOT], and one in .txt a [TraceSummary]; "-" is a summary on standard error. If all the
// names given are empty, as an unset flag is, the option does nothing.
//
// The environment variable GEARS_TRACE lists more files, separated as in PATH. A second runtime
// that asks for run.json gets run.2.json, and %p in a name stands for the process's ID. [New]
// fails if a file has another ending, cannot be written, or exists and is not a trace.
func WithTrace(files ...string) Option {
	named := slices.DeleteFunc(slices.Clone(files), func(name string) bool { return name == "" })
	return func(s *settings) {
		s.traced, s.traceFiles = s.traced || len(files) == 0 || len(named) > 0, append(s.traceFiles, named...)
	}
}

// A TraceFormat is a way of showing what a runtime has done.
type TraceFormat uint8

// The formats.
const (
	// TraceJSON is a timeline for Perfetto and chrome://tracing.
	TraceJSON = TraceFormat(trace.JSON)
	// TraceDOT is the graph of gears, for Graphviz.
	TraceDOT = TraceFormat(trace.DOT)
	// TraceSummary is a table of times and bytes by gear, and the critical path.
	TraceSummary = TraceFormat(trace.Summary)
)

// tracing is a Runtime's recorder and its files. Either may be nil.
type tracing struct {
	recorder *trace.Recorder
	files    *trace.Files
}

// record adds the recorder, if one is wanted. It is the innermost meta gear.
func (s *settings) record() *trace.Recorder {
	if files := filepath.SplitList(os.Getenv("GEARS_TRACE")); len(files) > 0 {
		WithTrace(files...)(s)
	}
	if !s.traced {
		return nil
	}
	r := trace.NewRecorder(s.cpus, trace.Budget)
	s.metaGears = append(s.metaGears, meta.MetaGear{After: r.After, Timed: true})
	return r
}

func (rt *Runtime) openTraceFiles(names []string) (err error) {
	if len(names) > 0 {
		rt.tracing.files, err = trace.OpenFiles(rt.tracing.recorder, rt.deviceNames, names)
	}
	return err
}

// deviceNames are empty for those that have not been opened.
func (rt *Runtime) deviceNames() []string {
	names := make([]string, len(rt.devices))
	for i, device := range rt.devices {
		if rt.graph.Opened(meta.Place(i + 1)) {
			names[i] = device.Name()
		}
	}
	return names
}

// WriteTrace writes what has been recorded so far: the latest 16 MiB of events, and the totals
// of all. It may be called at any time, also after Close. It needs [WithTrace].
func (rt *Runtime) WriteTrace(w io.Writer, format TraceFormat) error {
	if rt.tracing.recorder == nil {
		return fmt.Errorf("%w: nothing has been recorded; pass gears.WithTrace() to gears.New", ErrInvalid)
	}
	return rt.tracing.recorder.Trace(rt.deviceNames(), rt.inner().Closed()).Write(w, trace.Format(format))
}
