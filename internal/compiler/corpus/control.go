package corpus

import (
	"unsafe"

	"github.com/gogears/gogears/gears"
)

//gears:kernel
func loops(i gears.Index, in []int, out [][6]int, n int) {
	x := in[i.X] & 63
	var r [6]int
outer:
	for a := range x {
		for b := x; b > 0; b >>= 1 {
			switch {
			case a == b:
				continue outer
			case a+b == n:
				break outer
			case b&1 == 0:
				continue
			}
			r[0] += a * b
		}
		r[1]++
	}
	a, b := 0, 1
	for k := uint8(250); k != uint8(x); k++ { // wraps around
		a, b = b, a+b
	}
	r[2] = a
	for {
		if x <= 1 { //nolint:staticcheck // a loop with no condition is under test
			break
		}
		if r[3]++; x%2 == 0 {
			x /= 2
		} else {
			x = 3*x + 1
		}
	}
	var k int
	for k = range 5 {
		if k == in[i.X] {
			break
		}
	}
	r[4] = k
	switch y := in[i.X] & 7; y {
	default:
		r[5]--
		fallthrough
	case 1, 2:
		r[5] += 10
	case 3:
		if n > 0 {
			break
		}
		r[5] = 7
	}
	out[i.X] = r
}

type point struct{ X, Y int16 }

func (p point) swapped() point { return point{p.Y, p.X} }

func (p *point) move(by int16) { p.X += by }

type body struct {
	Alive bool
	point
	Mass float64
	Tags [3]uint8
}

type mover interface{ move(int16) }

func moveTwice[M mover](m M, by int16) {
	m.move(by)
	m.move(by)
}

func divide(x, y int) (quotient int, ok bool) {
	if y == 0 {
		return
	}
	return x / y, true
}

type ring[T any] struct {
	items [4]T
	next  int
}

func (r *ring[T]) push(item T) {
	r.items[r.next&3] = item
	r.next++
}

var primes = [...]uint8{2, 3, 5, 7, 11, 13, 17, 19, 23}

func apply(f func(int) int, x int) int { return f(f(x)) }

//gears:kernel
func aggregates(i gears.Index, in [][6]uint8, out []body, n int) {
	bytes := in[i.X]
	b := body{Alive: bytes[0] > 100, point: point{Y: int16(bytes[1])}, Tags: [3]uint8{2: primes[int(bytes[2])%len(primes)]}}
	b.move(3)
	moveTwice(&b.point, int16(n))
	b.point = b.swapped()
	var recent ring[uint8]
	for k, v := range bytes {
		bytes[5-k] = 0 // the loop sees a copy
		if v&1 == 0 {
			recent.push(v)
		}
	}
	b.Tags[0], b.Tags[1] = recent.items[0], recent.items[in[i.X][3]&3]
	calls := 0
	q, ok := divide(apply(func(x int) int { calls++; return apply(func(y int) int { return y + n }, x*n) }, int(b.X)), int(b.Tags[0]))
	if ok && b.point != (point{0, 3}) || out[i.X].Alive {
		b.Mass = float64(q+calls) + float64(unsafe.Sizeof(b))
	}
	var trips [3]*int
	for k := 0; k < 3; k++ { //nolint:intrange // each trip of this form has its own k too
		trips[k] = &k
	}
	b.Y += int16(*trips[0] + *trips[2])
	out[i.X] = b
}

// histogram counts in an array of its own, and lets it escape.
func histogram(x int) *[4]int32 {
	var counts [4]int32
	gears.AtomicAdd(&counts[x&3], 1)
	gears.AtomicCompareAndSwap(&counts[x>>2&3], 0, 7)
	gears.AtomicMax(&counts[0], gears.AtomicSwap(&counts[x>>4&3], 2))
	return &counts
}

//gears:kernel
func lifetimes(i gears.Index, in []int, out []int32, n int) {
	x := in[i.X]
	first, total := histogram(x), int32(0)
	for {
		out[i.X] += first[x&3]
		if histogram(int(out[i.X]))[1] == 9 || out[i.X]&3 == 0 || first[x&3]&1 == 0 {
			break
		}
	}
	for k := range n&1 + 3 {
		total += histogram(x + k)[k]
	}
	total <<= 2.0
	out[i.X] += total
}

func sum(s []int32) (total int32) {
	for _, v := range s {
		total += v
	}
	return total
}

//gears:kernel
func slicing(i gears.Index, in, out []int32, n int) {
	window := in[i.X:][: n : n+1]
	pair := (*[2]int32)(window[1:3])
	out[i.X] = sum(window) + pair[1] + [1]int32(window)[0] + int32(cap(window[:0]))
}

// failing fails at index 5, in the way that n picks.
//
//gears:kernel
func failing(i gears.Index, in, out []int32, n int) {
	if i.X != 5 {
		return
	}
	switch zero := len(in) - len(out); n {
	case 0:
		out[i.X] = in[len(in)+zero]
	case 1:
		out[i.X] = in[zero-1]
	case 2:
		out[i.X] /= int32(zero)
	case 3:
		out[i.X] <<= zero - 3
	case 4:
		out[i.X] = in[i.X : zero+2][0]
	case 5:
		panic("five {a}")
	}
}
