package vecgen

import (
	"errors"
	"fmt"
	"slices"

	"github.com/gogears/gogears/internal/compiler/ir"
)

// ErrDeclined is wrapped by the reasons for leaving a kernel to the portable loop.
var ErrDeclined = errors.New("none")

// admit finds the loops that lanes cannot run together.
func (g *generator) admit(body []*ir.Value) error {
	for loop := range ir.All(body) {
		switch {
		case loop.Op != ir.Loop:
		case g.Divergent[loop]: // package lower ends each trip in one place
			return errors.New("invalid IR: lanes start a loop's trips at different places")
		case g.mayWait(loop):
			return fmt.Errorf("%w: a loop that lanes leave at different times uses the result of an atomic, so a lane might wait for an idle one", ErrDeclined)
		}
	}
	return nil
}

// mayWait reports whether a loop may be taking a lock. The lane that got it would
// sit at the loop's end while the others spin.
func (g *generator) mayWait(loop *ir.Value) bool {
	if !ir.Contains(loop.Body, func(v *ir.Value) bool { return slices.ContainsFunc(v.Args, ir.Is(ir.Atomic)) }) {
		return false
	}
	return ir.Contains(loop.Body, func(v *ir.Value) bool {
		return v.Op == ir.Jump && g.Divergent[v.Target] && !ir.Contains(loop.Body, func(inner *ir.Value) bool { return inner == v.Target })
	})
}
