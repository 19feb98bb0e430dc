package context

import (
	"slices"
	"testing"
)

func TestCopyIsTheBuiltIn(t *testing.T) {
	const n = 3*copyPiece/2 + 5
	for _, c := range []struct{ to, from, length int }{{0, n, n}, {n, 3, n - 7}, {1, 0, n}, {0, 1, n}, {0, n, 9}} {
		got := make([]int32, 2*n)
		for i := range got {
			got[i] = int32(i)
		}
		want := slices.Clone(got)
		copy(want[c.to:], want[c.from:][:c.length])
		if Copy(got[c.to:], got[c.from:][:c.length]); !slices.Equal(got, want) {
			t.Errorf("%+v differs", c)
		}
	}
}
