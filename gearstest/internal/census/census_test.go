package census

import (
	"runtime"
	"slices"
	"strings"
	"testing"
)

func TestDescendantsAreFoundAndOthersAreNot(t *testing.T) {
	c, stop, founder := New(), make(chan struct{}), make(chan ID)
	defer close(stop)
	go func() { <-stop }()
	go func() {
		go func() {
			go func() { founder <- 0; <-stop }()
			<-stop
		}()
		founder <- Self()
		<-stop
	}()
	c.Found(<-founder + <-founder)
	if !c.Grown() {
		t.Error("the new goroutines are not counted")
	}
	members := c.Take()
	for ; slices.ContainsFunc(members, func(g Goroutine) bool { return !g.Blocked() }); members = c.Take() {
		runtime.Gosched()
	}
	if len(members) != 3 {
		t.Fatal(members)
	}
	if g := members[0]; g.State != "chan receive" || !strings.HasPrefix(g.Where(func(string) bool { return true }), "census_test.go:") {
		t.Error(g)
	}
}

func FuzzParse(f *testing.F) {
	f.Add("goroutine 7 [select, 2 minutes]:\nf()\n\t/a/b.go:3 +0x1\ncreated by g in goroutine 1\n\t/a/b.go:9\n\ngoroutine [")
	f.Fuzz(func(t *testing.T, dump string) {
		for _, g := range parse(dump) {
			if strings.ContainsAny(g.State+g.Where(func(string) bool { return true }), "\n") {
				t.Errorf("%+v runs on past a line", g)
			}
		}
	})
}
