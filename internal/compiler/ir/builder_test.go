package ir

import (
	"math"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// sample is a value as the builder made it, and what the operation asked for gives.
type sample struct {
	value *Value
	want  int64
}

// run evaluates what was built, and checks what is claimed of each value on the way.
func run(t *rapid.T, b *Builder, v *Value, known map[*Value]int64) int64 {
	got, ok := known[v]
	if !ok {
		var args [3]int64
		for i, arg := range v.Args {
			args[i] = run(t, b, arg, known)
		}
		if got = v.Imm; v.Op != Const {
			got = Eval(v.Op, v.Type, v.Args[0].Type, args[0], args[1], args[2])
		}
		known[v] = got
	}
	if k := b.Known(v); !k.Covers(Known{got, got, uint64(got)}) {
		t.Fatalf("a %s is %d, but known as %+v\n%s", v.Op, got, k, b.Finish())
	}
	return got
}

var numbers = rapid.OneOf(rapid.Int64Range(-4, 40), rapid.Int64(), rapid.Custom(func(t *rapid.T) int64 {
	return rapid.SampledFrom([]int64{1, -1}).Draw(t, "sign")<<rapid.IntRange(0, 63).Draw(t, "shift") + rapid.Int64Range(-1, 1).Draw(t, "near")
}))

// explorer builds random integer code, and assumes what holds for one input.
type explorer struct {
	*Builder
	t       *rapid.T
	samples []sample
}

func (e *explorer) operand(t Type) sample {
	if rapid.IntRange(0, 2).Draw(e.t, "constant") == 0 {
		c := t.Wrap(numbers.Draw(e.t, "c"))
		return sample{e.Const(t, c), c}
	}
	s := e.samples[len(e.samples)-1-rapid.IntRange(0, len(e.samples)-1).Draw(e.t, "age")]
	return e.apply(Convert, t, s)
}

func (e *explorer) apply(op Op, t Type, args ...sample) sample {
	var values []*Value
	var wants [3]int64
	for i, arg := range args {
		values, wants[i] = append(values, arg.value), arg.want
	}
	return sample{e.Apply(op, t, values...), Eval(op, t, values[0].Type, wants[0], wants[1], wants[2])}
}

func (e *explorer) step() sample {
	x := e.operand(rapid.SampledFrom([]Type{I64, I64, I64, I64, U64, I32, U32, I8, U8}).Draw(e.t, "type"))
	t := x.value.Type
	switch op := rapid.SampledFrom([]Op{Add, Add, Sub, Mul, And, And, Or, Xor, Shl, Shr, Shr, Min, Max, Div, Rem, Lt, Lt, Le, Eq}).Draw(e.t, "op"); op {
	case Shl, Shr:
		return e.apply(op, t, x, e.operand(U32))
	case Lt, Le, Eq:
		y := e.operand(t)
		c := e.apply(op, Bool, x, y)
		chosen := e.apply(Select, t, c, rapid.SampledFrom([]sample{y, x}).Draw(e.t, "then"), e.operand(t))
		if c.value.Op == Const && c.value.Imm != c.want {
			e.t.Fatalf("%s of %d and %d was folded wrongly", op, x.want, y.want)
		}
		e.Assume(c.value, c.want != 0)
		return chosen
	default:
		y := e.operand(t)
		if y.want == 0 && (op == Div || op == Rem) {
			return x
		}
		return e.apply(op, t, x, y)
	}
}

func TestSimplificationsAndRangesAreSound(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		for range 20 {
			e, known := &explorer{Builder: NewBuilder(NewKernel("k", false)), t: t}, map[*Value]int64{}
			for range 3 {
				x := numbers.Draw(t, "input")
				v := e.AddScalar(I64, Between(min(x, numbers.Draw(t, "lo")), max(x, numbers.Draw(t, "hi"))))
				known[v], e.samples = x, append(e.samples, sample{v, x})
			}
			for range 15 {
				e.samples = append(e.samples, e.step())
			}
			for i, s := range e.samples {
				if got := run(t, e.Builder, s.value, known); got != s.want {
					t.Fatalf("value %d is %d, want %d\n%s", i, got, s.want, e.Finish())
				}
			}
			if err := e.Finish().Verify(); err != nil {
				t.Fatal(err)
			}
		}
	})
}

func TestHugeConstantsAreNotMistakenForEachOther(t *testing.T) {
	b := NewBuilder(NewKernel("k", false))
	if b.ordered(b.Int(1<<60+1), b.Int(1<<60), 0) || len(b.slack(b.Int(1<<60), b.Int(1<<61), 0).Terms) != 2 {
		t.Error("two constants cancelled")
	}
}

// negate builds: if x < len { a[x] = -a[x] }.
func negate() *Kernel {
	b := NewBuilder(NewKernel("negate", false))
	a, n, end := b.AddBuffer("a", 4), b.AddScalar(I64, Between(0, math.MaxInt32)), b.Open()
	b.If(b.Compare(Lt, b.Index[0], n), func() {
		b.Check(b.Compare(Below, b.Index[0], n), &Site{}, b.Index[0], n)
		at := b.With(Mul, b.Index[0], 4)
		b.Store(a, at, b.Apply(Neg, F32, b.Load(F32, a, at, nil)), nil)
		b.Jump(end)
	})
	b.Jump(end)
	b.Close(end, nil)
	return b.Finish()
}

func TestPrinting(t *testing.T) {
	const want = `kernel negate
  global a
  v1 = lt.bool index.x, arg1
  block L2 {
    if v1 {
      v3 = mul.i64 index.x, 4
      v4 = load.f32 a+0 v3
      v5 = neg.f32 v4
      store.f32 a+0 v3, v5
      jump L2
    }
    jump L2
  }
`
	if got := negate().String(); got != want {
		t.Errorf("got\n%s", got)
	}
}

func TestVerifyFindsPlantedFaults(t *testing.T) {
	for want, plant := range map[string]func(k *Kernel, block *Value, arm []*Value){
		"out of scope":      func(k *Kernel, _ *Value, arm []*Value) { k.Body = append(k.Body, arm[1]) },
		"operands of types": func(_ *Kernel, _ *Value, arm []*Value) { arm[2].Type = F64 },
		"lacks its term":    func(_ *Kernel, block *Value, _ []*Value) { block.Body = block.Body[:1] },
		"code follows":      func(_ *Kernel, _ *Value, arm []*Value) { arm[0] = arm[4] },
		"no target":         func(k *Kernel, _ *Value, arm []*Value) { k.Body = append(k.Body, arm[4]) },
		"wrong place":       func(_ *Kernel, _ *Value, arm []*Value) { arm[3].Buffer.Space = Table },
	} {
		k := negate()
		if err := k.Verify(); err != nil {
			t.Fatal(err)
		}
		plant(k, k.Body[1], k.Body[1].Body[0].Body)
		if err := k.Verify(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
