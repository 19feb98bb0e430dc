package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/gogears/gogears/gears"
)

const (
	// checkLength is no multiple of a vector or a block, and is enough for every core to get a part.
	checkLength = 1<<16 + 3
	// patience covers a driver's first start and compilation.
	patience = time.Minute
)

// check starts a runtime, runs a kernel twice on the device, and compares the result with
// that of calling it.
func check(device gears.Device, options ...gears.Option) (err error) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	rt, err := gears.New(options...)
	if err != nil {
		return err
	}
	got, want := make([]uint32, checkLength), make([]uint32, checkLength)
	for x := range got {
		got[x], want[x] = ^uint32(x), ^uint32(x)
		scramble(gears.Index{X: x}, want)
		scramble(gears.Index{X: x}, want)
	}
	a := gears.FromSlice(rt, got)
	rt.Go(scrambleGear(a).Iterate(a.Len()).On(device))
	rt.Go(scrambleGear(a).Iterate(a.Len()).On(device))
	if got, err = a.Take(ctx); errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("no result within %v", patience) // Close would wait for the device
	} else if closing := rt.Close(); err != nil || closing != nil {
		return cmp.Or(err, closing)
	}
	for x := range want {
		if got[x] != want[x] {
			return fmt.Errorf("%w: element %d is %d, and should be %d", errWrong, x, got[x], want[x])
		}
	}
	return nil
}

var errWrong = errors.New("a wrong result")
