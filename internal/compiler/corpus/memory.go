package corpus

import "github.com/gogears/gogears/gears"

//gears:kernel T=uint8,float32,float64
func scale[T uint8 | float32 | float64](i gears.Index, in, out []T, n int) { out[i.X] = in[i.X+n] * 3 }

// ordered reads what it has just written if its arguments are one data gear.
//
//gears:kernel
func ordered(i gears.Index, a, b []int32) {
	a[i.X]++
	b[i.X] += a[i.X]
	a[i.X] ^= b[i.X] >> 1
}

//gears:kernel
func stencil(i gears.Index, in, out gears.Grid[float32]) {
	x, y := i.X, i.Y
	if x == 0 || y == 0 || x == in.Width()-1 || y == in.Height()-1 {
		out.Set(x, y, in.At(x, y))
		return
	}
	out.Set(x, y, (in.At(x-1, y)+in.At(x+1, y)+in.At(x, y-1)+in.At(x, y+1))/4)
}

//gears:kernel
func clamped(i gears.Index, in, out gears.Grid[float32]) {
	row := in.Row(max(i.Y-1, 0))
	out.Row(i.Y)[i.X] = row[max(i.X-1, 0)] - row[min(i.X+1, len(row)-1)] + row[i.X]
}

type settings struct {
	Twice  bool
	Offset int16
	Factor complex64
}

type field struct {
	Cells gears.Volume[int32]
	Bias  *int32
	settings
}

//gears:kernel
func volume(i gears.Index, f field, out gears.Volume[int32]) {
	v := f.Cells.Plane(f.Cells.Depth()-1-i.Z).At(i.X, i.Y) + *f.Bias + int32(f.Offset) + int32(imag(f.Factor))
	if f.Twice {
		v *= 2
	}
	out.Set(i.X, i.Y, i.Z, v)
}

type totals struct {
	Sum, Least   int64
	Most, Parity uint32
	Any, All     int32
	Tiny         float32
	Halves       float64
	Claimed      uint64
	Winners      int
	Swapped      [2]uint32
}

//gears:kernel
func atomics(i gears.Index, in []int32, out []totals, _ int) {
	x, t := in[i.X], &out[0]
	gears.AtomicAdd(&t.Sum, int64(x))
	gears.AtomicMin(&t.Least, int64(x))
	gears.AtomicMax(&t.Most, uint32(x))
	gears.AtomicXor(&t.Parity, uint32(x))
	gears.AtomicOr(&t.Any, x&0x0f0f)
	gears.AtomicAnd(&t.All, x|0x0f0f)
	gears.AtomicAdd(&t.Tiny, 0x1p-149)
	gears.AtomicAdd(&t.Halves, 0.5)
	if gears.AtomicCompareAndSwap(&t.Claimed, 0, 7) == 0 {
		gears.AtomicAdd(&t.Winners, 1)
	}
	gears.AtomicAdd(&t.Swapped[1], gears.AtomicSwap(&t.Swapped[0], 2))
}

// reduce sums 128 elements a block, and counts them by their low bits.
//
//gears:kernel
func reduce(b gears.Block, in []int32, out [][5]int32, _ int) {
	var partial [128]int32
	var counts [4]int32
	for t := range b.Threads(128) {
		if i := 128*b.X + t; i < len(in) {
			partial[t] = in[i]
			gears.AtomicAdd(&counts[in[i]&3], 1)
		}
	}
	for half := 64; half > 0; half /= 2 {
		for t := range b.Threads(half) {
			partial[t] += partial[t+half]
		}
	}
	out[b.X] = [5]int32{partial[0], counts[0], counts[1], counts[2], counts[3]}
}

// rotate passes values round the block n times, and keeps sums in registers.
//
//gears:kernel
func rotate(b gears.Block, in, out []int32, n int) {
	var tile [1024]int32
	var mine [64][4]int32
	var first int32
	for t := range b.Threads(64) {
		mine[t] = [4]int32(in[256*b.X+4*t:])
	}
	for range n {
		for t := range b.Threads(64) {
			for k, v := range mine[t] {
				tile[4*t+k] = v
			}
			if t == 0 {
				first = mine[t][0] + 1
			}
		}
		step := first
		for t := range b.Threads(64) {
			for k := range 4 {
				mine[t][k] += tile[(4*t+k+36)&255] ^ step
			}
		}
	}
	for t := range b.Threads(64) {
		for k := range 4 {
			out[256*b.X+4*t+k] = mine[t][k]
		}
	}
}

// relax loops until thread 0 says to stop, which it cannot once it has failed.
//
//gears:kernel
func relax(b gears.Block, in, out []int32, n int) {
	rounds := 0
	for rounds < 3 {
		for t := range b.Threads(64) {
			if t == 0 {
				out[b.X] += in[n]
				rounds++
			}
		}
	}
}

//gears:kernel
func everyBlock(b gears.Block, a []int32) {
	for t := range b.Threads(4) {
		a[t] = 1
	}
}

//gears:kernel
func wrapping(i gears.Index, a []int32) { a[i.X%5] = 1 }

//gears:kernel bits=1,5
func shifted(i gears.Index, a []int64, bits int) { a[i.X] <<= bits }

//gears:kernel
func neighbour(i gears.Index, a []int32) { a[i.X] = a[i.X+8] }

//gears:kernel
func number(i gears.Index, out []uint8) { out[i.X] = uint8(i.X ^ i.X>>29) }

//gears:kernel
func mismatches(i gears.Index, in []uint8, count *int64) {
	if at := len(in) - 1 - i.X; in[at] != uint8(at^at>>29) {
		gears.AtomicAdd(count, 1)
	}
}
