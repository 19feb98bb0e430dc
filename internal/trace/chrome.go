package trace

import (
	"bufio"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// A chromeWriter writes the Trace Event Format of Chrome and Perfetto, an event to a line. A device is
// a process there, and a track a thread.
type chromeWriter struct {
	*bufio.Writer
	threads map[track]int
	quoted  map[string]string
	line    []byte
	arrows  int // so far, for their IDs
}

func (t *Trace) writeJSON(out *bufio.Writer) {
	w, l := &chromeWriter{Writer: out, threads: map[track]int{}, quoted: map[string]string{}}, t.layOut()
	fmt.Fprintf(w, `{"otherData":{%q:%s},"displayTimeUnit":"ns","traceEvents":[`+"\n", signature, w.quote(strings.Join(t.notes, " ")))
	fmt.Fprint(w, `{"ph":"M","pid":1,"name":"process_name","args":{"name":"CPU"}}`)
	for i, k := range l.tracks {
		if w.threads[k] = i + 1; k.device > 0 && (i == 0 || l.tracks[i-1].device != k.device) {
			w.describe(k, "process_name", "name", w.quote(t.deviceName(k.device)))
			w.describe(k, "process_sort_index", "sort_index", strconv.Itoa(k.device))
		}
		w.describe(k, "thread_name", "name", w.quote(k.String()))
		w.describe(k, "thread_sort_index", "sort_index", strconv.Itoa(i))
	}
	for _, note := range t.notes { // where a viewer shows them
		if len(l.bars) > 0 {
			w.begin("i", note, l.bars[0], l.bars[0].start)
			w.end(`,"s":"g"`)
		}
	}
	for _, b := range l.bars {
		w.bar(b)
	}
	l.arrows(t, w.arrow)
	fmt.Fprint(w, "\n]}\n")
}

func (w *chromeWriter) quote(s string) string {
	quoted, ok := w.quoted[s]
	if !ok {
		text, _ := json.Marshal(s) // no string fails
		quoted, w.quoted[s] = string(text), string(text)
	}
	return quoted
}

func (w *chromeWriter) describe(k track, what, key, value string) {
	fmt.Fprintf(w, ",\n"+`{"ph":"M","pid":%d,"tid":%d,"name":%q,"args":{%q:%s}}`, k.device+1, w.threads[k], what, key, value)
}

func (w *chromeWriter) text(s string) { w.line = append(w.line, s...) }

func (w *chromeWriter) number(key string, n int) {
	w.line = strconv.AppendInt(append(w.line, key...), int64(n), 10)
}

// time writes microseconds, exactly.
func (w *chromeWriter) time(key string, d time.Duration) {
	w.line = strconv.AppendInt(append(w.line, key...), int64(d/1000), 10)
	w.line = append(w.line, '.', '0'+byte(d/100%10), '0'+byte(d/10%10), '0'+byte(d%10))
}

func (w *chromeWriter) begin(phase, name string, on *bar, at time.Duration) {
	w.line = append(append(w.line[:0], ",\n"+`{"ph":"`...), phase...)
	w.text(`","name":`)
	w.text(w.quote(name))
	w.number(`,"pid":`, on.device+1)
	w.number(`,"tid":`, w.threads[on.track])
	w.time(`,"ts":`, at)
}

func (w *chromeWriter) end(rest string) {
	w.line = append(append(w.line, rest...), '}')
	_, _ = w.Write(w.line) // Flush has the error
}

func (w *chromeWriter) bar(b *bar) {
	w.begin("X", b.title(), b, b.start)
	w.time(`,"dur":`, b.end-b.start)
	w.text(`,"cat":"` + b.kind.String() + `","args":{`)
	if len(b.gears) > 0 {
		w.number(`"gear":`, b.gears[0].number)
	} else {
		w.number(`"bytes":`, b.bytes)
	}
	if b.together > 1 {
		w.number(`,"together":`, b.together)
	}
	if b.indices > 0 {
		w.number(`,"indices":`, b.indices)
	}
	if outcome := b.outcome(); outcome != "" {
		w.text(`,"outcome":` + w.quote(outcome))
	}
	w.end("}")
}

// arrow starts just inside the end of one bar, since viewers bind it to the bar at that time.
func (w *chromeWriter) arrow(from, to *bar) {
	leaves := max(min(from.end-time.Nanosecond, to.start), from.start)
	if leaves > to.start {
		return // the error of a GPU's clock is larger than the gap
	}
	w.arrows++
	w.begin("s", "follows", from, leaves)
	w.number(`,"cat":"order","id":`, w.arrows)
	w.end("")
	w.begin("f", "follows", to, to.start)
	w.number(`,"cat":"order","id":`, w.arrows)
	w.end(`,"bp":"e"`)
}
