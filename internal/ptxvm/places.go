package ptxvm

import (
	"fmt"
	"path"
	"regexp"
	"strings"

	"github.com/gogears/gogears/ptx"
)

// places follows the decoder through a module, to say where each instruction came from:
// its line of source if a .loc gives that, the text of the last [ptx.SourceNote],
// and otherwise its line of PTX.
type places struct {
	module, source string
	files          map[string]string // by number
	at, line       int
	located        string
}

var (
	fileDirective = regexp.MustCompile(`\.file\s+(\d+)\s+"([^"]*)"`)
	// A function that has been inlined is more often the toolkit's than the user's.
	locDirective = regexp.MustCompile(`^\.loc\s+(?:.*inlined_at\s+)?(\d+)\s+(\d+)`)
)

func placesIn(m *ptx.Module, source string) places {
	p := places{module: m.Name(), source: source, files: map[string]string{}, line: 1}
	for _, match := range fileDirective.FindAllStringSubmatch(source, -1) {
		p.files[match[1]] = path.Base(match[2])
	}
	return p
}

func (p *places) advance(to int) {
	p.line += strings.Count(p.source[p.at:to], "\n")
	p.at = to
}

// keepNote drops any other comment.
func keepNote(comment string) string {
	if _, ok := ptx.ParseNote(comment); ok {
		return comment
	}
	return ""
}

// note reports whether a statement is a .loc or a [ptx.SourceNote].
func (p *places) note(text string) bool {
	if strings.HasPrefix(text, ptx.NotePrefix) {
		p.located = text
		return true
	}
	match := locDirective.FindStringSubmatch(text)
	if match != nil {
		p.located = p.files[match[1]] + ":" + match[2]
	}
	return match != nil
}

func (p *places) here() string {
	if p.located != "" {
		return p.located
	}
	return fmt.Sprint(p.module, ":", p.line)
}
