package ptxvm

import (
	"cmp"
	"fmt"
	"slices"
)

type space uint8

const (
	globalSpace space = iota
	paramSpace
	sharedSpace
	localSpace
)

var spaces = map[string]space{"global": globalSpace, "param": paramSpace, "shared": sharedSpace, "local": localSpace, "const": globalSpace}

// tableBase is the address of a module's constant data, where no allocation is.
const tableBase = 1 << 59

// Memory returns the allocation that holds an address, or no bytes.
type Memory func(address uint64) (start uint64, bytes []byte)

// A Use is the addresses from Lo up to Hi, which a launch read or wrote.
type Use struct {
	Lo, Hi uint64
	Write  bool
}

// global is the allocations that a launch has used, and how.
type global struct {
	find                    Memory
	known                   []allocation
	reads, writes, constant []Use
}

type allocation struct {
	start uint64
	bytes []byte
}

func (g *global) holding(address uint64) allocation {
	for _, a := range g.known {
		if address-a.start < uint64(len(a.bytes)) {
			return a
		}
	}
	start, bytes := g.find(address)
	g.known = append(g.known, allocation{start, bytes})
	return allocation{start, bytes}
}

func (g *global) note(in *instruction, lo, hi uint64) {
	list := &g.reads
	switch {
	case in.flow != load:
		list = &g.writes
	case in.constant:
		list = &g.constant
	}
	if *list = append(*list, Use{lo, hi, in.flow != load}); len(*list) == cap(*list) {
		*list = merge(*list)
		*list = slices.Grow(*list, len(*list))
	}
}

// merge sorts uses, and joins those that touch.
func merge(uses []Use) []Use {
	slices.SortFunc(uses, func(a, b Use) int { return cmp.Compare(a.Lo, b.Lo) })
	merged := uses[:0]
	for _, u := range uses {
		if last := len(merged) - 1; last >= 0 && u.Lo <= merged[last].Hi {
			merged[last].Hi = max(merged[last].Hi, u.Hi)
		} else {
			merged = append(merged, u)
		}
	}
	return merged
}

func (g *global) uses() ([]Use, error) {
	writes, constant := merge(g.writes), merge(g.constant)
	for w, c := writes, constant; len(w) > 0 && len(c) > 0; {
		switch {
		case w[0].Hi <= c[0].Lo:
			w = w[1:]
		case c[0].Hi <= w[0].Lo:
			c = c[1:]
		default:
			return nil, fmt.Errorf("%#x is loaded with .nc, and also written", max(w[0].Lo, c[0].Lo))
		}
	}
	return append(merge(append(g.reads, constant...)), writes...), nil
}

// bytes returns the memory that an instruction of t moves.
func (m *machine) bytes(t *thread, in *instruction, size uint64) ([]byte, error) {
	address := t.registers[in.address] + in.offset
	var a allocation
	switch {
	case in.space == paramSpace:
		a.bytes = m.Params
	case in.space == localSpace:
		a.bytes = t.local
	case in.space == sharedSpace:
		a.bytes, address = m.blockMemory, uint64(uint32(address))
	case address-tableBase < uint64(len(m.tables)) && in.flow == load:
		a = allocation{tableBase, m.tables}
	case m.watch != nil:
		a = m.watch.holding(address)
	default:
		a = m.global.holding(address)
		m.global.note(in, address, address+size)
	}
	switch at := address - a.start; {
	case at >= uint64(len(a.bytes)) || size > uint64(len(a.bytes))-at:
		return nil, &StrayError{m.describe(t), address, fmt.Sprintf("%d bytes at %#x are out of range", size, address)}
	case address%size != 0:
		return nil, &StrayError{m.describe(t), address, fmt.Sprintf("%d bytes at %#x are misaligned", size, address)}
	case m.watch != nil && a.start != tableBase:
		return a.bytes[at:][:size], m.watch.note(t, in, address, size)
	default:
		return a.bytes[at:][:size], nil
	}
}

// access runs a load, a store or an atomic.
func (m *machine) access(t *thread, in *instruction) error {
	width, count, r := int(in.kind.bits/8), len(in.operands), t.registers
	if in.flow == update {
		count = 1
	}
	bytes, err := m.bytes(t, in, uint64(width*count))
	if err != nil {
		return err
	}
	for i, operand := range in.operands[:count] {
		switch part := bytes[i*width:][:width]; in.flow {
		case load:
			r[operand] = in.kind.extend(get(part))
		case store:
			put(part, r[operand])
		default:
			old := get(part)
			put(part, in.apply(old, r[in.operands[1]], r[in.operands[2]]))
			r[operand] = old
		}
	}
	return nil
}

func get(bytes []byte) (value uint64) {
	for i, b := range bytes {
		value |= uint64(b) << (8 * i)
	}
	return value
}

func put(bytes []byte, value uint64) {
	for i := range bytes {
		bytes[i] = byte(value >> (8 * i))
	}
}
