package corpus

import "github.com/gogears/gogears/gears"

// These reach the ways in which vector code avoids wide lanes, masks and gathers.

// widened divides, compares and converts 64-bit integers that fit in 32 bits.
//
//gears:kernel
func widened(i gears.Index, in [][2]int32, out [][12]int64, n int) {
	x, y, u := int(in[i.X][0]), int(in[i.X][1]), uint64(uint32(in[i.X][1]))
	huge := uint64(x)
	out[i.X] = [12]int64{
		int64(x / (y | 1)), int64(x >> 1 / (y | 1)), int64(x % (y | 1)), int64(x * y), int64(u * u), int64(huge >> (u & 63)),
		int64(float64(huge) / 4), int64(min(huge, u)), int64(x * n / 7), int64(huge % 10), int64(i.X / (n | 1)), int64(i.X * x % (n | 1)),
	}
}

// flags keeps bools in memory, and in variables that lanes set at different times.
//
//gears:kernel
func flags(i gears.Index, in, out []bool, n int) {
	odd, seen := in[i.X], in[i.X/2]
	for k := 0; k < 5 && in[(i.X+k)%len(in)] != seen; k++ {
		if odd, seen = seen, !odd; n > k {
			if odd {
				break
			}
			seen = in[k]
		}
	}
	out[i.X] = odd != seen
}

// windowed reads behind tests of range and clamps, which most gangs pass whole.
//
//gears:kernel T=int8,float64
func windowed[T int8 | float64](i gears.Index, in, out []T, n int) {
	var sum T
	if at := i.X - n; uint(at) < uint(len(in)) {
		sum = in[at]
	}
	if i.X != n && 2*n < i.X {
		sum -= in[min(max(i.X-3, 0), len(in)-40)]
	}
	out[i.X] = sum - in[max(min(len(in)-1-i.X+n&7, len(in)-1), 9)]
}

// rowwise gathers from a row that is uniform, at offsets of many terms.
//
//gears:kernel
func rowwise(i gears.Index, in []int16, out []float32, n int) {
	a, b, c, d := n&1, n>>1&3, n>>2&1, n>>3&3
	row := in[a+b:]
	out[i.X] = -float32(row[in[i.X]&31]) + float32(in[i.X+a+b+c+d])
}

// deep has more 64-bit values than registers, so its gangs have half the lanes.
//
//gears:kernel
func deep(i gears.Index, in [][40]int64, out [][3]int64, n int) {
	all, small := in[i.X], int32(i.X)
	for range all[0] & 3 {
		for k := range all {
			all[k] += all[(k+7)%len(all)] ^ int64(small)
		}
		if small = int32(all[1]>>3) / 5; small&4 == 0 {
			break
		}
	}
	var sum int64
	for _, x := range all {
		sum = 3*sum + x
	}
	out[i.X] = [3]int64{sum, in[uint32(small)%16][n&31], int64(float32(small) / 8)}
}
