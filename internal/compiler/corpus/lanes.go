package corpus

import (
	"math/bits"

	"github.com/gogears/gogears/gears"
)

// These kernels take the paths that a vector back end has and a scalar one has not.

type element interface {
	uint8 | int16 | float32 | int64
}

//gears:kernel T=uint8,int16,float32,int64
func strided[T element](i gears.Index, in, out []T, n int) {
	out[2*i.X+1] = in[3*i.X+n] - in[2*i.X] + in[len(in)-1-i.X] - in[n*i.X]
}

// shuffled gathers by its data, and scatters by a permutation if n is prime to the length.
//
//gears:kernel T=uint8,int16,float32,int64
func shuffled[T element](i gears.Index, in, out []T, n int) {
	at := len(in) - 1
	if x := in[i.X]; x > 0 && x < 100 {
		at = int(x) % len(in)
	}
	out[i.X*n%len(out)] = in[at]
}

// guarded would leave its arrays at either end but for its conditions.
//
//gears:kernel T=uint8,int16,float32,int64
func guarded[T element](i gears.Index, in, out []T, n int) {
	x := T(1)
	if at := i.X - n; uint(at) < uint(len(in)) {
		x = in[at]
	}
	if at := i.X + n; at >= 0 && at < len(out) && x > 0 {
		out[at] = x
	}
}

// lookUp fails only where its data lead it astray.
//
//gears:kernel
func lookUp(i gears.Index, in, out []int32, _ int) {
	if at := in[i.X]; at != 1 {
		out[i.X] = in[at] / at
	}
}

type rgba struct{ R, G, B, A uint16 }

//gears:kernel
func pixels(i gears.Index, in [][3]uint8, out []rgba, n int) {
	p := in[i.X]
	grey := uint16(p[0])*77 + uint16(p[1])*150 + uint16(p[2])*29
	out[i.X] = rgba{grey, uint16(min(int(p[1])+n, 255)), uint16(int8(p[2]) >> 1), out[i.X].A}
}

// crowded keeps more values alive than any machine has registers, through an uneven loop.
//
//gears:kernel
func crowded(i gears.Index, in [][2]uint32, out []uint64, n int) {
	var narrow [36]uint32
	var wide [6]uint64
	for k := range narrow {
		narrow[k] = in[i.X][k&1] * uint32(2*k+1)
	}
	for range in[i.X][0] & 7 {
		for k := range narrow {
			narrow[k] += narrow[(k+7)%len(narrow)] >> 3
		}
		if narrow[5]&3 == 0 {
			continue
		}
		for k := range wide {
			wide[k] = wide[k]<<9 ^ uint64(narrow[6*k]) + uint64(n)
		}
	}
	for k, v := range narrow {
		out[i.X] = out[i.X]*3 + uint64(v) + wide[k%len(wide)]
	}
}

// transposed moves 512 values a block through padded shared memory. Its threads are consecutive in
// runs of 1, 4 and 32 values, backward, and in bit-reversed order.
//
//gears:kernel T=uint8,float32,int64,complex64
func transposed[T uint8 | float32 | int64 | complex64](b gears.Block, in, out []T, n int) {
	var rows [32][17]T
	var turned [512]T
	for t := range b.Threads(32) {
		rows[t] = [17]T(in[512*b.X+16*t+n:])
	}
	for t := range b.Threads(32) {
		for k := range 16 {
			turned[t>>2<<6|k<<2|t&3] = rows[31-t][k] + rows[t^5][16]
		}
	}
	for t := range b.Threads(32) {
		for k := range 16 {
			out[512*b.X+32*k+t] = turned[16*int(bits.Reverse8(uint8(t))>>3)+k] - turned[32*k+t]
		}
	}
}

// ragged has phases that fill no whole number of vectors, stores that leave gaps, stores that
// overwrite each other, and strides that are known only at run time.
//
//gears:kernel
func ragged(b gears.Block, in, out []int32, n int) {
	var shared [200]int32
	for t := range b.Threads(37) {
		shared[4*t], shared[4*t+2], shared[4*t+1] = in[37*b.X+t], 5, int32(t)
		shared[4*t+2] += shared[4*t+n&1]
	}
	low := max(n&7, 4)
	for t := range b.Threads(48) {
		at := t&(1<<low-1) + t>>low<<(low+1)
		sum := shared[at] + shared[t&(1<<(n&7)-1)] + shared[t>>3] + shared[at^n&48]
		if to := 96*b.X + 2*t; to < len(out) {
			out[to] = sum
		}
	}
}

// spin takes long for each index, and touches no memory meanwhile.
//
//gears:kernel
func spin(i gears.Index, out []uint32, n int) {
	x := out[i.X]
	for range n {
		x = x*1664525 + 1013904223
	}
	out[i.X] = x
}
