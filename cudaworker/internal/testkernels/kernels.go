// Package testkernels holds the Go kernels of the CUDA worker's tests.
package testkernels

import "github.com/gogears/gogears/gears"

//go:generate go tool gearsc

// Step does not commute with itself, so a gear that is lost or out of order shows.
//
//gears:kernel
func Step(i gears.Index, k int32, a []int32) { a[i.X] = 3*a[i.X] + k }

// Offset overwrites its output.
//
//gears:kernel
func Offset(i gears.Index, k int32, from, to []int32) { to[i.X] = from[i.X] + k }

// Mirror reads at another index than its own.
//
//gears:kernel
func Mirror(i gears.Index, from, to []int32) { to[i.X] = from[len(from)-1-i.X] }

// Scatter writes at another index than its own.
//
//gears:kernel
func Scatter(i gears.Index, from, to []int32) { to[(i.X+1)%len(to)] = from[i.X] }

// Divide fails at a zero.
//
//gears:kernel
func Divide(i gears.Index, by, a []int32) { a[i.X] /= by[i.X] }

// Halve strips the factors of two, which never ends for a zero.
//
//gears:kernel
func Halve(i gears.Index, a []int32) {
	for a[i.X]&1 == 0 {
		a[i.X] >>= 1
	}
}

// Sum stores 1 plus the sum of more inputs than a kernel can watch, or fails if asked.
//
//gears:kernel
func Sum(i gears.Index, fail bool, in [6][]int32, out []int32) {
	if fail {
		panic("failed as asked")
	}
	out[i.X] = 1 + in[0][i.X] + in[1][i.X] + in[2][i.X] + in[3][i.X] + in[4][i.X] + in[5][i.X]
}

// Mix updates one value from three.
//
//gears:kernel
func Mix(_ gears.Index, out, a, b, c *int32) { *out = 7**out + 5**a + 3**b + *c }

// Weigh takes 40 words of parameters.
//
//gears:kernel
func Weigh(i gears.Index, weights [40]int64, a []int32) {
	for j := range 40 {
		a[i.X] += int32(weights[j])
	}
}

// Corner lets one row of indices write what every row has as its own element.
//
//gears:kernel
func Corner(i gears.Index, a []int32) {
	if i.Y == 1 {
		a[i.X]++
	}
}

// A Particle has fields of every size, and padding.
type Particle struct {
	Position [3]float32
	Charge   int8
	Alive    bool
	Age      uint16
	Mass     float64
	Tag      int16
}

var drag = [4]float32{1, 0.5, 0.25, 2}

// Move reads a table and some fields, and writes others.
//
//gears:kernel
func Move(i gears.Index, by float32, p []Particle) {
	p[i.X].Position[0] += float32(by * drag[p[i.X].Age&3])
	p[i.X].Position[1] -= float32(p[i.X].Charge)
	p[i.X].Charge -= 100
}

// Measure reads what Move writes, into arrays of other sizes.
//
//gears:kernel
func Measure(i gears.Index, p []Particle, energy []float64, sign []int8) {
	energy[i.X] = float64(p[i.X].Mass*float64(p[i.X].Position[0])) + float64(p[i.X].Tag)
	sign[i.X] = p[i.X].Charge >> 7
	if p[i.X].Alive {
		p[i.X].Age++
	}
}

// Layer uses a volume, a grid and a slice, each at its own index.
//
//gears:kernel
func Layer(i gears.Index, row []int32, plane gears.Grid[int32], v gears.Volume[int32]) {
	v.Set(i.X, i.Y, i.Z, 3*v.At(i.X, i.Y, i.Z)+plane.At(i.X, i.Y)*row[i.X]+int32(i.Z))
}

// Reverse turns each tile of 32 round, through shared memory.
//
//gears:kernel
func Reverse(b gears.Block, a []int32) {
	var tile [32]int32
	for t := range b.Threads(32) {
		tile[t] = a[32*b.X+t]
	}
	for t := range b.Threads(32) {
		a[32*b.X+t] = tile[31-t]
	}
}
