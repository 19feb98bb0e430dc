package harness

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestRowAsJSON(t *testing.T) {
	c := Case{Name: "cpu/x", Unit: "task", Calls: 2}
	got, err := json.Marshal(newRow(c, 10, true, Peer{Name: "p"}, []float64{100, 9000, 200}, []float64{600, 500, 700}))
	want := `{"case":"cpu/x/sweep","peer":"p","ours_ns":10,"peer_ns":30,"ratio":3,"size":10}`
	if err != nil || string(got) != want {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
}

func TestTableShowsTargetsAndLosses(t *testing.T) {
	var out strings.Builder
	table := Table{Out: &out}
	add := func(sweep bool, peer float64) {
		table.Add(newRow(Case{Name: "x"}, 1<<24, sweep, Peer{Name: "p", Target: 2}, []float64{1e6}, []float64{peer}))
	}
	add(false, 2e6)
	add(false, 1.5e6)
	add(true, 5e5)
	table.Summarize()
	want := "case size peer ours peer's ratio rounds target " +
		"x 2^24 p 1 ms 2 ms 2.00x 2.00-2.00 2x met " +
		"x 2^24 p 1 ms 1.5 ms 1.50x 1.50-1.50 2x MISSED " +
		"x/sweep 2^24 p 1 ms 500 us 0.50x 0.50-0.50 slower " +
		"1 of 2 targets met; slower than the peer in 1 of 3 rows " +
		"x 2^24 p 1 ms 1.5 ms 1.50x 1.50-1.50 2x MISSED"
	if got := strings.Join(strings.Fields(out.String()), " "); got != want {
		t.Errorf("got\n%s", &out)
	}
}

func TestFastestSoundModeCounts(t *testing.T) {
	peer := Peer{Name: "p"}
	got := bestTurns(peer, []*side{
		{turns: []float64{1}},
		{peer: peer, turns: []float64{5}},
		{peer: peer, turns: []float64{3}},
		{peer: peer, turns: []float64{2}, err: errMissing},
	})
	if len(got) != 1 || got[0] != 3 {
		t.Errorf("got %v, want [3]", got)
	}
}
