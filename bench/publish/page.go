package main

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/gogears/gogears/bench/internal/harness"
)

var slot = regexp.MustCompile(`(?m)^(<!-- (\S+): (.+) -->\n)(?:(!\[.*\]\(([\w-]+\.svg)\)\n)|(?:\|.*\n)*)`)

// fill returns the page with new tables, and its new charts by file name.
func fill(page string, runs map[string][]harness.Row) (text string, charts map[string]string, err error) {
	charts = map[string]string{}
	text = slot.ReplaceAllStringFunc(page, func(old string) string {
		m := slot.FindStringSubmatch(old)
		marker, name, pattern, image, file := m[1], m[2], m[3], m[4], m[5]
		rows, given := runs[name]
		if !given {
			return old
		}
		chosen, failure := choose(rows, pattern)
		if err = cmp.Or(err, failure); image == "" {
			return marker + table(chosen)
		}
		charts[file] = chart(chosen)
		return old
	})
	return text, charts, err
}

// A comparison is the rows of one case at one size.
type comparison []harness.Row

// choose keeps the cases in the order of the run, and sorts each one's sizes.
func choose(rows []harness.Row, pattern string) (chosen []comparison, err error) {
	wanted, err := regexp.Compile("^(?:" + pattern + ")$")
	if err != nil {
		return nil, err
	}
	var cases []string
	for _, row := range rows {
		row.Case = strings.TrimSuffix(row.Case, "/sweep")
		if !wanted.MatchString(row.Case + " " + harness.FormatSize(row.Size)) {
			continue
		}
		at := slices.IndexFunc(chosen, func(c comparison) bool { return c[0].Case == row.Case && c[0].Size == row.Size })
		if at < 0 {
			at, chosen, cases = len(chosen), append(chosen, nil), append(cases, row.Case)
		}
		chosen[at] = append(chosen[at], row)
	}
	if len(chosen) == 0 {
		return nil, fmt.Errorf("no row matches %s", pattern)
	}
	slices.SortFunc(chosen, func(a, b comparison) int {
		return cmp.Or(slices.Index(cases, a[0].Case)-slices.Index(cases, b[0].Case), a[0].Size-b[0].Size)
	})
	return chosen, nil
}

// isVariant reports whether a peer is our own side again, from the flag -also.
func isVariant(peer string) bool { return strings.HasPrefix(peer, "ours-") }

func formatRatio(ratio float64) string {
	if ratio < 9.995 {
		return fmt.Sprintf("%.2f", ratio)
	}
	return fmt.Sprintf("%.0f", ratio)
}
