package nearest

import (
	"context"
	"sync"

	"github.com/gogears/gogears/internal/parallel"
)

// PlainSearch is [Index.Search] on goroutines, to check it and to time it against. The two
// round differently.
func PlainSearch(ctx context.Context, vectors, query []float32) ([]Match, error) {
	var mu sync.Mutex
	best := none()
	parallel.For(len(vectors)/len(query), 512, func(lo, hi int) {
		if ctx.Err() != nil {
			return
		}
		mu.Lock()
		worst := best[K-1]
		mu.Unlock()
		for id := lo; id < hi; id++ {
			if m := (Match{int32(id), dot(vectors[id*len(query):][:len(query)], query)}); m.before(worst) {
				mu.Lock()
				worst = best.insert(m)
				mu.Unlock()
			}
		}
	})
	return best.matches(), ctx.Err()
}

// insert returns the match that is then last.
func (t *top) insert(m Match) Match {
	for i := range t {
		if m.before(t[i]) {
			m, t[i] = t[i], m
		}
	}
	return t[K-1]
}

// dot keeps four sums, so that no addition waits for the one before.
func dot(a, b []float32) float32 {
	var s0, s1, s2, s3 float32
	b = b[:len(a)]
	i := 0
	for ; i < len(a)-3; i += 4 {
		s0, s1, s2, s3 = s0+a[i]*b[i], s1+a[i+1]*b[i+1], s2+a[i+2]*b[i+2], s3+a[i+3]*b[i+3]
	}
	for ; i < len(a); i++ {
		s0 += a[i] * b[i]
	}
	return s0 + s1 + s2 + s3
}
