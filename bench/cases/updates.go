package cases

import "github.com/gogears/gogears/gears"

// These kernels are a task of graph.go with no, two and three inputs. Those that
// take a block do the same, and are the kind that cannot be fused.

//gears:kernel
func update0(_ gears.Index, id uint64, out *uint64) { *out = mix(*out, id) }

//gears:kernel
func update2(_ gears.Index, id uint64, out, a, b *uint64) { *out = mix(mix(mix(*out, *a), *b), id) }

//gears:kernel
func update3(_ gears.Index, id uint64, out, a, b, c *uint64) {
	*out = mix(mix(mix(mix(*out, *a), *b), *c), id)
}

//gears:kernel
func block0(_ gears.Block, id uint64, out *uint64) { update0(gears.Index{}, id, out) }

//gears:kernel
func block2(_ gears.Block, id uint64, out, a, b *uint64) { update2(gears.Index{}, id, out, a, b) }

//gears:kernel
func block3(_ gears.Block, id uint64, out, a, b, c *uint64) { update3(gears.Index{}, id, out, a, b, c) }
