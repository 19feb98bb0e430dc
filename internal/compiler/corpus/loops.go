package corpus

import "github.com/gogears/gogears/gears"

// rowProducts walks along a row of n elements at each index, and along the start of the input.
//
//gears:kernel T=uint8,int32,float32,int64
func rowProducts[T uint8 | int32 | float32 | int64](i gears.Index, in, out []T, n int) {
	var sum T
	for d := range n {
		sum = T(sum*3) + T(in[i.X*n+d]*in[d]) //nolint:unconvert // they keep Go from fusing
	}
	out[i.X] = sum
}

// someRows walks in some lanes only, from a start that is not 0, along rows of a constant
// length. The rows of the other lanes do not exist.
//
//gears:kernel
func someRows(i gears.Index, in [][70]uint32, out []uint32, n int) {
	if i.X >= len(in) || in[i.X][0]&3 == 0 {
		return
	}
	for d := 3; d < n; d++ {
		if v := in[i.X][d]; v > out[i.X] {
			out[i.X] += v
		} else {
			out[i.X] ^= uint32(d)
		}
	}
}

// panels walks down columns that lie side by side, 16 at a time.
//
//gears:kernel
func panels(i gears.Index, in [][16]int32, out []int32, n int) {
	var sum int32
	for d := range n {
		sum = sum*3 + in[i.X/16*n+d][i.X%16]
	}
	out[i.X] = sum
}

// records picks structs by its data, and uses more or fewer of their fields than fill 16 bytes.
//
//gears:kernel T=uint32,uint64
func records[T uint32 | uint64](i gears.Index, in [][13]T, out []T, n int) {
	if at := int(out[i.X] % 64); at < len(in) && at >= n {
		r := &in[at]
		out[i.X] = r[3] - 2*r[1] + 3*r[2] ^ r[0] + 5*r[4] - r[6] + r[12]>>1 - r[11]*r[9] + r[10]<<2
	}
}

// invariants has loads that are the same in every trip, and one that only looks so. With no
// trips, none may be out of range.
//
//gears:kernel
func invariants(i gears.Index, in, out []int32, n int) {
	for j := range n {
		x := in[j]
		if x == in[n] {
			break
		}
		out[i.X] = out[i.X]*5 + x*in[in[i.X]&1+int32(2*i.X)]
	}
}
