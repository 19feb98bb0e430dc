//go:build !purego

package tick

import "os"

// ticks waits for the instructions before it, and looseTicks does not.
func ticks() int64
func looseTicks() int64

// counterIsSound takes Linux's word that the counter is steady, and the same on all cores.
func counterIsSound() bool {
	source, err := os.ReadFile("/sys/devices/system/clocksource/clocksource0/current_clocksource")
	return err == nil && string(source) == "tsc\n"
}
