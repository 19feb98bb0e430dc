package deep

import (
	"bytes"
	"fmt"
	"math/cmplx"
)

// A Difference is the first place where two snapshots differ.
type Difference struct {
	Path string // such as "[3].Name"
	A, B string // what each has there
	// Inexact is set if both are floating-point numbers.
	Inexact bool
}

// Diff returns nil if a and b are alike. All NaNs are, as are two floating-point numbers
// that differ by at most the tolerance times the larger, or times 1 if that is more.
func Diff(a, b Snapshot, tolerance float64) *Difference {
	switch {
	case a.shape != b.shape || len(a.parts) != len(b.parts):
		return &Difference{A: a.brief(), B: b.brief()}
	case !near(a.number, b.number, tolerance):
		return &Difference{A: a.String(), B: b.String(), Inexact: true}
	case a.flat.IsValid() && b.flat.IsValid():
		return diffFlat(a, b, tolerance)
	}
	for i, p := range a.parts {
		if p.step != b.parts[i].step {
			return &Difference{A: "keyed by " + p.step, B: "keyed by " + b.parts[i].step}
		}
		if d := Diff(p.Snapshot, b.parts[i].Snapshot, tolerance); d != nil {
			d.Path = p.step + d.Path
			return d
		}
	}
	return nil
}

func (s Snapshot) brief() string {
	const most = 60
	if text := s.String(); len(text) <= most || s.shape == "" || len(s.parts) == 0 && !s.flat.IsValid() {
		return text
	}
	return s.shape
}

func near(a, b complex128, tolerance float64) bool {
	switch {
	case a == b || a != a && b != b: //nolint:gocritic,staticcheck // both are NaN, which cmplx.IsNaN denies beside an infinity
		return true
	case cmplx.IsInf(a) || cmplx.IsInf(b):
		return false
	}
	return cmplx.Abs(a-b) <= tolerance*max(1, cmplx.Abs(a), cmplx.Abs(b))
}

func diffFlat(a, b Snapshot, tolerance float64) *Difference {
	x, y, size := Bytes(a.flat), Bytes(b.flat), int(a.flat.Type().Elem().Size())
	if bytes.Equal(x, y) {
		return nil
	}
	for i := range a.flat.Len() {
		if bytes.Equal(x[i*size:][:size], y[i*size:][:size]) {
			continue
		}
		if d := Diff(Of(a.flat.Index(i)), Of(b.flat.Index(i)), tolerance); d != nil {
			d.Path = fmt.Sprintf("[%d]%s", i, d.Path)
			return d
		}
	}
	return nil
}
