package main

import (
	"fmt"
	"html"
	"math"
	"strings"

	"github.com/gogears/gogears/bench/internal/harness"
)

// The chart has a bar for each peer, from a ratio of 1 along a logarithmic axis. In pixels:
const (
	width, top     = 860, 44
	origin, octave = 410, 48
	barPitch, gap  = 14, 7

	// A bar ends at these ratios.
	least, most = 1.0 / 8, 64.0
)

func xOf(ratio float64) float64 { return origin + octave*math.Log2(min(max(ratio, least), most)) }

// chart draws the comparisons as SVG.
func chart(chosen []comparison) string {
	var bars, axis strings.Builder
	y := top
	for _, c := range chosen {
		fmt.Fprintf(&bars, "<text x=\"8\" y=\"%d\">%s</text>\n", y+10, html.EscapeString(c[0].Case+", "+harness.FormatSize(c[0].Size)))
		for _, row := range c {
			if isVariant(row.Peer) {
				continue
			}
			x, colour := xOf(row.Ratio), "#2166ac"
			if row.Ratio < 1 {
				colour = "#d6604d"
			}
			fmt.Fprintf(&bars, `<rect x="%.1f" y="%d" width="%.1f" height="11" fill="%s"/><text x="%.1f" y="%d">%s %s</text>`+"\n",
				min(x, origin), y, max(math.Abs(x-origin), 1), colour, max(x, origin)+5, y+10, html.EscapeString(row.Peer), formatRatio(row.Ratio))
			y += barPitch
		}
		y += gap
	}
	for ratio := least; ratio <= most; ratio *= 2 {
		fmt.Fprintf(&axis, `<path d="M%.0f %dV%d" stroke="#e4e4e4"/><text x="%.0[1]f" y="%[4]d" text-anchor="middle">%g</text>`+"\n", xOf(ratio), top-4, y, top-9, ratio)
	}
	return fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %d %d" width="%[1]d" font-family="sans-serif" font-size="12">
<rect width="100%%" height="100%%" fill="white"/>
<text x="%[3]d" y="16" text-anchor="middle" font-weight="bold">The peer's time over ours. To the right of 1, gogears is faster.</text>
%s%s</svg>
`, width, y+gap, origin, &axis, &bars)
}
