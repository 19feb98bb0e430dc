package gears_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/gogears/gogears/gears"
)

var errPlanted = errors.New("planted")

// start returns a runtime that is closed with the test, and a context whose
// deadline turns a hang into a failure.
func start(t testing.TB, options ...gears.Option) (*gears.Runtime, context.Context) {
	t.Helper()
	rt, err := gears.New(options...)
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	t.Cleanup(func() {
		cancel()
		_ = rt.Close() // many tests leave failures behind on purpose
	})
	return rt, ctx
}

// eachWidth runs a test with one worker, two, and more than there are cores.
func eachWidth(t *testing.T, test func(*testing.T, *gears.Runtime, context.Context)) {
	t.Helper()
	for name, n := range map[string]int{"1": 1, "2": 2, "16": 16} {
		t.Run(name, func(t *testing.T) {
			rt, ctx := start(t, gears.WithCPUs(n))
			test(t, rt, ctx)
		})
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantErr(t testing.TB, err, kind error, words ...string) {
	t.Helper()
	if !errors.Is(err, kind) {
		t.Fatalf("got error %v, want %v", err, kind)
	}
	for _, word := range words {
		if !strings.Contains(err.Error(), word) {
			t.Fatalf("error %q does not mention %q", err, word)
		}
	}
}

func wantValue[T comparable](t testing.TB, ctx context.Context, v *gears.Value[T], want T) {
	t.Helper()
	if got, err := v.Get(ctx); err != nil || got != want {
		t.Fatalf("got %v, %v; want %v", got, err, want)
	}
}

func set(v *gears.Value[int], to int) gears.Gear {
	return gears.Func("set", func(c *gears.Context) error { *v.Write(c) = to; return nil }, v.Out())
}

func add(v *gears.Value[int], n int) gears.Gear {
	return gears.Func("add", func(c *gears.Context) error { *v.Write(c) += n; return nil }, v.InOut())
}

func assign(to, from *gears.Value[int]) gears.Gear {
	return gears.Func("assign", func(c *gears.Context) error { *to.Write(c) = from.Read(c); return nil }, to.Out(), from.In())
}

func fail(args ...gears.Arg) gears.Gear {
	return gears.Func("fail", func(*gears.Context) error { return errPlanted }, args...)
}

// A gate is a gear that runs until it is opened.
type gate struct{ entered, opened chan struct{} }

func newGate() gate { return gate{make(chan struct{}), make(chan struct{})} }

func (g gate) open() { close(g.opened) }

func (g gate) gear(args ...gears.Arg) gears.Gear {
	return gears.Func("gate", func(*gears.Context) error {
		close(g.entered)
		select {
		case <-g.opened:
		case <-time.After(time.Minute):
		}
		return nil
	}, args...)
}
