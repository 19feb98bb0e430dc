package stub

import (
	"testing"

	"github.com/gogears/gogears/gears"
)

// play runs chunks at made-up costs, and returns the share that went to the portable loop.
func play(c *contest, chunks int, vector, portable float64) (share float64) {
	for range chunks {
		cost := vector
		isPortable, timed := c.start()
		if isPortable {
			cost, share = portable, share+1/float64(chunks)
		}
		if timed {
			c.finish(cost)
		}
	}
	return share
}

func TestAContestFollowsTheFasterBody(t *testing.T) {
	var c contest
	if share := play(&c, 10000, 1, 10); share > 0.001 {
		t.Errorf("a portable loop 10 times slower ran %v of the chunks", share)
	}
	if share := play(&c, 30000, 2, 1); share < 0.9 {
		t.Errorf("once it was faster, it ran %v", share)
	}
	if share := play(&c, 30000, 1, 2); share > 0.03 {
		t.Errorf("once it was slower again, it ran %v", share)
	}
}

func TestOneDisturbedTrialChangesNothing(t *testing.T) {
	var c contest
	play(&c, 2, 1000, 2)
	if c.portable.Load() {
		t.Error("the portable loop leads")
	}
}

func TestAStoppedClockLeavesVectorsInTheLead(t *testing.T) {
	if share := play(new(contest), 100, 0, 0); share != 0 {
		t.Errorf("the portable loop ran %v", share)
	}
}

func TestOnlyTheAutomaticLevelHeedsAContest(t *testing.T) {
	defer SetLevel(SetLevel(Portable))
	rt, err := gears.New(gears.WithCPUs(1))
	if err != nil {
		t.Fatal(err)
	}
	defer rt.Close()
	k := Kernel{Body: func(*Call) Fault { return Fault{} }}
	k.SetVectorBody(func(_ *Call, l Level) Fault { return Fault{A: uint64(l)} })
	k.Contest()
	k.contest.Load().portable.Store(true)
	for l, want := range map[Level]Level{Automatic: Portable, AVX512: bestLevel()} {
		if SetLevel(l); Level(k.run(nil).A) != want {
			t.Errorf("%v did not run %v", l, want)
		}
	}

	SetLevel(Automatic)
	k.contest.Store(&contest{vectorCost: 1e9})
	rt.Go(gears.Func("trial", func(c *gears.Context) error {
		if ran := Level(k.run((*Call)(c)).A); ran != Portable {
			t.Errorf("the second half of a trial ran %v", ran)
		}
		return nil
	}).Iterate(1))
	if err := rt.Wait(t.Context()); err != nil || !k.contest.Load().mu.TryLock() {
		t.Errorf("the trial did not finish: %v", err)
	}
}
