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

// tree combines the indices of a box that is not empty and starts in lane 0.
func tree[T any](b gears.Block, s Schedule, lo, hi gears.Index, at func(gears.Index) T, op func(T, T) T) T {
	var running, lanes [Lanes]T
	for z := lo.Z; z < hi.Z; z++ {
		for y := lo.Y; y < hi.Y; y++ {
			row(b, s, &running, y > lo.Y || z > lo.Z, lo.X, hi.X, func(x int) T { return at(gears.Index{X: x, Y: y, Z: z}) }, op)
		}
	}
	// Only its own thread uses a running result, so that stays in a register.
	for t := range b.Threads(Lanes / s.Group) {
		for j := range s.Group {
			lanes[s.Group*t+j] = running[s.Group*t+j]
		}
	}
	return halve(b, Lanes/s.Group, &lanes, int32(min(hi.X-lo.X, Lanes)), op)
}

// row has each lane take its indices from x up to end, in order. Unless it has begun,
// a lane starts from its first, so that op needs no identity.
func row[T any](b gears.Block, s Schedule, running *[Lanes]T, begun bool, x, end int, at func(int) T, op func(T, T) T) {
	take := func(lane, strips int) {
		old, sum := running[lane], at(aligned(x)+lane)
		if begun {
			sum = op(old, sum)
		}
		for strip := 1; strip < strips; strip++ {
			sum = op(sum, at(aligned(x)+lane+strip*Lanes))
		}
		running[lane] = sum
	}
	for ; s.Strips > 0 && x+s.Strips*Lanes <= end; x, begun = x+s.Strips*Lanes, true {
		for t := range b.Threads(Lanes / s.Group) {
			for j := range s.Group {
				take(s.Group*t+j, s.Strips)
			}
		}
	}
	for ; x < end; x, begun = x+Lanes, true {
		for t := range b.Threads(Lanes / s.Group) {
			for j := range s.Group {
				if lane := s.Group*t + j; aligned(x)+lane < end {
					take(lane, 1)
				}
			}
		}
	}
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
