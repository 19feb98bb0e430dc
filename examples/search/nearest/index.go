// Package nearest finds the vectors that have the largest dot product with a query, by
// looking at them all.
package nearest

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/gogears/gogears/gears"
)

// An Index holds vectors for any number of concurrent searches.
type Index struct {
	scope  *gears.Scope
	panels *gears.Array[float32]
	count  int
}

// New copies vectors of the given length, which lie end to end, into an index that lasts as
// long as the scope.
func New(s *gears.Scope, vectors []float32, length int) (*Index, error) {
	if length < 1 || len(vectors)%length != 0 || len(vectors)/length > math.MaxInt32 {
		return nil, fmt.Errorf("%d numbers are not up to 2^31 vectors of length %d", len(vectors), length)
	}
	count := len(vectors) / length
	panels := (count + panelWidth - 1) / panelWidth
	laid := make([]float32, panelWidth*length*panels)
	for id := range count {
		column := laid[id/panelWidth*panelWidth*length+id%panelWidth:]
		for d, v := range vectors[id*length:][:length] {
			column[d*panelWidth] = v
		}
	}
	x := &Index{s, gears.FromSlice(s, laid, panelWidth, length, panels).Named("vectors"), count}
	x.panels.Keep(gears.GPU)
	return x, nil
}

// Length is the length of a vector, and of a query.
func (x *Index) Length() int { return x.panels.Shape().Y }

// Search returns the best [K] matches, best first and equal ones by number. If ctx ends
// first, the work stops and the error is that of ctx.
func (x *Index) Search(ctx context.Context, query []float32) ([]Match, error) {
	if len(query) != x.Length() {
		return nil, fmt.Errorf("the query has %d numbers, and the vectors %d", len(query), x.Length())
	}
	s := x.scope.NewScope(ctx)
	defer s.Close()

	best := gears.NewValue(s, none())
	s.Go(scoreGear(x.panels, gears.FromSlice(s, slices.Clone(query)), best).Iterate(x.count))
	found, err := best.Get(ctx)
	if err != nil {
		return nil, err
	}
	return found.matches(), nil
}

func (t *top) matches() []Match {
	return slices.DeleteFunc(t[:], func(m Match) bool { return m.ID < 0 })
}
