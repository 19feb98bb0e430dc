package tick

import (
	"testing"
	"time"
)

func TestAClockKeepsGosTime(t *testing.T) {
	for name, c := range map[string]Clock{"plain": Plain(), "fast": Fast()} {
		// However the test is held up, the inner interval is no longer and the outer no shorter.
		outer, from, inner := time.Now(), c.Roughly(), time.Now()
		time.Sleep(10 * time.Millisecond)
		least, took, most := time.Since(inner), c.Now()-from, time.Since(outer)
		if from < 0 || took < least-least/100 || took > most+most/100 {
			t.Errorf("%s: from %v, it measures %v for between %v and %v", name, from, took, least, most)
		}
	}
}
