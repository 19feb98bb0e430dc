package main

import (
	"slices"
	"strconv"
	"strings"

	"github.com/gogears/gogears/bench/internal/harness"
)

// table has a line for each comparison and a column for each peer, in Markdown.
func table(chosen []comparison) string {
	var variants, peers []string
	launches := false
	for _, row := range slices.Concat(chosen...) {
		list := &peers
		if isVariant(row.Peer) {
			list = &variants
		}
		if !slices.Contains(*list, row.Peer) {
			*list = append(*list, row.Peer)
		}
		launches = launches || row.Launches > 1
	}
	peers = append(variants, peers...)

	var out strings.Builder
	line := func(name, size, ours, launched string, ofPeer func(string) string) {
		cells := []string{name, size, ours}
		if launches {
			cells = append(cells, launched)
		}
		for _, peer := range peers {
			cells = append(cells, ofPeer(peer))
		}
		out.WriteString("| " + strings.Join(cells, " | ") + " |\n")
	}
	line("case", "size", "ours", "launches", func(peer string) string { return "`" + peer + "`" })
	line("---", "---", "---", "---", func(string) string { return "---" })
	for _, c := range chosen {
		line("`"+c[0].Case+"`", harness.FormatSize(c[0].Size), formatTime(c[0].OursNS), strconv.FormatInt(c[0].Launches, 10), c.cell)
	}
	return out.String()
}

func (c comparison) cell(peer string) string {
	at := slices.IndexFunc(c, func(row harness.Row) bool { return row.Peer == peer })
	switch {
	case at < 0:
		return ""
	case isVariant(peer):
		return formatTime(c[at].PeerNS)
	case c[at].Ratio < 0.995:
		return formatTime(c[at].PeerNS) + ", **" + formatRatio(c[at].Ratio) + "**"
	}
	return formatTime(c[at].PeerNS) + ", " + formatRatio(c[at].Ratio)
}

func formatTime(ns float64) string { return strings.Replace(harness.FormatTime(ns), "us", "µs", 1) }
