package trace

import (
	"bytes"
	"encoding/json"
	"testing"
	"time"

	"github.com/gogears/gogears/context"
)

// The tests that need a runtime are in another package, since gears imports this one.

// Follows returns, for each gear by name, the names of those that it follows.
func (t *Trace) Follows() map[string]map[string]bool {
	follows := map[string]map[string]bool{}
	for _, g := range t.gears {
		follows[g.name()] = map[string]bool{}
		for _, e := range g.follows {
			follows[g.name()][e.from.name()] = true
		}
	}
	return follows
}

// Text is the trace in a format.
func (t *Trace) Text(tb testing.TB, f Format) string {
	tb.Helper()
	var out bytes.Buffer
	if err := t.Write(&out, f); err != nil {
		tb.Fatal(err)
	}
	return out.String()
}

// A ChromeEvent is a line of a JSON trace.
type ChromeEvent struct {
	Ph, Name, Cat string
	Pid, Tid, ID  int
	Ts, Dur       float64
	Args          struct{ Name, Outcome string }
}

// Parse reads a JSON trace.
func Parse(tb testing.TB, text string) []ChromeEvent {
	tb.Helper()
	var file struct{ TraceEvents []ChromeEvent }
	if err := json.Unmarshal([]byte(text), &file); err != nil {
		tb.Fatalf("%v in\n%s", err, text)
	}
	return file.TraceEvents
}

// Ran is the event of a plain gear, with times in microseconds.
func Ran(name string, id uint64, lane int, from, to int) *context.Event {
	start, end := time.Duration(from)*time.Microsecond, time.Duration(to)*time.Microsecond
	return &context.Event{Name: name, ID: id, Lane: lane, Start: start, End: end, Reported: end, Busy: end - start, Together: 1}
}
