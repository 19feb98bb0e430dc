package highpass

import (
	"math"
	"math/bits"

	"github.com/gogears/gogears/gears"
	"github.com/gogears/gogears/gears/gmath"
)

// A line of n values is a polynomial modulo x^n - 1, and its transform is the polynomial's values
// at the roots of unity. Each level splits every remainder modulo x^2m - w² into those modulo
// x^m - w and x^m + w. The root w depends only on which remainder is being split, so one table
// serves every level and length. The values come out in bit-reversed order, and the inverse takes
// them in that order, so nothing is ever permuted.

const (
	// radixBits levels are done at a time, on radix values in one thread's registers.
	radixBits = 4
	radix     = 1 << radixBits

	// maxGroups is how many remainders there can be at the start of a stage.
	maxGroups = MaxSide / radix
	// rootsPerGroup is 1 + 1 + 2 + 4: the root of an odd remainder is -i times the one before it.
	rootsPerGroup = 8
)

// A rootTable holds root j of group g at j*maxGroups + g, so neighbouring threads read neighbours.
type rootTable = [rootsPerGroup * maxGroups]complex64

// fillRoots computes a rootTable.
//
//gears:kernel
func fillRoots(i gears.Index, roots []complex64) {
	j, remainder := i.X/maxGroups, i.X%maxGroups
	if j > 0 {
		level := bits.Len32(uint32(j))
		remainder = remainder<<level + 2*j - 1<<level
	}
	sin, cos := gmath.Sincos(float64(bits.Reverse32(uint32(remainder))) * (-math.Pi / (1 << 32)))
	roots[i.X] = complex(float32(cos), float32(sin))
}

// A stage is up to four consecutive levels. A level pairs the positions that differ in one bit.
type stage struct {
	shift int  // a thread's values are 1<<shift positions apart
	done  int  // how many of their four levels the previous stage has already done
	first bool // there is one remainder so far, so the roots are known
}

// position returns where in the tile value i of thread t belongs. Its two terms share no bit.
func (s stage) position(t, i int) (ofThread, ofValue int) {
	return t>>s.shift<<(s.shift+radixBits) | t&(1<<s.shift-1), i << s.shift
}

// butterflies does the stage's levels on the values of thread t, or undoes them but for a factor
// of two each. Levels that would mix different lines, whose bit is below lineBits, are left out.
func (s stage) butterflies(v *[radix]complex64, roots *rootTable, t, lineBits int, inverse bool) {
	var w [rootsPerGroup]complex64
	for j := range w {
		w[j] = roots[j*maxGroups+t>>s.shift]
	}
	for step := range radixBits {
		level := step
		if inverse {
			level = radixBits - 1 - step
		}
		if level >= s.done && s.shift+radixBits-1-level >= lineBits {
			s.level(v, &w, level, inverse)
		}
	}
}

func (s stage) level(v *[radix]complex64, w *[rootsPerGroup]complex64, level int, inverse bool) {
	span := radix / 2 >> level
	for pair := range radix / 2 {
		remainder := pair / span
		lo := remainder*2*span + pair%span
		root, trivial := w[(1<<level+remainder)/2], s.first && remainder < 2
		a, b := v[lo], v[lo+span]
		if inverse {
			a, b = a+b, a-b
			root = conj(root)
		}
		if !trivial {
			b *= root
		}
		switch {
		case remainder%2 == 1 && inverse:
			b = timesI(b)
		case remainder%2 == 1:
			b = -timesI(b)
		}
		if !inverse {
			a, b = a+b, a-b
		}
		v[lo], v[lo+span] = a, b
	}
}

func conj(z complex64) complex64   { return complex(real(z), -imag(z)) }
func timesI(z complex64) complex64 { return complex(-imag(z), real(z)) }
