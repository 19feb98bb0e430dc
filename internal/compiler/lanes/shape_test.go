package lanes

import (
	"math/rand/v2"
	"testing"

	"github.com/gogears/gogears/internal/compiler/ir"
)

const width = 16

// expressions builds random integers of a coordinate x, whose gangs start at multiples of width, and of a uniform y.
func expressions(r *rand.Rand) (x, y *ir.Value, values []*ir.Value) {
	k := ir.NewKernel("k", false)
	x, y = k.Index[0], k.AddScalar(ir.I64, ir.Any(ir.I64))
	b, pool := ir.NewBuilder(k), []*ir.Value{x, x, y}
	constants := []int64{1, 3, 4, 5, 15, 16, 17, 31, 33, 48, 250, 255, -1, -2, -16, -17, 1<<31 - 8, 1<<63 - 8, -1 << 63}
	for range 12 {
		v := pool[r.IntN(len(pool))]
		switch op := []ir.Op{ir.Add, ir.Sub, ir.Mul, ir.And, ir.Or, ir.Xor}[r.IntN(6)]; r.IntN(6) {
		case 0:
			v = b.Convert(ir.I8+ir.Type(r.IntN(8)), v)
		case 1:
			v = b.With(ir.Shr, v, r.Int64N(7))
		case 2:
			v = b.Binary(op, v, b.Convert(v.Type, pool[r.IntN(len(pool))]))
		default:
			v = b.With(op, v, constants[r.IntN(len(constants))])
		}
		pool = append(pool, v)
	}
	return x, y, b.Finish().Body
}

func evaluateAll(values []*ir.Value, given map[*ir.Value]int64) map[*ir.Value]int64 {
	for _, v := range values {
		var args [3]int64
		for i, arg := range v.Args {
			if args[i] = given[arg]; arg.Op == ir.Const {
				args[i] = arg.Imm
			}
		}
		given[v] = ir.Eval(v.Op, v.Type, v.Args[0].Type, args[0], args[1], args[2])
	}
	return given
}

func TestShapesHoldInEveryLane(t *testing.T) {
	regular := 0
	for seed := range uint64(3000) {
		r := rand.New(rand.NewPCG(seed, 1))
		x, y, values := expressions(r)
		shapes := Analyse(values, Shapes{x: Counting(ir.Known{Lo: 0, Hi: ir.MaxLength - width, Ones: ir.MaxLength - width}, width)})
		first, uniform := []int64{0, 16, 112, 240, 1<<31 - 16, 1<<32 - 16, r.Int64N(1<<40) * width}[r.IntN(7)], int64(r.Uint64())>>r.IntN(64)
		leader := evaluateAll(values, map[*ir.Value]int64{x: first, y: uniform})
		for lane := range int64(width) {
			got := evaluateAll(values, map[*ir.Value]int64{x: first + lane, y: uniform})
			for _, v := range values {
				want := leader[v]
				switch s := shapes.Of(v); {
				case s.Varying:
					continue
				case s.Fixed() != nil:
					want = s.Fixed()[lane]
				case !s.Uniform():
					want += s.Offsets()[lane]
					regular++
				}
				if v.Type.Wrap(want) != got[v] {
					t.Fatalf("seed %d: lane %d of a %s is %d, and its shape says %d in\n%s", seed, lane, v.Op, got[v], want, &ir.Kernel{Body: values})
				}
			}
		}
	}
	if regular < 100000 {
		t.Errorf("only %d values had offsets", regular)
	}
}
