package gears_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"strings"
	"time"

	"github.com/gogears/gogears/gears"
)

func newRuntime() *gears.Runtime {
	rt, err := gears.New()
	if err != nil {
		log.Fatal(err)
	}
	return rt
}

func Example() {
	ctx := context.Background()
	rt, err := gears.New()
	if err != nil {
		log.Fatal(err)
	}
	defer rt.Close()

	a := gears.FromSlice(rt, []int{1, 2, 3, 4})
	sum := gears.NewValue(rt, 0)

	rt.Go(gears.Func("square", func(c *gears.Context) error {
		xs := a.Write(c)
		for i := range c.Indices() {
			xs[i.X] *= xs[i.X]
		}
		return nil
	}, a.InOut()).Iterate(a.Len()))

	rt.Go(gears.Func("sum", func(c *gears.Context) error {
		for _, x := range a.Read(c) {
			*sum.Write(c) += x
		}
		return nil
	}, a.In(), sum.InOut()))

	fmt.Println(sum.Get(ctx))
	// Output: 30 <nil>
}

func ExampleGear_IterateBy() {
	ctx, rt := context.Background(), newRuntime()
	defer rt.Close()
	a := gears.FromSlice(rt, []int{3, -1, 4, -1, 5})

	kept := gears.EmptyValue[int](rt)
	rt.Go(gears.Func("filter", func(c *gears.Context) error {
		xs, n := a.Write(c), kept.Write(c)
		for _, x := range xs {
			if x > 0 {
				xs[*n] = x
				*n++
			}
		}
		return nil
	}, a.InOut(), kept.Out()))

	rt.Go(gears.Func("scale", func(c *gears.Context) error {
		xs := a.Write(c)
		lo, hi := c.Chunk()
		for x := lo.X; x < hi.X; x++ {
			xs[x] *= 10
		}
		return nil
	}, a.InOut()).IterateBy(kept))

	fmt.Println(a.Take(ctx))
	// Output: [30 40 50 -1 5] <nil>
}

func ExampleGear_After() {
	ctx, rt := context.Background(), newRuntime()
	defer rt.Close()
	say := func(word string) gears.Gear {
		return gears.Func("say", func(*gears.Context) error { _, err := fmt.Println(word); return err })
	}

	first := rt.Go(say("hello"))
	rt.Go(say("world").After(first))

	if err := rt.Wait(ctx); err != nil {
		log.Print(err)
	}
	// Output:
	// hello
	// world
}

func ExampleValue_Promise() {
	ctx, rt := context.Background(), newRuntime()
	defer rt.Close()

	line := gears.EmptyValue[string](rt)
	words := gears.EmptyValue[int](rt)
	rt.Go(gears.Func("count", func(c *gears.Context) error {
		*words.Write(c) = len(strings.Fields(line.Read(c)))
		return nil
	}, line.In(), words.Out()))

	promise := line.Promise()
	go func() {
		if err := promise.Set("from any goroutine"); err != nil {
			log.Print(err)
		}
	}()

	fmt.Println(words.Get(ctx))
	// Output: 3 <nil>
}

func fibonacci(o gears.Owner, n int, out *gears.Value[int]) {
	gears.Go(o, gears.Func("fibonacci", func(c *gears.Context) error {
		if n < 2 {
			*out.Write(c) = n
			return nil
		}
		a, b := gears.EmptyValue[int](c), gears.EmptyValue[int](c)
		fibonacci(c, n-1, a)
		fibonacci(c, n-2, b)
		c.Goto(gears.Func("add", func(c *gears.Context) error {
			*out.Write(c) = a.Read(c) + b.Read(c)
			return nil
		}, a.In(), b.In(), out.Out()))
		return nil
	}, out.Out()))
}

func ExampleContext_Go() {
	rt := newRuntime()
	defer rt.Close()
	result := gears.EmptyValue[int](rt)
	fibonacci(rt, 10, result)
	fmt.Println(result.Get(context.Background()))
	// Output: 55 <nil>
}

func ExampleContext_Goto() {
	ctx, rt := context.Background(), newRuntime()
	defer rt.Close()

	x := gears.NewValue(rt, 1000.0)
	halve := gears.Func("halve", func(c *gears.Context) error { *x.Write(c) /= 2; return nil }, x.InOut())
	var loop gears.Gear
	loop = gears.Func("until small", func(c *gears.Context) error {
		if x.Read(c) > 1 {
			c.Go(halve)
			c.Goto(loop)
		}
		return nil
	}, x.InOut())
	rt.Go(loop)

	fmt.Println(x.Get(ctx))
	// Output: 0.9765625 <nil>
}

func ExampleError() {
	ctx, rt := context.Background(), newRuntime()
	defer rt.Close()
	config := gears.EmptyValue[string](rt)
	rt.Go(gears.Func("load", func(*gears.Context) error { return errors.New("no such file") }, config.Out()))

	_, err := config.Get(ctx)
	if failed, ok := errors.AsType[*gears.Error](err); ok {
		fmt.Println(failed.Gear, "failed:", failed.Cause)
	}
	// Output: load failed: no such file
}

func lookUp(ctx context.Context, rt *gears.Runtime, table *gears.Array[string], key int) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	s := rt.NewScope(ctx)
	defer s.Close()

	answer := gears.EmptyValue[string](s)
	s.Go(gears.Func("look up", func(c *gears.Context) error {
		*answer.Write(c) = table.Read(c)[key]
		return nil
	}, table.In(), answer.Out()))
	return answer.Get(ctx)
}

func ExampleScope() {
	ctx, rt := context.Background(), newRuntime()
	defer rt.Close()
	table := gears.FromSlice(rt, []string{"zero", "one"})
	fmt.Println(lookUp(ctx, rt, table, 2))
	fmt.Println(lookUp(ctx, rt, table, 1))
	// Output:
	//  gear "look up": panic: runtime error: index out of range [2] with length 2
	// one <nil>
}

func ExampleRecord() {
	ctx, rt := context.Background(), newRuntime()
	defer rt.Close()

	type step struct {
		from, to *gears.Value[float64]
		rate     float64
	}
	grow := gears.Record(func(o gears.Owner, s step) {
		gears.Go(o, gears.Func("copy", func(c *gears.Context) error {
			*s.to.Write(c) = s.from.Read(c)
			return nil
		}, s.from.In(), s.to.Out()))
		gears.Go(o, gears.Func("scale", func(c *gears.Context) error {
			*s.to.Write(c) *= s.rate
			return nil
		}, s.to.InOut()))
	})

	a, b := gears.NewValue(rt, 1.0), gears.NewValue(rt, 0.0)
	for range 10 {
		grow.Replay(rt, step{from: a, to: b, rate: 2})
		a, b = b, a
	}
	fmt.Println(a.Get(ctx))
	// Output: 1024 <nil>
}
