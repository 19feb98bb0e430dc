package gears

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"unsafe"

	meta "github.com/gogears/gogears/context"
	"github.com/gogears/gogears/worker"
)

// A Gear is code with its arguments, ready to spawn. Its methods return a
// changed copy, and one Gear may be spawned any number of times.
type Gear meta.Gear

// An Arg is an argument of a gear: the In, Out or InOut of a data gear, or a
// [Scalar]. Its fields and methods are the runtime's own, and may change.
type Arg = meta.Arg

// A Task names one spawn, for [Gear.After]. The zero Task names none.
type Task = meta.Task

// The methods of Gear are kept small enough to inline, so that building a gear
// at its spawn allocates nothing.

// Func makes a gear of a Go function. The body may use the data gears in args,
// and those that it creates. The name stands in errors and logs.
func Func(name string, body func(*Context) error, args ...Arg) Gear {
	// A Context is a Call under another name, so the two func types are alike.
	return Gear(meta.NewGear(&meta.Code{Name: name, Body: *(*meta.Body)(unsafe.Pointer(&body))}, args))
}

// Scalar passes a number to a kernel by value. Its type must match the
// parameter: int32 for a C int, float32 for a float, int for a size_t. A CPU body
// needs none, as it captures what it uses.
func Scalar[T ~int8 | ~int16 | ~int32 | ~int64 | ~int | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uint | ~float32 | ~float64](v T) Arg {
	switch reflect.TypeFor[T]().Kind() {
	case reflect.Float32:
		return Arg{Word: uint64(math.Float32bits(float32(v))), Scalar: meta.Float | 4}
	case reflect.Float64:
		return Arg{Word: math.Float64bits(float64(v)), Scalar: meta.Float | 8}
	default:
		return Arg{Word: uint64(v), Scalar: meta.ScalarType(unsafe.Sizeof(v))}
	}
}

// Iterate gives the gear an iterator of one to three dimensions, x first. On the
// CPU the body is called for chunks of it, in parallel; see [Context.Chunk]. On
// a GPU there is a thread for each index. With a zero extent nothing runs.
func (g Gear) Iterate(extent ...int) Gear { return Gear(meta.Gear(g).Iterate(new(meta.Code), extent)) }

// IterateBy is Iterate with an extent that earlier gears compute. The counts
// become inputs of the gear, though not arguments of its kernel.
func (g Gear) IterateBy(counts ...*Value[int]) Gear {
	g = g.Iterate(slices.Repeat([]int{1}, len(counts))...)
	return g.withRare(func(rare *meta.Rare) {
		rare.Counts = nil
		for _, count := range counts[:min(len(counts), 3)] {
			rare.Counts = append(rare.Counts, &count.meta)
		}
	})
}

// After makes the gear wait for others with which it shares no data. That is
// order alone: it runs even if they failed. A child may name only its siblings.
func (g Gear) After(tasks ...Task) Gear {
	return g.withRare(func(rare *meta.Rare) { rare.After = slices.Concat(rare.After, tasks) })
}

// Commute lets the gear update data gears out of spawn order. It must hold them as
// InOut. Consecutive gears that commute on a data gear run one at a time, each as soon
// as its other inputs are ready. Any other use of the data gear keeps its place.
func (g Gear) Commute(on ...Data) Gear {
	return g.withRare(func(rare *meta.Rare) {
		rare.Commutes = slices.Clip(rare.Commutes)
		for _, d := range on {
			if !slices.Contains(rare.Commutes, d.record()) {
				rare.Commutes = append(rare.Commutes, d.record())
			}
		}
	})
}

func (g Gear) withRare(change func(*meta.Rare)) Gear {
	return Gear(meta.Gear(g).WithRare(change))
}

// Device is a kind of worker.
type Device uint8

// The kinds of worker.
const (
	// Anywhere lets the runtime choose, by what it has measured, where the data is and
	// what is queued behind. It is the default.
	Anywhere = Device(meta.Anywhere)
	CPU      = Device(meta.OnCPU)
	GPU      = Device(meta.OnGPU)
)

func (d Device) String() string {
	if names := [...]string{Anywhere: "anywhere", CPU: "CPU", GPU: "GPU"}; int(d) < len(names) {
		return names[d]
	}
	return fmt.Sprintf("Device(%d)", uint8(d))
}

// On pins the gear to a kind of worker. It fails if it cannot run there.
func (g Gear) On(d Device) Gear { return Gear(meta.Gear(g).On(new(meta.Code), meta.Pin(d))) }

// GPU gives the gear a GPU body, which must compute what its CPU body does. The
// gear's arguments are the kernel's parameters, in order.
func (g Gear) GPU(k *Kernel) Gear {
	return Gear(meta.Gear(g).WithKernel(new(meta.Code), (*worker.Kernel)(k)))
}
