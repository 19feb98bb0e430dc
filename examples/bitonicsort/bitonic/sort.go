// Package bitonic sorts a data gear of any length, on every core or on a GPU.
//
// Stage s of the bitonic network merges sorted runs into runs of 2^s keys. Its
// steps go down from index bit s-1 to bit 0, and each orders the pairs of keys
// whose indices differ in that bit. Here a stage's first step pairs each key
// with its mirror image in the run instead. Every step then sorts upward, so
// keys past the end of the array would never move, and need not exist.
//
// The time goes into passes over memory, so each pass runs many steps. A block
// gathers a tile: the keys whose indices differ only in some low bits and in a
// range of high bits. That is enough to end one stage and start the next. In
// the tile, a thread takes 32 keys into registers and runs five steps on them.
package bitonic

import "github.com/gogears/gogears/gears"

//go:generate go tool gearsc

// Key is a type that Sort can order.
type Key interface {
	int32 | uint32 | int64 | float32 | float64
}

// Sort spawns the gears that put a in ascending order. Waiting for a, or reading
// it, gives any error.
//
// As in slices.Sort, NaNs come first. -0 comes before +0, and every key keeps
// its bits. Signed integers are sorted in place; other types take a second array
// while the gears run.
func Sort[T Key](o gears.Owner, a *gears.Array[T]) { SortOn(o, a, gears.Anywhere) }

// SortOn is Sort with its gears pinned to a device.
func SortOn[T Key](o gears.Owner, a *gears.Array[T], device gears.Device) {
	switch a := any(a).(type) {
	case *gears.Array[int32]:
		sortIntegers(o, a, device)
	case *gears.Array[int64]:
		sortIntegers(o, a, device)
	case *gears.Array[uint32]:
		sortEncoded(o, a, device, encodeUint32Gear, decodeUint32Gear)
	case *gears.Array[float32]:
		sortEncoded(o, a, device, encodeFloat32Gear, decodeFloat32Gear)
	case *gears.Array[float64]:
		sortEncoded(o, a, device, encodeFloat64Gear, decodeFloat64Gear)
	}
}

func sortEncoded[T Key, K integer](o gears.Owner, a *gears.Array[T], device gears.Device,
	encode func(*gears.Array[T], *gears.Array[K]) gears.Gear,
	decode func(*gears.Array[K], *gears.Array[T]) gears.Gear,
) {
	keys := gears.NewArray[K](o, a.Len()).Named("sort keys")
	gears.Go(o, encode(a, keys).Iterate(a.Len()).On(device))
	sortIntegers(o, keys, device)
	gears.Go(o, decode(keys, a).Iterate(a.Len()).On(device))
	o.Release(keys)
}

func sortIntegers[K integer](o gears.Owner, keys *gears.Array[K], device gears.Device) {
	gears.GoEither(o, device, func(kind gears.Device) []gears.Gear { return integerGears(keys, kind) })
}

func integerGears[K integer](keys *gears.Array[K], kind gears.Device) []gears.Gear {
	pl := plannerFor[K](kind, keys.Len())
	launches := pl.launches(keys.Len())
	all := make([]gears.Gear, len(launches))
	for i, l := range launches {
		var g gears.Gear
		switch l.kernel {
		case sortTilesKernel:
			g = sortTilesGear(keys, l.first, l.stride, pl.form)
		case descendKernel:
			g = descendGear(keys, l.first, l.stride, l.shift, pl.form)
		case turnKernel:
			g = turnGear(keys, l.first, l.stride, l.low, l.shift, pl.form)
		}
		all[i] = g.Iterate(l.tiles)
	}
	return all
}
