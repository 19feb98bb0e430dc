package gears_test

import (
	"context"
	"slices"
	"testing"

	"github.com/gogears/gogears/gears"
)

func TestReadOnlyDataRefusesEveryWriter(t *testing.T) {
	write := func(a *gears.Array[int], arg gears.Arg) gears.Gear {
		return gears.Func("write", func(c *gears.Context) error {
			a.Write(c)[0] = -1
			return nil
		}, arg)
	}
	writers := map[string]func(*gears.Scope, *gears.Array[int]){
		"InOut": func(s *gears.Scope, a *gears.Array[int]) { s.Go(write(a, a.InOut())) },
		"Out":   func(s *gears.Scope, a *gears.Array[int]) { s.Go(write(a, a.Out())) },
		"view": func(s *gears.Scope, a *gears.Array[int]) {
			part := a.Range(1, 2)
			s.Go(write(part, part.InOut()))
		},
		"commuting": func(s *gears.Scope, a *gears.Array[int]) { s.Go(write(a, a.InOut()).Commute(a)) },
		// So many tiny gears run straight from the intake.
		"after many readers": func(s *gears.Scope, a *gears.Array[int]) {
			for range 5 {
				for range 2000 {
					s.Go(gears.Func("read", func(*gears.Context) error { return nil }, a.In()))
				}
				s.Go(write(a, a.InOut()))
			}
		},
	}
	eachWidth(t, func(t *testing.T, rt *gears.Runtime, ctx context.Context) {
		for name, spawn := range writers {
			for _, outer := range []bool{false, true} {
				s := rt.NewScope(ctx)
				owner := s
				if outer {
					owner = rt.Scope
				}
				a := gears.FromReadOnly(owner, []int{1, 2, 3}).Named(name)
				spawn(s, a)
				wantErr(t, s.Wait(ctx), gears.ErrInvalid, "read-only", name)
				wantErr(t, a.Range(0, 1).CopyFrom(ctx, []int{-1}, 0), gears.ErrInvalid, "read-only")
				if got, err := a.Take(ctx); err != nil || !slices.Equal(got, []int{1, 2, 3}) {
					t.Errorf("%s: got %v, %v", name, got, err)
				}
				must(t, s.Close())
			}
		}
	})
}
