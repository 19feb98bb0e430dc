package context

import (
	"unsafe"

	"github.com/gogears/gogears/internal/release"
)

// A badge shows other goroutines which body a worker is in. It has copies and not the
// Context, since a child is reused with no lock or fence that a reader could rely on.
type badge struct {
	// word is a count of bodies<<32 | the name's length<<2 | nested<<1 | worn. The rest
	// changes only while it is not worn, and is good if word is the same before and after.
	word release.Uint64
	name release.Pointer[byte]
	rank release.Uint64
}

const (
	worn uint64 = 1 << iota
	nested
	maxBadgeName = 1<<30 - 1
)

func (b *badge) wear(c *Context) {
	word := (b.word.Load()>>32+1)<<32 | uint64(len(c.name))&maxBadgeName<<2 | worn
	b.name.Publish(unsafe.StringData(c.name))
	if c.top != nil {
		c, word = c.top, word|nested
	}
	b.rank.Publish(c.id)
	b.word.Publish(word)
}

func (b *badge) doff() { b.word.Publish(b.word.Load() &^ worn) }

// A sight is a body that was running when somebody looked.
type sight struct {
	name   string
	rank   uint64
	nested bool // it is a child or a continuation
}

// read may miss a body that ends meanwhile, but never one that stays.
func (b *badge) read() (s sight, ok bool) {
	word, name, rank := b.word.Load(), b.name.Load(), b.rank.Load()
	if word&worn == 0 || b.word.Load() != word {
		return sight{}, false
	}
	return sight{unsafe.String(name, word>>2&maxBadgeName), rank, word&nested != 0}, true
}
