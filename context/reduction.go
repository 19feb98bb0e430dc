package context

import (
	"fmt"
	"reflect"
	"slices"
)

// A Reduction makes a gear stand for two ordinary ones. The first has the gear's
// code. It runs once for each part of the extent, and leaves the part's result in
// an array of its own. The second folds that array into the total.
//
// Only the folds hold the total. So any number of first gears run at once, and
// inference puts their results together in spawn order. Nothing after the spawn
// knows of reductions.
type Reduction struct {
	Total *Meta
	Elem  reflect.Type // of the total
	// Span is how many indices make a part, in an extent of so many.
	Span func(indices int) int
	// Fold takes the array, its length and the total, and runs for one index.
	Fold *Code
}

// Parts cuts an extent into boxes. Taken x first, they have its indices in order.
type Parts struct {
	Extent Index
	Span   Index // the sides of a box that the extent does not cut short
	Count  Index
}

// partsArgs is how many arguments the first gear has after the user's: the array,
// its length, and the fields of [Parts].
const partsArgs = 11

// cut makes one part of an extent that is not valid, for the first gear to refuse.
func cut(extent Index, span func(int) int) Parts {
	p := Parts{Extent: extent, Span: Index{1, 1, 1}, Count: Index{1, 1, 1}}
	n, err := extent.Volume()
	if err != nil {
		return p
	}
	if n == 0 {
		p.Count = Index{}
		return p
	}
	most := span(n)
	p.Span = Index{most, max(most/extent.X, 1), max(most/(extent.X*extent.Y), 1)}
	p.Count = Index{(extent.X-1)/p.Span.X + 1, (extent.Y-1)/p.Span.Y + 1, (extent.Z-1)/p.Span.Z + 1}
	return p
}

func (p *Parts) fields() [9]*int {
	return [...]*int{&p.Extent.X, &p.Extent.Y, &p.Extent.Z, &p.Span.X, &p.Span.Y, &p.Span.Z, &p.Count.X, &p.Count.Y, &p.Count.Z}
}

// PartsOf reads the end of a first gear's arguments.
func PartsOf(args []Arg) (p Parts, results *Meta) {
	args = args[len(args)-partsArgs:]
	for i, field := range p.fields() {
		*field = int(args[2+i].Word)
	}
	return p, args[0].Meta
}

// EachPart calls f for the parts in the chunk of a first gear, with their places
// in the array. Meanwhile the part stands as the call's chunk.
func (call *Call) EachPart(p Parts, f func(number int) error) error {
	r := call.runner
	lo, hi := call.Chunk()
	defer func() { r.lo, r.hi = lo, hi }()
	for z := lo.Z; z < hi.Z; z++ {
		for y := lo.Y; y < hi.Y; y++ {
			for x := lo.X; x < hi.X; x++ {
				r.lo = Index{x * p.Span.X, y * p.Span.Y, z * p.Span.Z}
				r.hi = Index{min(r.lo.X+p.Span.X, p.Extent.X), min(r.lo.Y+p.Span.Y, p.Extent.Y), min(r.lo.Z+p.Span.Z, p.Extent.Z)}
				if err := f((z*p.Count.Y+y)*p.Count.X + x); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (code *Code) reduces() bool { return code.Rare != nil && code.Rare.Reduction != nil }

// reduce spawns the gears that g stands for, and returns the fold.
func (o Origin) reduce(g Gear) Task {
	reduction, first := g.code.Rare.Reduction, *g.code
	if len(first.Rare.Counts) > 0 {
		return o.Go(g.inParent(false))
	}
	if !first.Iterated {
		first.Extent = Index{1, 1, 1}
	}
	parts := cut(first.Extent, reduction.Span)
	n := parts.Count.X * parts.Count.Y * parts.Count.Z
	results := new(Meta)
	results.InitZeros(o, reduction.Elem, n)
	if _, err := first.Extent.Volume(); err == nil {
		first.Extent = parts.Count
	}
	first.Rare = first.Rare.with(func(rare *Rare) {
		if rare.Reduction = nil; first.Kernel != nil && reduction.Fold.Kernel == nil {
			rare.Err = fmt.Errorf("%w: foreign code cannot be the GPU body of a reduction; write a kernel in Go", ErrInvalid)
		}
	})
	o.Go(Gear{&first, withParts(g.args, parts, results)})

	fold := *reduction.Fold
	fold.Iterated, fold.Extent = true, Index{min(n, 1), 1, 1}
	if fold.Kernel != nil {
		fold.Pin = first.Pin
	}
	task := o.Go(Gear{&fold, []Arg{{Meta: results, Mode: In}, {Word: uint64(n)}, {Meta: reduction.Total, Mode: InOut}}})
	if o.Call != nil {
		o.Call.Release(results)
	} else {
		results.Release()
	}
	return task
}

func withParts(own []Arg, parts Parts, results *Meta) []Arg {
	args := append(make([]Arg, 0, len(own)+partsArgs), own...)
	args = append(args, Arg{Meta: results, Mode: Out | Proved}, Arg{Word: uint64(results.len)})
	for _, field := range parts.fields() {
		args = append(args, Arg{Word: uint64(*field)})
	}
	return args
}

// inParent returns a gear that spawns g as its child. It serves where the extent
// is not known yet, and where there is room for one gear only: as a continuation,
// which has to fail if the total does.
func (g Gear) inParent(continuation bool) Gear {
	code, own, rare := *g.code, slices.Clone(g.args), *g.code.Rare
	total := rare.Reduction.Total
	var known Parts
	if len(rare.Counts) == 0 {
		known.Extent = code.Extent
	}
	held := withParts(own, known, new(Meta))
	if code.Kernel != nil {
		_ = code.Kernel.Prepare(nil, held) // for the modes; the child reports what is wrong
	}
	// The parent itself does not need the total's value.
	held = append(held[:len(own)], Arg{Meta: total, Mode: Out})
	for _, count := range rare.Counts {
		held = append(held, Arg{Meta: count, Mode: In})
	}
	code.Rare = &Rare{Reduction: rare.Reduction, Err: rare.Err}
	body := func(call *Call) error {
		child := code
		for i, count := range rare.Counts {
			*[...]*int{&child.Extent.X, &child.Extent.Y, &child.Extent.Z}[i] = *(*int)(call.Read(count))
		}
		call.Go(Gear{&child, own})
		if continuation {
			call.Goto(Gear{&Code{Name: code.Name, Body: func(*Call) error { return nil }}, []Arg{{Meta: total, Mode: In}}})
		}
		return nil
	}
	outer := rare
	outer.Reduction, outer.Counts, outer.Err = nil, nil, nil
	return Gear{&Code{Name: code.Name, Body: body, Rare: &outer}, held}
}
