package words

import "github.com/gogears/gogears/gears"

//go:generate go tool gearsc

type tally struct{ lines, words int64 }

func add(a, b tally) tally { return tally{a.lines + b.lines, a.words + b.words} }

// count looks at one byte. The text starts with the byte before the first, so that no
// index is special and no word is counted twice where a block ends.
//
//gears:kernel
//gears:reduce add
func count(i gears.Index, text []byte) (t tally) {
	before, b := text[i.X], text[i.X+1]
	if b == '\n' {
		t.lines = 1
	}
	if blank(before) && !blank(b) {
		t.words = 1
	}
	return t
}

// blank reports whether b is one of the six white space characters of the C locale.
func blank(b byte) bool { return b == ' ' || b-'\t' <= '\r'-'\t' }
