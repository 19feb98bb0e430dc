package trace

import (
	"bufio"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/gogears/gogears/context"
)

// share is what the events that were kept add to a gear's row.
type share struct {
	critical time.Duration
	up, down int64
}

// maxLinks of the critical path are listed.
const maxLinks = 12

func (t *Trace) writeSummary(w *bufio.Writer) {
	gears, transfers := t.totals.counts()
	fmt.Fprintf(w, "%s: %d gears and %d transfers\n", signature, gears, transfers)
	for _, note := range t.notes {
		fmt.Fprintln(w, note)
	}
	if gears == 0 {
		return
	}
	keys := slices.SortedFunc(maps.Keys(t.totals.rows), func(a, b rowKey) int {
		return cmp.Or(cmp.Compare(a.kind, b.kind), cmp.Compare(t.totals.rows[b].busy, t.totals.rows[a].busy), cmp.Compare(a.name, b.name), cmp.Compare(a.device, b.device))
	})
	path := t.criticalPath()
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	t.listGears(table, keys, t.shares(path))
	if transfers > 0 {
		t.listTransfers(table, keys)
	}
	_ = table.Flush() // w keeps the error
	if len(path) > 0 {
		fmt.Fprintf(w, "\ncritical path: %s of %s, through %d gears\n  %s\n", timeText(path[len(path)-1].path), timeText(t.span), len(path), links(path))
	}
}

func (t *Trace) shares(path []*gear) map[rowKey]share {
	shares := map[rowKey]share{}
	add := func(g *gear, more share) {
		k := t.totals.key(rowKey{name: g.name(), device: g.device})
		shares[k] = share{shares[k].critical + more.critical, shares[k].up + more.up, shares[k].down + more.down}
	}
	for _, g := range path {
		add(g, share{critical: g.length()})
	}
	for _, tr := range t.transfers {
		switch {
		case tr.owner == nil || tr.failure != "":
		case tr.kind == context.UploadEvent:
			add(tr.owner, share{up: int64(tr.bytes)})
		default:
			add(tr.owner, share{down: int64(tr.bytes)})
		}
	}
	return shares
}

// cell leaves a zero out.
func cell[T comparable](value T, format func(T) string) string {
	if value == *new(T) {
		return "-"
	}
	return format(value)
}

func countText(n int64) string { return fmt.Sprint(n) }

func (t *Trace) listGears(table *tabwriter.Writer, keys []rowKey, shares map[rowKey]share) {
	fmt.Fprint(table, "\ngear\ton\tcount\tfailed\tskipped\tbusy\teach\tcritical\tuploaded\tdownloaded\n")
	for _, k := range keys {
		if r, s := t.totals.rows[k], shares[k]; k.kind == context.GearEvent {
			fmt.Fprintln(table, strings.Join([]string{
				printable(k.name), placeName(k.device), countText(r.count), cell(r.failed, countText), cell(r.skipped, countText),
				timeText(r.busy), timeText(r.busy / time.Duration(max(r.count-r.skipped, 1))),
				cell(s.critical, timeText), cell(s.up, bytesText), cell(s.down, bytesText),
			}, "\t"))
		}
	}
}

func (t *Trace) listTransfers(table *tabwriter.Writer, keys []rowKey) {
	fmt.Fprint(table, "\ntransfer\tdata\tdevice\tcount\tfailed\tbytes\tbusy\n")
	for _, k := range keys {
		if r := t.totals.rows[k]; k.kind != context.GearEvent {
			fmt.Fprintf(table, "%v\t%s\t%s\t%d\t%s\t%s\t%s\n", k.kind, printable(k.name), placeName(k.device), r.count, cell(r.failed, countText), bytesText(r.bytes), timeText(r.busy))
		}
	}
}

// links lists a path, with a run of one name as one link.
func links(path []*gear) string {
	var list []string
	for len(path) > 0 && len(list) < maxLinks {
		n := 1
		for n < len(path) && path[n].name() == path[0].name() {
			n++
		}
		list, path = append(list, printable(path[0].name())+when(n > 1, fmt.Sprintf(" ×%d", n))), path[n:]
	}
	return strings.Join(list, " → ") + when(len(path) > 0, fmt.Sprintf(" → %d more", len(path)))
}
