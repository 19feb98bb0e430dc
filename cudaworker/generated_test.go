package cudaworker_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/gogears/gogears/gears"
	"github.com/gogears/gogears/internal/simcuda"
	"github.com/gogears/gogears/worker"
)

// These tests give the worker a kernel with the calling convention of generated
// code, which may fail without harming the device.

const sumInputs = worker.Producers + 2

var (
	errAsked  = errors.New("failed as asked")
	sumKernel = func() *gears.Kernel {
		params := make([]string, 2+sumInputs+worker.HiddenParams)
		for i := range params {
			params[i] = fmt.Sprint(".param .u64 p", i)
		}
		k := gears.PTX("sum.ptx", ".version 7.0\n.target sm_75\n.address_size 64\n.entry sum("+strings.Join(params, ",")+") { ret; }").Kernel("sum")
		k.Generated = &worker.Generated{Fault: func(worker.FaultRecord) error { return errAsked }}
		return k
	}()
)

// sum stores 1 plus the sum of its inputs, or fails if its second argument says so.
func sum(k *simcuda.Launch) {
	const word = 2 + sumInputs + 6
	failed := simcuda.Param[uint64](k, 1) != 0
	for after := word + 2; after < word+2+worker.Producers; after++ {
		failed = failed || simcuda.Param[uint64](k, after) != 0 && simcuda.Read[uint32](k, after, 1)[0] != 0
	}
	if failed {
		simcuda.Write[uint32](k, word, 1)[0] = 1
		simcuda.Write[worker.FaultRecord](k, word+1, 1)[0].Site = 1
		return
	}
	total := int32(1)
	for i := range sumInputs {
		total += simcuda.Read[int32](k, 2+i, 1)[0]
	}
	simcuda.Write[int32](k, 0, 1)[0] = total
}

type sumCell struct {
	data   array
	value  int32
	failed bool
}

// spawnSum spawns a random gear, and applies it to the cells' model.
func spawnSum(t *rapid.T, r *rig, cells []sumCell) (skipped, failed bool) {
	cell := func() *sumCell { return &cells[rapid.IntRange(0, len(cells)-1).Draw(t, "cell")] }
	out := cell()
	switch kind := rapid.IntRange(0, 9).Draw(t, "kind"); {
	case kind < 3:
		in := cell()
		r.Go(add(out.data, in.data, 1).On([]gears.Device{gears.CPU, gears.GPU, gears.GPU}[kind]))
		out.value, out.failed = in.value+1, in.failed
		return in.failed, false
	case kind == 3:
		r.Go(add(out.data, gears.NewArray[int32](r, 1), 0))
		out.value, out.failed = 0, false
		return false, false
	case kind == 4:
		r.Go(add(out.data, gears.NewArray[int32](r, 1), 0).Iterate(0))
		return false, false
	default:
		args, total := []gears.Arg{out.data.Out(), gears.Scalar(kind / 9)}, int32(1)
		for range sumInputs {
			in := cell()
			args, total, skipped = append(args, in.data.In()), total+in.value, skipped || in.failed
		}
		r.Go(sumKernel.With(args...).Iterate(1))
		out.value, out.failed = total, skipped || kind == 9
		return skipped, !skipped && kind == 9
	}
}

func TestAKernelThatFailsLateFailsExactlyItsConsumers(t *testing.T) {
	r, sim := simulated(t, simcuda.Config{Kernels: map[string]simcuda.Kernel{"sum": sum}})
	rapid.Check(t, func(t *rapid.T) {
		cells := make([]sumCell, rapid.IntRange(1, 20).Draw(t, "cells"))
		for i := range cells {
			cells[i].data = gears.NewArray[int32](r, 1)
		}
		want := r.Stats()
		for range rapid.IntRange(1, 60).Draw(t, "gears") {
			switch skipped, failed := spawnSum(t, r, cells); {
			case skipped:
				want.Skipped++
			case failed:
				want.Failed++
			}
		}
		for i, c := range cells {
			if got, err := c.data.Get(r.ctx); errors.Is(err, errAsked) != c.failed || !c.failed && (err != nil || got[0] != c.value) {
				t.Fatalf("cell %d is %v, %v; want %+v", i, got, err, c)
			}
			c.data.Release()
		}
		_ = r.Wait(r.ctx) // the counts say more
		if got := r.Stats(); got.Failed != want.Failed || got.Skipped != want.Skipped {
			t.Fatalf("got %+v, want %+v", got, want)
		}
		if err := sim.Check(); err != nil {
			t.Fatal(err)
		}
	})
}

func TestAGeneratedKernelNeedsAnIterator(t *testing.T) {
	r, _ := simulated(t, simcuda.Config{})
	r.Go(sumKernel.With())
	r.wantErr(r.Wait(r.ctx), gears.ErrInvalid, `"sum"`, "add Iterate")
}
