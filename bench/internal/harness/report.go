package harness

import (
	"fmt"
	"io"
	"math/bits"
	"slices"
	"strconv"
	"strings"
)

// A Row compares us with one peer at one size. Times are medians, for one call, or for
// one unit in a case that has a Unit.
type Row struct {
	Case   string  `json:"case"`
	Peer   string  `json:"peer"`
	OursNS float64 `json:"ours_ns"`
	PeerNS float64 `json:"peer_ns"`
	Ratio  float64 `json:"ratio"` // peer over ours: above 1, we are faster
	Size   int     `json:"size"`
	// Launches is how many kernels our last run launched.
	Launches int64 `json:"launches,omitempty"`

	unit            string
	inBytes         bool
	target          float64
	lowest, highest float64 // of the rounds' own ratios
}

func newRow(c Case, size int, sweep bool, peer Peer, ourTurns, theirTurns []float64) Row {
	count := float64(c.calls())
	if c.Unit != "" {
		count *= float64(size)
	}
	ratios := make([]float64, len(ourTurns))
	for i := range ratios {
		ratios[i] = theirTurns[i] / ourTurns[i]
	}
	row := Row{
		Case: c.Name, Peer: peer.Name, Size: size,
		OursNS: median(ourTurns) / count, PeerNS: median(theirTurns) / count,
		unit: c.Unit, inBytes: c.InBytes, target: peer.Target, lowest: slices.Min(ratios), highest: slices.Max(ratios),
	}
	row.Ratio = row.PeerNS / row.OursNS
	if sweep {
		row.Case += "/sweep"
		row.target = 0
	}
	return row
}

// A Table prints rows as they come.
type Table struct {
	Out io.Writer

	rows, targets, lost int
	missed              []string
}

const columns = "%-36s %9s  %-16s %9s %9s %7s %13s  %s"

// Add prints one row, with its target and whether we lose.
func (t *Table) Add(row Row) {
	if t.rows == 0 {
		fmt.Fprintf(t.Out, columns+"\n", "case", "size", "peer", "ours", "peer's", "ratio", "rounds", "target")
	}
	t.rows++
	line := fmt.Sprintf(columns, row.Case, FormatSize(row.Size), row.Peer, row.format(row.OursNS), row.format(row.PeerNS),
		fmt.Sprintf("%.2fx", row.Ratio), fmt.Sprintf("%.2f-%.2f", row.lowest, row.highest), row.remarks())
	line = strings.TrimSpace(line)
	fmt.Fprintln(t.Out, line)
	if row.target > 0 {
		t.targets++
	}
	if row.Ratio < row.target {
		t.missed = append(t.missed, line)
	}
	if row.Ratio < 1 {
		t.lost++
	}
}

// Summarize counts the rows that we lose, and repeats those that miss their target.
func (t *Table) Summarize() {
	if t.rows == 0 {
		return
	}
	fmt.Fprintf(t.Out, "\n%d of %d targets met; slower than the peer in %d of %d rows\n",
		t.targets-len(t.missed), t.targets, t.lost, t.rows)
	for _, line := range t.missed {
		fmt.Fprintln(t.Out, line)
	}
}

func (row Row) remarks() string {
	var remarks []string
	if row.Ratio < row.target {
		remarks = append(remarks, fmt.Sprintf("%gx MISSED", row.target))
	} else if row.target > 0 {
		remarks = append(remarks, fmt.Sprintf("%gx met", row.target))
	}
	if row.Ratio < 1 {
		remarks = append(remarks, "slower")
	}
	if row.Launches > 0 {
		remarks = append(remarks, fmt.Sprint("launches: ", row.Launches))
	}
	if row.unit != "" {
		remarks = append(remarks, fmt.Sprintf("%.3g against %.3g million %ss/s", 1e3/row.OursNS, 1e3/row.PeerNS, row.unit))
	}
	return strings.Join(remarks, "; ")
}

// FormatSize writes large powers of two as such.
func FormatSize(size int) string {
	if size > 8192 && size&(size-1) == 0 {
		return fmt.Sprint("2^", bits.TrailingZeros(uint(size)))
	}
	return strconv.Itoa(size)
}

func (row Row) format(figure float64) string {
	if row.inBytes {
		return fmt.Sprintf("%.3g MiB", figure/(1<<20))
	}
	return FormatTime(figure)
}

// FormatTime writes nanoseconds with three digits and a unit.
func FormatTime(value float64) string {
	units := []string{"ns", "us", "ms", "s"}
	for ; value >= 999.5 && len(units) > 1; units = units[1:] {
		value /= 1000
	}
	return fmt.Sprintf("%.3g %s", value, units[0])
}
