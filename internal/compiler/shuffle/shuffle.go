// Package shuffle turns a group of strided or permuted accesses into accesses to whole vectors and
// shuffles among registers. On x86 that is several times faster than gathering and scattering.
package shuffle

import (
	"maps"
	"slices"
)

// A Register holds Lanes elements in 32 or 64 bytes. Wide elements take 8 bytes each, and others 4.
type Register struct {
	Lanes int
	Wide  bool
}

// An Op is what a Step does.
type Op int

// The operations.
const (
	Load    Op = iota // defines a register with the elements from At on that are in Mask
	Permute           // defines a register with lanes of A and B, as From says
	Store             // writes the elements of A that are in Mask, from At on
)

// A Step is one vector instruction. Step i defines the register that follows the inputs by i.
type Step struct {
	Op   Op
	A, B int
	At   int
	Mask uint32 // bit i stands for element i
	From Table  // in lanes of 32 bits, however wide the elements are
}

// Costs, in the units of [Table.cost].
const (
	setupCost       = 8 // of a gather or scatter
	gatherCost      = 3 // for each element
	scatterCost     = 6
	accessCost      = 2
	maskedStoreCost = 24 // with no AVX-512
)

// Loads returns steps after which register results[i] holds the elements at places[i], or nil if
// gathers are cheaper. They read nothing before the least place or, unless the memory is padded by
// a register's size, past the greatest.
func (r Register) Loads(places [][]int, padded bool) (steps []Step, results []int) {
	all := slices.Compact(slices.Sorted(slices.Values(slices.Concat(places...))))
	first, last := all[0], all[len(all)-1]
	var loads []*node
	homes := map[int]int{} // of each place, among the lanes of all loads
	for _, place := range all {
		if len(loads) == 0 || place >= loads[len(loads)-1].At+r.Lanes {
			load := Step{Op: Load, At: place, Mask: 1<<r.Lanes - 1}
			if !padded {
				load.At = max(first, min(place, last+1-r.Lanes))
				load.Mask = 1<<min(r.Lanes, last+1-load.At) - 1
			}
			loads = append(loads, &node{Step: load})
		}
		homes[place] = (len(loads)-1)*r.Lanes + place - loads[len(loads)-1].At
	}
	wanted := make([]Table, len(places))
	for i := range places {
		wanted[i] = r.table(func(lane int) int { return homes[places[i][lane]] })
	}
	if budget := len(places)*(setupCost+r.Lanes*gatherCost) - len(loads)*accessCost; budget <= 0 || totalCost(wanted) >= budget {
		return nil, nil
	}
	roots := route(loads, wanted, permuted)
	steps = sequence(nil, roots)
	for _, root := range roots {
		results = append(results, root.number)
	}
	return steps, results
}

// Stores returns steps that write input register i to places[i], and nothing else, or nil if
// scatters are cheaper. Where two have the same place, the later wins.
func (r Register) Stores(places [][]int) []Step {
	inputs, homes := make([]*node, len(places)), map[int]int{} // of each place, among the lanes of all inputs
	for i := range places {
		inputs[i] = new(node)
		for lane, place := range places[i] {
			homes[place] = i*r.Lanes + lane
		}
	}
	var stores []*node
	var wanted []Table
	budget := len(places) * (setupCost + r.Lanes*scatterCost)
	for _, place := range slices.Sorted(maps.Keys(homes)) {
		if len(stores) > 0 && place < stores[len(stores)-1].At+r.Lanes {
			continue
		}
		store := r.storeOver(place, homes)
		stores = append(stores, &node{Step: store})
		wanted = append(wanted, r.table(func(lane int) int {
			if store.Mask>>lane&1 == 0 {
				return Any
			}
			return homes[store.At+lane]
		}))
		if budget -= accessCost; store.Mask != 1<<r.Lanes-1 && len(wanted[0]) == 8 {
			budget -= maskedStoreCost
		}
	}
	if budget <= 0 || totalCost(wanted) >= budget {
		return nil
	}
	for i, value := range route(inputs, wanted, permuted) {
		stores[i].operands = []*node{value}
	}
	return sequence(inputs, stores)
}

// storeOver returns a store that starts at place, or earlier if that makes it whole. The elements
// that two stores share get the same value from both.
func (r Register) storeOver(place int, homes map[int]int) Step {
	maskAt := func(at int) (mask uint32) {
		for lane := range r.Lanes {
			if _, written := homes[at+lane]; written {
				mask |= 1 << lane
			}
		}
		return mask
	}
	for at := place; at > place-r.Lanes; at-- {
		if mask := maskAt(at); mask == 1<<r.Lanes-1 {
			return Step{Op: Store, At: at, Mask: mask}
		}
	}
	return Step{Op: Store, At: place, Mask: maskAt(place)}
}

// table lists where each element comes from, with two lanes for a wide one.
func (r Register) table(from func(lane int) int) (t Table) {
	for lane := range r.Lanes {
		switch element := from(lane); {
		case !r.Wide:
			t = append(t, element)
		case element == Any:
			t = append(t, Any, Any)
		default:
			t = append(t, 2*element, 2*element+1)
		}
	}
	return t
}
