package gmath

import (
	"math"
	"math/bits"
)

// Bits is 128 random bits. Its methods are different readings of the same bits, so use one of
// them and draw again for more.
type Bits [4]uint32

// Random returns draw n of a stream. It keeps no state: the same arguments give the same bits on
// every device and in any order, and different arguments give independent bits. A kernel usually
// passes its index as the stream.
//
// The generator is Philox4x32-10, with seed as the key, and n and stream as the low and high
// halves of the counter. It is not fit for cryptography.
func Random(seed, stream, n uint64) Bits {
	const (
		multiplier0, multiplier1 = 0xD2511F53, 0xCD9E8D57
		keyStep0, keyStep1       = 0x9E3779B9, 0xBB67AE85
	)
	c0, c1, c2, c3 := uint32(n), uint32(n>>32), uint32(stream), uint32(stream>>32)
	k0, k1 := uint32(seed), uint32(seed>>32)
	for range 10 {
		hi0, lo0 := bits.Mul32(multiplier0, c0)
		hi1, lo1 := bits.Mul32(multiplier1, c2)
		c0, c1, c2, c3 = hi1^c1^k0, lo1, hi0^c3^k1, lo0
		k0, k1 = k0+keyStep0, k1+keyStep1
	}
	return Bits{c0, c1, c2, c3}
}

// Uniform32 returns four independent numbers, uniform between 0 and 1 and never equal to either.
func (b Bits) Uniform32() (u [4]float32) {
	for i := range 4 {
		u[i] = float32(float32(b[i]>>8|1) * 0x1p-24)
	}
	return u
}

// Uniform64 returns two independent numbers, uniform between 0 and 1 and never equal to either.
func (b Bits) Uniform64() (u [2]float64) {
	for i := range 2 {
		u[i] = float64(float64(b.word64(i)>>11|1) * 0x1p-53)
	}
	return u
}

// Normal32 returns four independent standard normal numbers. The tails reach 6.7.
func (b Bits) Normal32() (z [4]float32) {
	for i := range 2 {
		u := FMA(float32(b[2*i]), 0x1p-32, 0x1p-33)
		turn := b[2*i+1]
		z[2*i], z[2*i+1] = boxMuller(u, float32(float32(int32(turn<<2))*0x1p-32), int32(turn>>30))
	}
	return z
}

// Normal64 returns two independent standard normal numbers. The tails reach 9.4.
func (b Bits) Normal64() (z [2]float64) {
	u := FMA(float64(b.word64(0)), 0x1p-64, 0x1p-65)
	turn := b.word64(1)
	z[0], z[1] = boxMuller(u, float64(float64(int64(turn<<2))*0x1p-64), int32(turn>>62))
	return z
}

func (b Bits) word64(i int) uint64 { return uint64(b[2*i+1])<<32 | uint64(b[2*i]) }

// boxMuller turns u in (0, 1] and an angle of quadrant+offset right angles, with |offset| ≤ ½,
// into two normal numbers. Drawing the angle in that form saves reducing it.
func boxMuller[T Float](u, offset T, quadrant int32) (T, T) {
	radius := Sqrt(T(-2 * Log(u)))
	sin, cos := sincosQuadrant(T(offset*(math.Pi/2)), quadrant)
	return T(radius * cos), T(radius * sin)
}
