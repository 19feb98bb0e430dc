package corpus

import (
	"math"
	"testing"

	"github.com/gogears/gogears/gears"
	"github.com/gogears/gogears/gears/gmath"
	"github.com/gogears/gogears/gears/stub"
	"github.com/gogears/gogears/internal/compiler/difftest"
)

const size = 2003

// agree is for kernels that take one element of each array and do not fail.
func agree[A, B any](t *testing.T, kernel func(gears.Index, []A, []B, int), gear func(*gears.Array[A], *gears.Array[B], int) gears.Gear) {
	t.Helper()
	if difftest.Run(t, kernel, gear, size, size, size, 40) {
		t.Fatal("the function panicked, so nothing was compared")
	}
}

func TestIntegers(t *testing.T) {
	agree(t, integers[int8], integersGear)
	agree(t, integers[int16], integersGear)
	agree(t, integers[int32], integersGear)
	agree(t, integers[int64], integersGear)
	agree(t, integers[uint8], integersGear)
	agree(t, integers[uint16], integersGear)
	agree(t, integers[uint32], integersGear)
	agree(t, integers[uint64], integersGear)
	agree(t, bitFunctions, bitFunctionsGear)
}

func TestFloats(t *testing.T) {
	agree(t, floats[float32], floatsGear)
	agree(t, floats[float64], floatsGear)
	agree(t, narrowMath, narrowMathGear)
}

func TestStandardMathIsCompiledAsGmath(t *testing.T) {
	agree(t, func(i gears.Index, in, out []float64, _ int) { out[i.X] = gmath.Exp(in[i.X]) }, standardMathGear)
}

func TestIntegerConversions(t *testing.T) {
	agree(t, convert[int8], convertGear)
	agree(t, convert[uint32], convertGear)
	agree(t, convert[int64], convertGear)
	agree(t, convert[uint64], convertGear)
}

func saturated[T float32 | float64](i gears.Index, in []T, out []converted, _ int) {
	x := float64(in[i.X])
	out[i.X] = converted{
		stub.Saturate[int8](x), stub.Saturate[uint8](x), stub.Saturate[int16](x), stub.Saturate[uint16](x), stub.Saturate[int32](x),
		stub.Saturate[uint32](x), stub.Saturate[int64](x), stub.Saturate[uint64](x), float32(x), x,
	}
}

func TestFloatsSaturateIntoIntegers(t *testing.T) {
	agree(t, saturated[float32], convertGear)
	agree(t, saturated[float64], convertGear)
	got := make([]converted, 3)
	for x := range got {
		saturated(gears.Index{X: x}, []float64{-200.9, 0x1p63, math.NaN()}, got, 0)
	}
	difftest.Equal(t, got, []converted{
		{-128, 0, -200, 0, -200, 0, -200, 0, -200.9, -200.9},
		{127, 255, 32767, 65535, math.MaxInt32, math.MaxUint32, math.MaxInt64, 1 << 63, 0x1p63, 0x1p63},
		{F32: float32(math.NaN()), F64: math.NaN()},
	})
}

//nolint:unconvert // the conversions forbid fusing
func product[T float32 | float64](a, b, c, d T) (re, im T) { return T(a*c) - T(b*d), T(a*d) + T(b*c) }

func TestComplexProductsStayInTheirWidth(t *testing.T) {
	agree(t, func(i gears.Index, in [][2]complex64, out [][4]complex64, n int) {
		complexes(i, in, out, n)
		x, y := in[i.X][0], in[i.X][1]
		out[i.X][2] = complex(product(real(x), imag(x), real(y), imag(y)))
	}, complexesGear)
	// Go's own product and quotient fuse on arm64.
	agree(t, func(i gears.Index, in [][2]complex128, out [][4]complex128, n int) {
		complexes(i, in, out, n)
		x, y := in[i.X][0], in[i.X][1]
		out[i.X][2] = complex(product(real(x), imag(x), real(y), imag(y)))
		if x != y {
			out[i.X][3] = gmath.ComplexDiv(x, y)
		}
	}, complexesGear)
}
