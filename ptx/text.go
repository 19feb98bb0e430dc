package ptx

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// driverText turns a file as it was saved into the ASCII that the driver takes.
func driverText(name, source string) (string, error) {
	for _, format := range otherFormats {
		if strings.HasPrefix(source, format.magic) {
			return "", fmt.Errorf("%s: this is %s", name, format.advice)
		}
	}
	source = strings.TrimPrefix(source, "\ufeff")
	source = strings.TrimRight(source, "\x00")
	if at := strings.IndexByte(source, 0); at >= 0 {
		return "", errorAt(name, source, at, "a NUL byte: this is binary or UTF-16, not PTX text")
	}
	source = lineEnds.Replace(source)

	for s := (scanner{source: source}); ; {
		t := s.next()
		switch {
		case s.unclosed != "":
			return "", errorAt(name, source, t.start, "this %s is never closed", s.unclosed)
		case t.text == "":
			return strings.Map(toASCII, source), nil
		case t.text[0] >= utf8.RuneSelf || toASCII(rune(t.text[0])) != rune(t.text[0]):
			r, _ := utf8.DecodeRuneInString(source[t.start:])
			return "", errorAt(name, source, t.start, "character %+q outside a comment: PTX is printable ASCII", r)
		}
	}
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

var otherFormats = []struct{ magic, advice string }{
	{"\x7fELF", "a cubin or object file, not PTX; build it with nvcc -ptx"},
	{"\x50\xed\x55\xba", "a fat binary, not PTX; build it with nvcc -ptx"},
	{"\xff\xfe", "UTF-16 text; save it as UTF-8"},
	{"\xfe\xff", "UTF-16 text; save it as UTF-8"},
}

// toASCII only ever changes comments and strings. Strings in PTX are file
// names and pragmas, never a program's data.
func toASCII(r rune) rune {
	switch {
	case r == '\n' || r == '\t' || ' ' <= r && r <= '~':
		return r
	case r == '\f' || r == '\v':
		return ' '
	}
	return '?'
}
