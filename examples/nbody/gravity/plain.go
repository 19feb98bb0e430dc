package gravity

import (
	"math"

	"github.com/gogears/gogears/internal/parallel"
)

// PlainStep is [Step] on goroutines, to check it and to time it against. The two round
// differently.
func PlainStep(dt float32, bodies []Body, velocities []Vector) {
	parallel.For(len(bodies), 16, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			pull, v := PlainPull(bodies, bodies[i].At), &velocities[i]
			*v = Vector{v.X + dt*pull.X, v.Y + dt*pull.Y, v.Z + dt*pull.Z}
		}
	})
	for i, v := range velocities {
		at := &bodies[i].At
		*at = Vector{at.X + dt*v.X, at.Y + dt*v.Y, at.Z + dt*v.Z}
	}
}

// PlainPull is the acceleration that the bodies cause at a place.
func PlainPull(bodies []Body, here Vector) Vector {
	var ax, ay, az float32
	for i := range bodies {
		other := &bodies[i]
		x, y, z := other.At.X-here.X, other.At.Y-here.Y, other.At.Z-here.Z
		squared := x*x + y*y + z*z + softening
		k := other.Mass / (squared * float32(math.Sqrt(float64(squared))))
		ax, ay, az = ax+k*x, ay+k*y, az+k*z
	}
	return Vector{ax, ay, az}
}
