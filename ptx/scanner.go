package ptx

import "strings"

// A token is a word, a quoted string or one other byte. Its text is empty at
// the end of the source. A dot starts a word, so "ld.param.u32" is three.
type token struct {
	text  string
	start int
}

func (t token) end() int { return t.start + len(t.text) }

func (t token) isName() bool {
	return t.text != "" && (t.text[0] == '%' || inWord(t.text[0]) && (t.text[0] < '0' || t.text[0] > '9'))
}

// A scanner splits source, from offset at, into tokens and drops comments.
type scanner struct {
	source   string
	at       int
	unclosed string // "comment" or "string", once one has run off the end
}

func (s *scanner) next() token {
	s.skipSpace()
	start := s.at
	if start == len(s.source) || s.unclosed != "" {
		return token{start: start}
	}
	s.at++
	switch c := s.source[start]; {
	case c == '"':
		s.finishString()
	case c == '.' || c == '%' || inWord(c):
		for s.at < len(s.source) && inWord(s.source[s.at]) {
			s.at++
		}
	}
	return token{s.source[start:s.at], start}
}

func (s *scanner) skipSpace() {
	for s.at < len(s.source) {
		rest := s.source[s.at:]
		switch {
		case rest[0] == ' ' || '\t' <= rest[0] && rest[0] <= '\r':
			s.at++
		case strings.HasPrefix(rest, "//"):
			line, _, _ := strings.Cut(rest, "\n")
			s.at += len(line)
		case strings.HasPrefix(rest, "/*"):
			inside, _, closed := strings.Cut(rest[2:], "*/")
			if !closed {
				s.unclosed = "comment"
				return
			}
			s.at += len(inside) + 4
		default:
			return
		}
	}
}

// finishString knows no escapes, since the assembler knows none.
func (s *scanner) finishString() {
	inside, _, closed := strings.Cut(s.source[s.at:], `"`)
	if !closed {
		s.unclosed = "string"
		return
	}
	s.at += len(inside) + 1
}

func inWord(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '_' || c == '$'
}
