package trace

import (
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

// maxName is the most bytes of a name that a table or a graph shows.
const maxName = 200

// shorten leaves at most so many bytes, and splits no character.
func shorten(s string, most int) string {
	if len(s) <= most {
		return s
	}
	cut := most - len("…")
	for back := 1; back < utf8.UTFMax && !utf8.RuneStart(s[cut]); back++ {
		cut--
	}
	return s[:cut] + "…"
}

// printable writes as Go would whatever in a name could break a line or steer a terminal.
func printable(name string) string {
	if name == "" {
		return "(unnamed)"
	}
	var b strings.Builder
	for name = shorten(name, maxName); name != ""; {
		r, n := utf8.DecodeRuneInString(name)
		if r == utf8.RuneError && n == 1 || !strconv.IsPrint(r) {
			b.WriteString(strings.Trim(strconv.Quote(name[:n]), `"`))
		} else {
			b.WriteRune(r)
		}
		name = name[n:]
	}
	return b.String()
}

func scaled(n float64, step float64, units ...string) string {
	for len(units) > 1 && n >= step {
		n, units = n/step, units[1:]
	}
	if n >= 100 {
		return fmt.Sprintf("%.0f %s", n, units[0])
	}
	return fmt.Sprintf("%.3g %s", n, units[0])
}

func timeText(d time.Duration) string { return scaled(float64(d), 1000, "ns", "µs", "ms", "s") }

func bytesText(n int64) string { return scaled(float64(n), 1024, "B", "KiB", "MiB", "GiB", "TiB") }
