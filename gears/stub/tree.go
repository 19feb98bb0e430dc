package stub

import "github.com/gogears/gogears/gears"

// This file is kernel code. gearsc compiles a kernel that reduces by inlining it, and
// its operator, into Partials and Fold, so the back ends see two block kernels.

// Lanes is how many running results a part has. Index x goes to lane x % Lanes.
const Lanes = 256

// A Schedule is how a device goes through the lanes. It has no effect on the result.
type Schedule struct {
	Group  int // consecutive lanes of a thread: 1, 2 or 4
	Strips int // stretches of Lanes indices in one phase, where so many are left; 0 for none
}

// Partials stores the result of one of the parts that [context.Parts] describes.
func Partials[T any](b gears.Block, s Schedule, results []T, extent, span, count gears.Index, at func(gears.Index) T, op func(T, T) T) {
	lo := gears.Index{X: b.X * span.X, Y: b.Y * span.Y, Z: b.Z * span.Z}
	hi := gears.Index{X: min(lo.X+span.X, extent.X), Y: min(lo.Y+span.Y, extent.Y), Z: min(lo.Z+span.Z, extent.Z)}
	results[(b.Z*count.Y+b.Y)*count.X+b.X] = tree(b, s, lo, hi, at, op)
}

// Fold combines the results of all parts, and then the total with that.
func Fold[T any](b gears.Block, s Schedule, results []T, total *T, op func(T, T) T) {
	all := tree(b, s, gears.Index{}, gears.Index{X: len(results), Y: 1, Z: 1}, func(i gears.Index) T { return results[i.X] }, op)
	for range b.Threads(1) {
		*total = op(*total, all)
	}
}

// tree combines the indices of a box that is not empty and starts in lane 0. Each lane
// takes its own in order, starting from the first, so that op needs no identity.
func tree[T any](b gears.Block, s Schedule, lo, hi gears.Index, at func(gears.Index) T, op func(T, T) T) T {
	var running [Lanes]T
	threads, begun := Lanes/s.Group, false
	take := func(lane int, i gears.Index, strips int) {
		old := running[lane]
		sum := at(i)
		if begun {
			sum = op(old, sum)
		}
		for strip := 1; strip < strips; strip++ {
			sum = op(sum, at(gears.Index{X: i.X + strip*Lanes, Y: i.Y, Z: i.Z}))
		}
		running[lane] = sum
	}
	for z := lo.Z; z < hi.Z; z++ {
		for y := lo.Y; y < hi.Y; y++ {
			x := lo.X
			for ; s.Strips > 0 && x+s.Strips*Lanes <= hi.X; x += s.Strips * Lanes {
				for t := range b.Threads(threads) {
					for j := range s.Group {
						lane := s.Group*t + j
						take(lane, gears.Index{X: aligned(x) + lane, Y: y, Z: z}, s.Strips)
					}
				}
				begun = true
			}
			for ; x < hi.X; x += Lanes {
				for t := range b.Threads(threads) {
					for j := range s.Group {
						if lane := s.Group*t + j; aligned(x)+lane < hi.X {
							take(lane, gears.Index{X: aligned(x) + lane, Y: y, Z: z}, 1)
						}
					}
				}
				begun = true
			}
		}
	}
	var lanes [Lanes]T
	for t := range b.Threads(threads) {
		for j := range s.Group {
			lanes[s.Group*t+j] = running[s.Group*t+j]
		}
	}
	return halve(b, threads, &lanes, int32(min(hi.X-lo.X, Lanes)), op)
}

// aligned returns the start of a strip, in a form whose range and alignment are plain.
func aligned(x int) int { return x & (MaxLength - Lanes) }

// halve combines the lower half of the lanes with the upper, until one is left. Those
// from used on have no value. As an int, used would look like an edge, and the vector
// back end would make two copies of each phase.
func halve[T any](b gears.Block, threads int, lanes *[Lanes]T, used int32, op func(T, T) T) T {
	for half := Lanes / 2; half > 0; half /= 2 {
		n := min(half, threads)
		for t := range b.Threads(n) {
			for j := range half / n {
				lane := j*n + t
				sum, other := lanes[lane], lanes[lane+half]
				if int32(lane+half) < used {
					sum = op(sum, other)
				}
				lanes[lane] = sum
			}
		}
	}
	return lanes[0]
}
