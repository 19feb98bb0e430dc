package deep

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"sync/atomic"
	"testing"
)

type record struct {
	name  string
	score []float32
	Err   error
	next  *record
}

func of(v any) Snapshot { return Of(reflect.ValueOf(v)) }

func TestDiff(t *testing.T) {
	nan := math.NaN()
	for _, test := range []struct {
		a, b any
		want string
	}{
		{[]float64{nan, 1}, []float64{-nan, 1 + 1e-9}, ""},
		{[]int(nil), []int{}, ""},
		{record{Err: errors.New("x")}, record{Err: fmt.Errorf("%w", errors.New("x"))}, ""},
		{math.Inf(1), math.MaxFloat64, " +Inf 1.7976931348623157e+308"},
		{nan, 0.0, " NaN 0"},
		{[]complex64{1i}, []complex64{2i}, "[0] (0+1i) (0+2i)"},
		{[]int{1}, []int{1, 2}, " [1] [1 2]"},
		{make([]int, 50), make([]int, 51), " of length 50 of length 51"},
		{record{next: &record{score: []float32{1, 2}}}, record{next: &record{score: []float32{1, 3}}}, ".next.score[1] 2 3"},
		{record{name: "a"}, record{name: "b"}, `.name "a" "b"`},
		{record{Err: errors.New("x")}, record{}, `.Err error "x" nil`},
		{map[int]bool{1: true}, map[int]bool{2: true}, " keyed by [1] keyed by [2]"},
		{[]any{int8(1)}, []any{uint8(1)}, "[0] {1} {1}"},
		{[][2]uint{{1, 2}}, [][2]uint{{1, 3}}, "[0][1] 2 3"},
	} {
		got := ""
		if d := Diff(of(test.a), of(test.b), 1e-6); d != nil {
			got = fmt.Sprint(d.Path, " ", d.A, " ", d.B)
		}
		if got != test.want {
			t.Errorf("%v and %v give %q, want %q", test.a, test.b, got, test.want)
		}
	}
}

type node struct {
	weight int
	all    []*node
	near   map[*node]bool
}

// A complete graph has too many paths to follow each.
func TestAGraphIsCopiedOnce(t *testing.T) {
	nodes := make([]*node, 20)
	for i := range nodes {
		nodes[i] = &node{weight: i, all: nodes, near: map[*node]bool{}}
	}
	for i, n := range nodes {
		n.near[n], n.near[nodes[(i+1)%len(nodes)]] = true, false
	}
	before := of(nodes)
	if d := Diff(before, of(nodes), 0); d != nil {
		t.Error(d)
	}
	if nodes[19].weight++; Diff(before, of(nodes), 0) == nil {
		t.Error("a change goes unnoticed")
	}
}

func TestOnlyUnguardedLeavesOutAtomics(t *testing.T) {
	counters := reflect.ValueOf(make([]struct{ N atomic.Int32 }, 1))
	all, unguarded := Of(counters), Unguarded(counters)
	counters.Index(0).Field(0).Addr().MethodByName("Add").Call([]reflect.Value{reflect.ValueOf(int32(1))})
	if Diff(all, Of(counters), 0) == nil || Diff(unguarded, Unguarded(counters), 0) != nil {
		t.Error("they do not differ")
	}
}
