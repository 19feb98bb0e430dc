package gravity

import (
	"github.com/gogears/gogears/gears"
	"github.com/gogears/gogears/gears/gmath"
)

//go:generate go tool gearsc

// softening is added to each squared distance, so that a close pass stays finite and a
// body does not pull itself.
const softening = 1e-3

// A Vector is a place, a velocity or an acceleration.
type Vector struct{ X, Y, Z float32 }

// A Body is a mass at a place.
type Body struct {
	At   Vector
	Mass float32
}

// plus is v + k·w.
func (v Vector) plus(k float32, w Vector) Vector {
	return Vector{gmath.FMA(k, w.X, v.X), gmath.FMA(k, w.Y, v.Y), gmath.FMA(k, w.Z, v.Z)}
}

// kick changes a body's velocity by the pull of all the others.
//
//gears:kernel
func kick(i gears.Index, dt float32, bodies []Body, velocities []Vector) {
	var pull Vector
	for _, other := range bodies {
		here := bodies[i.X].At
		d := Vector{other.At.X - here.X, other.At.Y - here.Y, other.At.Z - here.Z}
		squared := gmath.FMA(d.X, d.X, gmath.FMA(d.Y, d.Y, gmath.FMA(d.Z, d.Z, softening)))
		pull = pull.plus(other.Mass/(squared*gmath.Sqrt(squared)), d)
	}
	velocities[i.X] = velocities[i.X].plus(dt, pull)
}

//gears:kernel
func drift(i gears.Index, dt float32, bodies []Body, velocities []Vector) {
	bodies[i.X].At = bodies[i.X].At.plus(dt, velocities[i.X])
}
