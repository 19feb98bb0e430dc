package gearstest

import (
	"cmp"
	"fmt"

	"github.com/gogears/gogears/gears"
	"github.com/gogears/gogears/gearstest/internal/deep"
)

// runElsewhere returns the report of a run on an ordinary runtime that goes wrong.
func (s *search) runElsewhere() string {
	for _, options := range s.elsewhere {
		rt, err := gears.New(append([]gears.Option{gears.WithPreferred(gears.GPU)}, options...)...)
		if err != nil {
			return fmt.Sprintf("the runtime of AlsoOn does not start: %v", err)
		}
		value, err := s.program(s.ctx, rt)
		result, where := deep.Of(value), "the CPU"
		if name, noGPU := rt.GPU(); noGPU == nil {
			where = name
		}
		if err = cmp.Or(err, rt.Close()); err != nil {
			return fmt.Sprintf("the program fails on %s: %v", where, err)
		}
		if d := deep.Diff(result, s.reference.snapshot, s.tolerance); d != nil {
			return fmt.Sprintf("the result is different on %s\nresult%s is %s, but %s in spawn order.\nSome GPU body disagrees with its CPU body.%s",
				where, d.Path, d.A, d.B, roundingAdvice(d))
		}
	}
	return ""
}
