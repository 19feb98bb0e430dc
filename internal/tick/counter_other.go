//go:build !amd64 || purego

package tick

func ticks() int64         { return 0 }
func looseTicks() int64    { return 0 }
func counterIsSound() bool { return false }
