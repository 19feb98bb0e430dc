package trace

import (
	"bufio"
	"fmt"
	"strings"
)

// maxNodes is about as many as Graphviz lays out in a minute.
const maxNodes = 2000

// In a quoted label, Graphviz gives a meaning to backslashes and to HTML entities.
var dotEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;")

func dotText(name string) string { return dotEscapes.Replace(printable(name)) }

func (t *Trace) writeDOT(w *bufio.Writer) {
	gears, notes := t.gears[:min(len(t.gears), maxNodes)], strings.Join(t.notes, `\n`)
	if len(gears) < len(t.gears) {
		notes += fmt.Sprintf(`\nOnly the first %d of %d gears are shown.`, len(gears), len(t.gears))
	}
	fmt.Fprintf(w, "// %s\ndigraph gears {\n\tgraph [fontname=Helvetica, ranksep=0.3, label=\"%s\"]\n", signature, notes)
	fmt.Fprint(w, "\tnode [fontname=Helvetica, fontsize=11, shape=box, style=\"rounded,filled\"]\n\tedge [fontname=Helvetica, fontsize=9, color=gray40]\n")
	critical := map[*gear]bool{}
	for _, g := range t.criticalPath() {
		critical[g] = true
	}
	const highlight = ", color=firebrick, penwidth=2"
	for _, g := range gears {
		caption, colour := g.look()
		fmt.Fprintf(w, "\tg%d [label=\"%s\\n%s\", fillcolor=%s%s]\n", g.number, dotText(g.name()), caption, colour, when(critical[g], highlight))
		for _, e := range g.follows {
			style := [...]string{byData: "solid", byOrder: "dotted", byFamily: "dashed"}[e.why]
			data := g.part(e.part).name
			label := when(data != "", `, label=" `+dotText(data)+`"`)
			fmt.Fprintf(w, "\tg%d -> g%d [style=%s%s%s]\n", e.from.number, g.number, style, label, when(critical[g] && g.before == e.from, highlight))
		}
	}
	fmt.Fprint(w, "}\n")
}

func (g *gear) look() (caption, colour string) {
	caption = placeName(g.device) + ", " + timeText(g.length())
	switch {
	case g.skipped:
		return "skipped", "gray90"
	case g.failure != "":
		return "failed", "lightsalmon"
	case g.device > 0:
		return caption, "darkseagreen1"
	}
	return caption, "lightsteelblue1"
}

func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}
