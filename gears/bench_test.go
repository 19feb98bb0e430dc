package gears_test

import (
	"context"
	"testing"

	"github.com/gogears/gogears/gears"
)

// These are for profiling. The figures in the docs come from the bench module.

func values(o gears.Owner, n int) []*gears.Value[int] {
	all := make([]*gears.Value[int], n)
	for i := range all {
		all[i] = gears.NewValue(o, i)
	}
	return all
}

func BenchmarkChain(b *testing.B) {
	rt, ctx := start(b)
	v := gears.NewValue(rt, 0)
	for range b.N {
		rt.Go(gears.Func("add", func(c *gears.Context) error { *v.Write(c)++; return nil }, v.InOut()))
	}
	wantValue(b, ctx, v, b.N)
}

func BenchmarkIndependent(b *testing.B) {
	rt, ctx := start(b)
	all := values(rt, 1024)
	for i := range b.N {
		v := all[i%1024]
		rt.Go(gears.Func("add", func(c *gears.Context) error { *v.Write(c)++; return nil }, v.InOut()))
	}
	must(b, rt.Wait(ctx))
}

func BenchmarkStencil(b *testing.B) {
	const width = 64
	rt, ctx := start(b)
	from, to := values(rt, width), values(rt, width)
	for i := range b.N {
		x := i % width
		l, m, r, out := from[max(x-1, 0)], from[x], from[min(x+1, width-1)], to[x]
		rt.Go(gears.Func("cell", func(c *gears.Context) error {
			*out.Write(c) = l.Read(c) + m.Read(c) + r.Read(c)
			return nil
		}, l.In(), m.In(), r.In(), out.Out()))
		if x == width-1 {
			from, to = to, from
		}
	}
	must(b, rt.Wait(ctx))
}

func fib(n int, out *gears.Value[int]) gears.Gear {
	return gears.Func("fib", func(c *gears.Context) error {
		if n < 2 {
			*out.Write(c) = n
			return nil
		}
		a, b := gears.NewValue(c, 0), gears.NewValue(c, 0)
		c.Go(fib(n-1, a))
		c.Go(fib(n-2, b))
		c.Goto(gears.Func("sum", func(c *gears.Context) error {
			*out.Write(c) = a.Read(c) + b.Read(c)
			return nil
		}, a.In(), b.In(), out.Out()))
		return nil
	}, out.Out())
}

func BenchmarkFib25(b *testing.B) {
	rt, ctx := start(b)
	v := gears.NewValue(rt, 0)
	for b.Loop() {
		rt.Go(fib(25, v))
		wantValue(b, ctx, v, 75025)
	}
}

func BenchmarkRequest(b *testing.B) {
	rt, ctx := start(b)
	for b.Loop() {
		s := rt.NewScope(ctx)
		v := gears.NewValue(s, 1)
		s.Go(add(v, 1))
		wantValue(b, ctx, v, 2)
		must(b, s.Close())
	}
}

func BenchmarkSmallIterator(b *testing.B) {
	rt, ctx := start(b)
	a := gears.NewArray[int32](rt, 4096)
	for b.Loop() {
		rt.Go(gears.Func("add", func(c *gears.Context) error {
			xs := a.Write(c)
			for i := range c.Indices() {
				xs[i.X]++
			}
			return nil
		}, a.InOut()).Iterate(a.Len()))
		must(b, a.Wait(ctx))
	}
}

func BenchmarkManyClients(b *testing.B) {
	rt, ctx := start(b)
	shared := gears.NewValue(rt, 1)
	b.SetParallelism(256 / rt.CPUs())
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			s := rt.NewScope(context.Background())
			sum := gears.NewValue(s, 0)
			for range 5 {
				s.Go(gears.Func("add", func(c *gears.Context) error { *sum.Write(c) += shared.Read(c); return nil }, sum.InOut(), shared.In()))
			}
			if got, err := sum.Get(ctx); got != 5 || err != nil || s.Close() != nil {
				b.Errorf("got %d, %v", got, err)
			}
		}
	})
}
