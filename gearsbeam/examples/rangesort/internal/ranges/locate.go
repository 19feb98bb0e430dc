// Package ranges has the kernel that partitions keys.
package ranges

import "github.com/gogears/gogears/gears"

//go:generate go tool gearsc

// Locate counts the splitters that each key is not below. Keys are compared with their places in
// the whole input, which start at first, so no two are equal. The splitters are ascending
// pairs of a key and a place.
//
//gears:kernel
func Locate(i gears.Index, keys []int64, first int64, splitters []int64, ranges []int32) {
	key, place := keys[i.X], first+int64(i.X)
	lo, hi := 0, len(splitters)/2
	for lo < hi {
		mid := (lo + hi) / 2
		if splitter := splitters[2*mid]; splitter < key || splitter == key && splitters[2*mid+1] <= place {
			lo = mid + 1
		} else {
			hi = mid
		}
	}
	ranges[i.X] = int32(lo)
}
