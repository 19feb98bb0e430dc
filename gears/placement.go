package gears

import (
	"unsafe"

	meta "github.com/gogears/gogears/context"
)

// GoEither spawns work that takes different gears on the CPU than on a GPU, such as
// tiles of another size. Given [CPU] or [GPU], plan returns the gears for that kind of
// worker; both plans must compute the same. If d is [Anywhere] the runtime prices
// them, and spawns the one that should end sooner. Otherwise the gears are pinned to d.
func GoEither(o Owner, d Device, plan func(Device) []Gear) {
	o.origin().GoEither(meta.Pin(d), func(kind meta.Pin) []meta.Gear { return asMeta(plan(Device(kind))) })
}

func asMeta(gears []Gear) []meta.Gear {
	return unsafe.Slice((*meta.Gear)(unsafe.SliceData(gears)), len(gears))
}

// Warm starts the runtime's GPUs and compiles the kernels of the gears, which are not
// spawned. It returns when that is done, or has failed; see [Runtime.GPU]. It is a
// hint: no result depends on it.
func (rt *Runtime) Warm(gears ...Gear) { rt.graph.Warm(asMeta(gears)) }

// Prefetch has the value copied to the CPU or a GPU, once the gears spawned so far have
// produced it. It waits only for a GPU to start. It is a hint: no result depends on it,
// and it never fails.
func (d *data) Prefetch(to Device) { d.meta.Prefetch(meta.Pin(to)) }

// Keep is Prefetch for a data gear that is to stay. Gears are placed as if it had to
// return there, and one kept on a GPU is the last to be evicted. Keep([Anywhere]) ends that.
func (d *data) Keep(on Device) { d.meta.Keep(meta.Pin(on)) }
