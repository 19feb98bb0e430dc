package context

import (
	"slices"
	"testing"
	"unsafe"

	"pgregory.net/rapid"
)

func TestAClaimIsRefusedExactlyWhenItOverlaps(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		owned := make([]bool, 64)
		var held []*claim
		defer func() {
			for _, c := range held {
				c.drop()
			}
		}()
		mark := func(c *claim, to bool) { copy(unsafe.Slice((*bool)(c.start), c.bytes), slices.Repeat([]bool{to}, 8)) }
		for range 60 {
			if len(held) > 0 && rapid.IntRange(0, 2).Draw(t, "drop") == 0 {
				i := rapid.IntRange(0, len(held)-1).Draw(t, "which")
				held[i].drop()
				mark(held[i], false)
				held = slices.Delete(held, i, i+1)
			}
			at, n := rapid.IntRange(0, 56).Draw(t, "at"), rapid.IntRange(1, 8).Draw(t, "bytes")
			c := &claim{start: unsafe.Pointer(&owned[at]), bytes: uintptr(n), priority: rapid.Uint32().Draw(t, "priority")}
			free, taken := !slices.Contains(owned[at:at+n], true), c.take()
			if taken {
				mark(c, true)
				held = append(held, c)
			}
			if taken != free {
				t.Fatalf("%d bytes at %d: taken %v, free %v", n, at, taken, free)
			}
		}
	})
}
