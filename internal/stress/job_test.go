package stress

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/gogears/gogears/gears"
	"github.com/gogears/gogears/internal/cuda"
)

// A job is one run of a workload, in a scope of its own.
type job struct {
	*gears.Scope
	ctx    context.Context // of its waits
	outer  *gears.Scope    // owns its inputs
	driver cuda.Driver     // stands in for a library
	scale  int             // of its large arrays
	// point is called between any two calls of the API, and in the bodies that are plain Go.
	point func(place)

	inputs []twin
	errs   []error // what its waits have returned
}

// A place is where a point is.
type place int

const (
	outside place = iota
	inGear
	inDriver
)

// errWrong marks a result that nothing excuses.
var errWrong = errors.New("wrong result")

// A twin is an array, and what it would hold if nothing failed.
type twin struct {
	*gears.Array[uint32]
	want []uint32
}

func ramp(n int, from uint32) []uint32 {
	values := make([]uint32, n)
	for i := range values {
		values[i] = from + uint32(i)
	}
	return values
}

func twinOf(o gears.Owner, values []uint32, shape ...int) twin {
	return twin{gears.FromSlice(o, slices.Clone(values), shape...), values}
}

func (j *job) zeros(n int) twin { return twin{gears.NewArray[uint32](j, n), make([]uint32, n)} }

// input makes an array that the job only reads, and so cannot harm.
func (j *job) input(n int) twin {
	j.inputs = append(j.inputs, twinOf(j.outer, ramp(n, 7)))
	return j.inputs[len(j.inputs)-1]
}

func (j *job) spawn(g gears.Gear) {
	j.point(outside)
	j.Go(g)
}

// over spawns a kernel, and applies it to the twins.
func (j *job) over(n int, g gears.Gear, kernel func(gears.Index)) {
	j.spawn(g.Iterate(n))
	for x := range n {
		kernel(gears.Index{X: x})
	}
}

func (j *job) step(k uint32, a twin, n int) {
	j.over(n, stepGear(k, a.Array), func(i gears.Index) { step(i, k, a.want) })
}

func (j *job) offset(k uint32, from, to twin) {
	j.over(to.Len(), offsetGear(k, from.Array, to.Array), func(i gears.Index) { offset(i, k, from.want, to.want) })
}

func (j *job) rotate(from, to twin) {
	j.over(to.Len(), rotateGear(from.Array, to.Array), func(i gears.Index) { rotate(i, from.want, to.want) })
}

// body makes a CPU gear with a point in it.
func (j *job) body(name string, run func(*gears.Context), args ...gears.Arg) gears.Gear {
	return gears.Func(name, func(c *gears.Context) error {
		j.point(inGear)
		run(c)
		return nil
	}, args...)
}

// together spawns a stretch that does not start, as far as it uses a, until all of it is linked.
func (j *job) together(a twin, stretch func()) {
	open := make(chan struct{})
	defer close(open)
	j.spawn(gears.Func("gate", func(c *gears.Context) error {
		select {
		case <-open:
		case <-c.Context().Done():
		}
		return nil
	}, a.InOut()))
	stretch()
	j.ok(gears.NewValue(j, 0).Wait(j.ctx))
}

// ok notes the outcome of a call.
func (j *job) ok(err error) bool {
	if j.point(outside); err != nil {
		j.errs = append(j.errs, err)
	}
	return err == nil
}

func (j *job) check(a twin) {
	j.point(outside)
	j.ok(a.compare(a.Get(j.ctx)))
}

func (a twin) compare(got []uint32, err error) error {
	if err != nil || slices.Equal(got, a.want) {
		return err
	}
	at := 0
	for at < len(got) && got[at] == a.want[at] {
		at++
	}
	return fmt.Errorf("%w: element %d of %d", errWrong, at, len(a.want))
}

func checkValue[T comparable](j *job, v *gears.Value[T], want T) {
	if got, err := v.Get(j.ctx); j.ok(err) && got != want {
		j.ok(fmt.Errorf("%w: %v, and not %v", errWrong, got, want))
	}
}

// verdict returns the errors of the job that are of none of the kinds.
func (j *job) verdict(excused ...error) error {
	return errors.Join(slices.DeleteFunc(j.errs, func(err error) bool { return explained(err, excused) })...)
}

// explained reports whether err, or each of the failures that it joins, is of one of the kinds.
func explained(err error, kinds []error) bool {
	if err == nil {
		return true
	}
	if joined, ok := err.(interface{ Unwrap() []error }); ok && errors.Join(joined.Unwrap()...).Error() == err.Error() {
		return !slices.ContainsFunc(joined.Unwrap(), func(part error) bool { return !explained(part, kinds) })
	}
	var more int
	_, notATally := fmt.Sscanf(err.Error(), "and %d more gears", &more)
	return notATally == nil || slices.ContainsFunc(kinds, func(kind error) bool { return errors.Is(err, kind) })
}

// checkInputs reads the inputs, and ends them.
func (j *job) checkInputs(excused ...error) (err error) {
	for _, a := range j.inputs {
		if fault := a.compare(a.Get(context.Background())); !explained(fault, excused) {
			err = errors.Join(err, fmt.Errorf("an input is harmed: %w", fault))
		}
		a.Release()
	}
	return err
}
