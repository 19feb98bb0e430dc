package stub

import (
	"errors"
	"testing"

	"github.com/gogears/gogears/gears"
)

func TestTheVariableCapsTheLevel(t *testing.T) {
	defer SetLevel(SetLevel(Portable))
	for name, want := range map[string]Level{"": Automatic, "auto": Automatic, "avx512": bestLevel(), "avx2": min(AVX2, bestLevel()), "portable": Portable} {
		if err := capLevel(name); err != nil || Level(level.Load()) != want {
			t.Errorf("%q gave level %d and %v, want %v", name, level.Load(), err, want)
		}
	}
	if err := capLevel("AVX"); !errors.Is(err, gears.ErrInvalid) {
		t.Errorf("an unknown name gave %v", err)
	}
}

func TestEachLevelRunsItsOwnBody(t *testing.T) {
	defer SetLevel(SetLevel(Portable))
	k := Kernel{Body: func(*Call) Fault { return Fault{} }}
	k.SetVectorBody(func(_ *Call, l Level) Fault { return Fault{A: uint64(l), B: 1} })
	for _, l := range Levels() {
		SetLevel(l)
		if got := k.run(nil); got.A != uint64(l) || (got.B == 0) != (l == Portable) {
			t.Errorf("%v ran %+v", l, got)
		}
	}
}
