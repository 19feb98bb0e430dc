package monotonic

import (
	"testing"
	"time"
)

func TestItMovesInFineStepsAtTheRightRate(t *testing.T) {
	finest := time.Hour
	for range 100 {
		before := Now()
		after := before
		for after == before {
			after = Now()
		}
		finest = min(finest, after-before)
	}
	if finest <= 0 || finest > 100*time.Microsecond {
		t.Errorf("its finest step is %v", finest)
	}
	const nap, tick = 40 * time.Millisecond, 16 * time.Millisecond
	outer, inner := time.Now(), Now()
	time.Sleep(nap)
	if took := Now() - inner; took < nap-tick || took > time.Since(outer)+tick {
		t.Errorf("it gives %v for a sleep of %v", took, nap)
	}
}
