package gearstest

import (
	"cmp"
	"fmt"
	"path"
	"reflect"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"

	meta "github.com/gogears/gogears/context"
)

// A step is one actor's turn, or a remark if it has no actor.
type step struct {
	*actor
	passed    []*actor // those that were held back for it
	wasHeld   bool
	overtakes *actor // one that is held back until just after this
	site      *site  // of a goroutine

	// About a gear.
	checking bool // guarded by run.mu
	onGPU    bool
	outcome  string
	remarks  []string
}

func (s *step) marked() bool {
	return len(s.passed) > 0 || len(s.remarks) > 0 || s.wasHeld || s.onGPU || s.overtakes != nil
}

// places returns those of the gear's body and its spawn that are in the user's code. For a child
// the second is that of its outermost ancestor.
func (g *gear) places() (body, spawn string) {
	if g.body != nil {
		pc := reflect.ValueOf(g.body).Pointer()
		if f := runtime.FuncForPC(pc); f != nil && theirs(f.Name()) {
			file, line := f.FileLine(pc)
			body = fmt.Sprint(path.Base(file), ":", line)
		}
	}
	if _, spawn = g.spawn.describe(); len(g.ancestry) > 1 && spawn != "" {
		if spawn = "under " + spawn; body != "" {
			spawn = ""
		}
	}
	return body, spawn
}

func (g *gear) String() string {
	if body, spawn := g.places(); body != "" && spawn != "" && body != spawn {
		return fmt.Sprintf("%v (%s, spawned at %s)", &g.actor, body, spawn)
	}
	return g.brief()
}

func (g *gear) brief() string {
	if body, spawn := g.places(); body+spawn != "" {
		return fmt.Sprintf("%v (%s)", &g.actor, cmp.Or(spawn, body))
	}
	return g.actor.String()
}

// action is what the step does.
func (s *step) action() string {
	if s.gear != nil {
		return s.gear.brief()
	}
	method, where := s.site.describe()
	if s.site.before {
		return fmt.Sprintf("%v calls %s (%s)", s.actor, method, where)
	}
	return fmt.Sprintf("%v goes on from %s (%s)", s.actor, method, where)
}

func (s *step) String() string {
	if s.actor == nil {
		return strings.Join(s.remarks, "; ")
	}
	text := s.action()
	if s.onGPU {
		text += " on the GPU"
	}
	if s.outcome != "" {
		text += ", " + s.outcome
	}
	const named = 3
	var passed []string
	for _, a := range s.passed[:min(len(s.passed), named)] {
		passed = append(passed, a.String())
	}
	if len(s.passed) > named {
		passed = append(passed, fmt.Sprint(len(s.passed)-named, " more"))
	}
	if passed != nil {
		text += ", ahead of " + strings.Join(passed, " and ")
	}
	if s.wasHeld {
		text += ", which was held back"
	}
	return strings.Join(append([]string{text}, s.remarks...), "; ")
}

// schedule prints the steps. Of a long one it leaves out those that are far from a marked
// step, from the first that fails, and from the end.
func (r *run) schedule(b *strings.Builder) {
	const short, near, most = 24, 2, 60
	failed := slices.IndexFunc(r.steps, func(s *step) bool { return s.outcome != "" })
	shown := make([]bool, len(r.steps))
	for i, s := range r.steps {
		for j := max(i-near, 0); j < min(i+near+1, len(shown)) && (len(shown) <= short || s.marked() || i == failed || i == len(shown)-1); j++ {
			shown[j] = true
		}
	}
	for i, lines, skipped := 0, 0, 0; i < len(shown); i++ {
		if !shown[i] || lines >= most && i < len(shown)-1 {
			skipped++
			continue
		}
		if skipped > 0 {
			fmt.Fprintf(b, "\n        (%d steps)", skipped)
		}
		mark := " "
		if r.steps[i].marked() {
			mark = "*"
		}
		fmt.Fprintf(b, "\n%s %4d  %v", mark, i+1, r.steps[i])
		lines, skipped = lines+1, 0
	}
}

// numberNamesakes tells apart the gears in the schedule that have one name, in spawn order.
func (r *run) numberNamesakes() {
	byName := map[string][]*gear{}
	for _, s := range r.steps {
		for _, a := range append(slices.Clip(s.passed), s.actor) {
			if a != nil && a.gear != nil {
				byName[a.name] = append(byName[a.name], a.gear)
			}
		}
	}
	for _, namesakes := range byName {
		slices.SortFunc(namesakes, func(a, b *gear) int { return slices.Compare(a.ancestry, b.ancestry) })
		if namesakes = slices.Compact(namesakes); len(namesakes) > 1 {
			for i, g := range namesakes {
				g.namesake = i + 1
			}
		}
	}
}

func (r *run) report(test string) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.numberNamesakes()
	var b strings.Builder
	b.WriteString(r.finding.title + "\n" + strings.Join(r.finding.lines, "\n"))
	for _, s := range r.steps {
		if s.overtakes == nil || s.actor == nil {
			continue
		}
		first, second := s.action(), s.overtakes.String()
		if s.gear != nil {
			first = s.actor.String() + " runs"
		}
		if s.overtakes.gear == nil {
			second += " goes on"
		}
		fmt.Fprintf(&b, "\nIt goes wrong when %s before %s.", first, second)
	}
	switch n := len(slices.DeleteFunc(departuresOf(r.choices), within(delay))); {
	case len(r.steps) == 0:
	case n == 0:
		b.WriteString("\nThe schedule, which is spawn order:")
	case n == 1:
		b.WriteString("\nThe schedule, with 1 departure from spawn order:")
	default:
		fmt.Fprintf(&b, "\nThe schedule, with %d departures from spawn order:", n)
	}
	r.schedule(&b)
	pattern := "^" + strings.ReplaceAll(regexp.QuoteMeta(test), "/", "$/^") + "$"
	fmt.Fprintf(&b, "\nTo replay it: %s=%s go test -run '%s'", seedVariable, seedOf(r.choices), strings.ReplaceAll(pattern, "'", `'\''`))
	return b.String()
}

// elementAt names an element of a data gear by its number.
func elementAt(m *meta.Meta, at int) string {
	width, height := m.Sides()
	switch {
	case m.Type() == m.Elem():
		return "the value"
	case height > 1:
		return fmt.Sprintf("element (%d, %d)", at%width, at/width)
	}
	return fmt.Sprint("element ", at)
}

// element names what a path leads to in a slice that Peek has returned.
func element(m *meta.Meta, path string) string {
	number, inside, _ := strings.Cut(strings.TrimPrefix(path, "["), "]")
	at, _ := strconv.Atoi(number)
	if inside != "" {
		return inside + " in " + elementAt(m, at)
	}
	return elementAt(m, at)
}
