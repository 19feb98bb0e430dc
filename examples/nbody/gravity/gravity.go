// Package gravity moves bodies under each other's pull, by summing over all pairs. The
// gravitational constant is 1.
package gravity

import (
	"math"
	"math/rand/v2"

	"github.com/gogears/gogears/gears"
)

// Step spawns one step of the symplectic Euler method. The arrays have one length.
func Step(o gears.Owner, dt float32, bodies *gears.Array[Body], velocities *gears.Array[Vector]) {
	gears.Go(o, kickGear(dt, bodies, velocities).Iterate(bodies.Len()))
	gears.Go(o, driftGear(dt, bodies, velocities).Iterate(bodies.Len()))
}

// Disc returns n bodies of total mass 1 that circle in a thin disc of radius 1, the same
// ones each time.
func Disc(n int) ([]Body, []Vector) {
	random := rand.New(rand.NewPCG(1, uint64(n)))
	bodies, velocities := make([]Body, n), make([]Vector, n)
	for i := range bodies {
		radius := math.Sqrt(random.Float64())
		sin, cos := math.Sincos(2 * math.Pi * random.Float64())
		x, y := float32(radius*cos), float32(radius*sin)
		bodies[i] = Body{Vector{x, y, random.Float32() / 10}, 1 / float32(n)}
		velocities[i] = Vector{X: -y, Y: x}
	}
	return bodies, velocities
}
