package bitonic

import (
	_ "embed"

	"github.com/gogears/gogears/gears"
)

// This is nvcc -x cu -ptx -arch=sm_75 of bench/peers/bitonic_tiled.cuh, with
// .version set to 7.0 so that older drivers load it.
//
//go:embed bitonic.ptx
var source string

var (
	module       = gears.PTX("bitonic.ptx", source)
	sortTilesPTX = module.Kernel("bitonic_sort_tiles").Block(threads[int32]()).PerBlock()
	descendPTX   = module.Kernel("bitonic_descend").Block(threads[int32]()).PerBlock()
	turnPTX      = module.Kernel("bitonic_turn").Block(threads[int32]()).PerBlock()
)

// blockGear has a GPU body for int32 keys only.
func blockGear[K integer](name string, k *gears.Kernel, keys *gears.Array[K], body func(gears.Block, []K), scalars ...int) gears.Gear {
	args := []gears.Arg{keys.InOut(), gears.Scalar(int64(keys.Len()))}
	for _, s := range scalars {
		args = append(args, gears.Scalar(int32(s)))
	}
	g := gears.Func(name, func(c *gears.Context) error {
		for i := range c.Indices() {
			body(gears.Block{X: i.X}, keys.Write(c))
		}
		return nil
	}, args...)
	if narrow[K]() {
		return g.GPU(k)
	}
	return g
}

func sortTilesGear[K integer](keys *gears.Array[K], first, stride int) gears.Gear {
	body := func(b gears.Block, keys []K) { sortTiles(b, keys, first, stride) }
	return blockGear("sortTiles", sortTilesPTX, keys, body, first, stride)
}

func descendGear[K integer](keys *gears.Array[K], first, stride, shift int) gears.Gear {
	body := func(b gears.Block, keys []K) { descend(b, keys, first, stride, shift) }
	return blockGear("descend", descendPTX, keys, body, first, stride, shift)
}

func turnGear[K integer](keys *gears.Array[K], first, stride, low, shift int) gears.Gear {
	body := func(b gears.Block, keys []K) { turn(b, keys, first, stride, low, shift) }
	return blockGear("turn", turnPTX, keys, body, first, stride, low, shift)
}
