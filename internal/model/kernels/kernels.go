// Package kernels tests what the runtime does to Go kernels behind the program's
// back: fusing, batching, streaming and replaying them. Its tests draw programs
// of the kernels here, and compare each run with calling the same functions one
// index at a time.
package kernels

import "github.com/gogears/gogears/gears"

//go:generate go tool gearsc

//gears:kernel
func scale(i gears.Index, k uint32, a []uint32) { a[i.X] = a[i.X]*(2*k+1) + 1 }

//gears:kernel
func fill(i gears.Index, k uint32, out []uint32) { out[i.X] = k + uint32(i.X) }

//gears:kernel
func add(i gears.Index, a, b, out []uint32) { out[i.X] = 3*a[i.X] + b[i.X] }

// keepOdd stores to only some elements.
//
//gears:kernel
func keepOdd(i gears.Index, a, out []uint32) {
	if a[i.X]&1 == 1 {
		out[i.X] = a[i.X] ^ 0xf0
	}
}

// rotate reads at another index than its own.
//
//gears:kernel
func rotate(i gears.Index, a, out []uint32) { out[i.X] = a[(i.X+1)%len(a)] }

// trip fails at one index, if the extent reaches it.
//
//gears:kernel
func trip(i gears.Index, at int, a, out []uint32) {
	if i.X == at {
		panic("tripped")
	}
	out[i.X] = a[i.X] + 7
}

// divide fails where its data says.
//
//gears:kernel
func divide(i gears.Index, k uint32, a, out []uint32) { out[i.X] += 1 << 30 / (a[i.X] - k) }

//gears:kernel
func narrow(i gears.Index, a []uint32, out []uint8) { out[i.X] = uint8(a[i.X] >> 3) }

//gears:kernel
func widen(i gears.Index, a []uint8, out []uint32) { out[i.X] ^= uint32(a[i.X]) << 5 }

//gears:kernel
func tally(i gears.Index, a []uint32, sum *uint32) { gears.AtomicAdd(sum, a[i.X]) }

//gears:kernel
func bias(i gears.Index, by *uint32, out []uint32) { out[i.X] += *by }

//gears:kernel
func blend(i gears.Index, a, out gears.Grid[uint32]) {
	out.Set(i.X, i.Y, 5*out.At(i.X, i.Y)+a.At(i.X, i.Y)+uint32(i.Y))
}

//gears:kernel
func blur(i gears.Index, a, out gears.Grid[uint32]) {
	out.Set(i.X, i.Y, a.At(i.X, max(i.Y-1, 0))+a.At(i.X, i.Y))
}

// makeOdd never ends for a zero.
//
//gears:kernel
func makeOdd(i gears.Index, a []uint32) {
	for a[i.X]&1 == 0 {
		a[i.X] >>= 1
	}
}
