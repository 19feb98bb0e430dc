package nearest

import (
	"github.com/gogears/gogears/gears"
	"github.com/gogears/gogears/gears/gmath"
)

//go:generate go tool gearsc

// K is the number of matches that a search finds.
const K = 8

// panelWidth is how many vectors lie side by side, so that neighbouring indices read
// neighbouring numbers.
const panelWidth = 16

// A Match is a vector's number, and its dot product with a query.
type Match struct {
	ID    int32
	Score float32
}

// before orders matches by score, and equal ones by number.
func (m Match) before(n Match) bool {
	return m.Score > n.Score || m.Score == n.Score && m.ID < n.ID
}

// top holds the best matches so far, in order.
type top [K]Match

func none() (t top) {
	for i := range t {
		t[i] = Match{ID: -1, Score: gmath.Inf[float32](-1)}
	}
	return t
}

// merge keeps the best of two lists. The better of each pair, with one list reversed, are
// the right matches in a bitonic order, which three rounds of exchanges sort.
func merge(a, b top) top {
	for i := range a {
		if m := b[len(b)-1-i]; m.before(a[i]) {
			a[i] = m
		}
	}
	for gap := len(a) / 2; gap > 0; gap /= 2 {
		for i := range a {
			if j := i ^ gap; j > i && a[j].before(a[i]) {
				a[i], a[j] = a[j], a[i]
			}
		}
	}
	return a
}

//gears:kernel
//gears:reduce merge
func score(i gears.Index, panels gears.Volume[float32], query []float32) top {
	var sum float32
	for d, q := range query {
		sum = gmath.FMA(q, panels.At(i.X%panelWidth, d, i.X/panelWidth), sum)
	}
	t := none()
	if !gmath.IsNaN(sum) {
		t[0] = Match{int32(i.X), sum}
	}
	return t
}
