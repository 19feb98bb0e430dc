package trace

import (
	"errors"
	"fmt"
	"html"
	"os/exec"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/gogears/gogears/context"
)

func heap() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func TestALongRunKeepsItsEndAndItsTotals(t *testing.T) {
	const budget, n = 4 * pageBytes, 100_000
	for kind, name := range map[string]func(int) string{
		"one name":   func(int) string { return "step" },
		"many names": func(i int) string { return fmt.Sprint("step ", i, strings.Repeat(".", 100)) },
	} {
		before, r := heap(), NewRecorder(2, budget)
		r.After(Ran("early", n, 1, 0, 1)) // on a page that never fills
		for i := range n {
			r.After(Ran(name(i), uint64(i), 0, 2*i, 2*i+1))
		}
		if grown := heap() - before; grown > 5*budget {
			t.Errorf("%s: %d bytes are kept, with a budget of %d", kind, grown, budget)
		}
		got := r.Trace(nil, true)
		for i, g := range got.gears {
			if g.id != uint64(n-len(got.gears)+i) {
				t.Fatalf("%s: gear %d of the %d kept is %d", kind, i, len(got.gears), g.id)
			}
		}
		var busy time.Duration
		for _, row := range got.totals.rows {
			busy += row.busy
		}
		if gears, _ := got.totals.counts(); gears != n+1 || busy != (n+1)*time.Microsecond || len(got.gears) < 1000 {
			t.Errorf("%s: %d gears are kept, and the totals have %d, busy for %v", kind, len(got.gears), gears, busy)
		}
		for f := range Summary + 1 {
			if want := fmt.Sprint(n+1-len(got.gears), " gears and 0 transfers, up to"); !strings.Contains(got.Text(t, f), want) {
				t.Errorf("%s: format %d does not say %q", kind, f, want)
			}
		}
	}
}

func TestTheCriticalPathIsTheLongestInTimeNotInGears(t *testing.T) {
	r := NewRecorder(2, Budget)
	after := func(e *context.Event, ids ...uint64) {
		e.After = ids
		r.After(e)
	}
	after(Ran("first", 1, 0, 0, 10))
	after(Ran("quick", 2, 0, 10, 11), 1)
	after(Ran("quick", 3, 0, 11, 12), 2)
	after(Ran("slow", 4, 1, 10, 50), 1)
	after(Ran("last", 5, 0, 90, 100), 3, 4)
	want := `gogears trace: 5 gears and 0 transfers

gear   on   count  failed  skipped  busy   each   critical  uploaded  downloaded
slow   CPU  1      -       -        40 µs  40 µs  40 µs     -         -
first  CPU  1      -       -        10 µs  10 µs  10 µs     -         -
last   CPU  1      -       -        10 µs  10 µs  10 µs     -         -
quick  CPU  2      -       -        2 µs   1 µs   -         -         -

critical path: 60 µs of 100 µs, through 3 gears
  first → slow → last
`
	if got := r.Trace(nil, true).Text(t, Summary); got != want {
		t.Errorf("got\n%s", got)
	}
}

var hostileNames = []string{
	`"]; evil [label="x`, `back\`, `\N\G\l`, "line\nbreak\r\t", "\x1b[2J\x00", "<b>&amp;&#65;</b>", `"},{"ph":"X`, "\xff\xfe", "%s%!", "a\u202eb\u2028", "日本語",
	strings.Repeat("é", 20_000),
}

// named is a trace in which a gear, its error and a device have the name.
func named(name string) *Trace {
	r, e := NewRecorder(1, Budget), Ran(name, 1, 0, 0, 1)
	e.Err, e.Device = errors.New(name), 1
	r.After(e)
	return r.Trace([]string{name}, true)
}

var dotNode = regexp.MustCompile(`^\tg0 \[label="((?:[^"\\]|\\["\\])*)\\nfailed", fillcolor=lightsalmon, color=firebrick, penwidth=2\]$`)

func FuzzNamesStayText(f *testing.F) {
	for _, name := range hostileNames {
		f.Add(name)
	}
	f.Fuzz(func(t *testing.T, name string) {
		if name == "" {
			return
		}
		trace, plain := named(name), named("plain")
		events := Parse(t, trace.Text(t, JSON))
		if got := events[len(events)-1].Name; len(events) != len(Parse(t, plain.Text(t, JSON))) || got != string([]rune(name)) {
			t.Errorf("JSON has %d events, the last named %q", len(events), got)
		}
		for _, format := range []Format{DOT, Summary} {
			text := trace.Text(t, format)
			steers := func(r rune) bool { return r != '\n' && r != '\t' && !unicode.IsPrint(r) }
			if strings.Count(text, "\n") != strings.Count(plain.Text(t, format), "\n") || !utf8.ValidString(text) || strings.ContainsFunc(text, steers) {
				t.Errorf("format %d is broken:\n%q", format, text)
			}
		}
		line := strings.Split(trace.Text(t, DOT), "\n")[5]
		match := dotNode.FindStringSubmatch(line)
		if match == nil || html.UnescapeString(strings.NewReplacer(`\\`, `\`, `\"`, `"`).Replace(match[1])) != printable(name) {
			t.Errorf("the node is %q", line)
		}
	})
}

func TestGraphvizShowsNamesAsTheyAre(t *testing.T) {
	if _, err := exec.LookPath("dot"); err != nil || testing.Short() {
		t.Skip("this needs Graphviz, and no -short")
	}
	r := NewRecorder(1, Budget)
	for i, name := range hostileNames {
		r.After(Ran(name, uint64(i+1), 0, 0, 1))
	}
	dot := exec.CommandContext(t.Context(), "dot", "-Tsvg")
	dot.Stdin = strings.NewReader(r.Trace(nil, true).Text(t, DOT))
	svg, err := dot.Output()
	if nodes := strings.Count(string(svg), `class="node"`); err != nil || nodes != len(hostileNames) {
		t.Fatalf("%d nodes, and the error %v", nodes, err)
	}
	for _, name := range hostileNames {
		if !strings.Contains(html.UnescapeString(string(svg)), ">"+printable(name)+"</text>") {
			t.Errorf("%q is not shown", printable(name))
		}
	}
}
