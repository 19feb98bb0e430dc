package words

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"strings"
	"testing"
	"testing/iotest"

	"pgregory.net/rapid"

	"github.com/gogears/gogears/examples/internal/clitest"
	"github.com/gogears/gogears/gears"
	"github.com/gogears/gogears/internal/compiler/difftest"
)

func plainly(text []byte) Counts {
	c, inWord := Counts{Lines: int64(bytes.Count(text, []byte("\n"))), Bytes: int64(len(text))}, false
	for _, b := range text {
		was := inWord
		if inWord = strings.IndexByte(" \t\n\v\f\r", b) < 0; inWord && !was {
			c.Words++
		}
	}
	return c
}

func start(t testing.TB) *gears.Runtime {
	t.Helper()
	rt, err := gears.New()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = rt.Close() })
	return rt
}

func TestEveryPairOfBytesOnEveryDeviceRealGPU(t *testing.T) {
	text := []byte{' '}
	for pair := range 1 << 16 {
		text = append(text, byte(pair>>8), byte(pair))
	}
	want := plainly(text[1:])
	difftest.Vectorised(t)
	difftest.EachDevice(t, func(t *testing.T, s *gears.Scope, device gears.Device) {
		total := gears.NewValue(s, tally{})
		s.Go(countGear(difftest.Fenced(t, s, text, true), total).Iterate(len(text) - 1).On(device))
		if got, err := total.Get(t.Context()); err != nil || got != (tally{want.Lines, want.Words}) {
			t.Errorf("got %v, %v; want %v", got, err, want)
		}
	})
}

func TestTextsThatEndNearABlocksEdge(t *testing.T) {
	clitest.EachDevice(t, func(t *testing.T, _ string, rt *gears.Runtime) {
		rapid.Check(t, func(t *rapid.T) {
			unit := rapid.SliceOfN(rapid.SampledFrom([]byte(" \n\r\tab\x00\xc3\xa0")), 1, 7).Draw(t, "unit")
			n := max(0, rapid.IntRange(0, 2).Draw(t, "blocks")*blockBytes+rapid.IntRange(-2, 2).Draw(t, "more"))
			text := bytes.Repeat(unit, n/len(unit)+1)[:n]
			got, err := Count(t.Context(), rt, gears.Anywhere, iotest.DataErrReader(bytes.NewReader(text)))
			if want := plainly(text); err != nil || got != want {
				t.Fatalf("got %v, %v; want %v", got, err, want)
			}
		})
	})
}

// endless yields one line for ever.
type endless struct{ at int }

func (e *endless) Read(p []byte) (int, error) {
	n := copy(p, lines[e.at:])
	e.at = (e.at + n) % len(lines)
	return n, nil
}

var lines = bytes.Repeat([]byte("to be\n"), 10_000)

func TestALongStreamReusesItsBlocks(t *testing.T) {
	const n = 4 * ahead * blockBytes / 6
	rt := start(t)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	got, err := Count(t.Context(), rt, gears.CPU, io.LimitReader(new(endless), 6*n))
	runtime.ReadMemStats(&after)
	if err != nil || got != (Counts{n, 2 * n, 6 * n}) {
		t.Errorf("got %v, %v", got, err)
	}
	if took := after.TotalAlloc - before.TotalAlloc; took > 2*ahead*blockBytes {
		t.Errorf("it allocated %d bytes", took)
	}
}

func TestErrorsEndTheCount(t *testing.T) {
	rt := start(t)
	cut := io.MultiReader(strings.NewReader("half a"), iotest.ErrReader(io.ErrUnexpectedEOF))
	if _, err := Count(t.Context(), rt, gears.CPU, cut); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("a broken reader gave %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Count(ctx, rt, gears.CPU, new(endless)); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled count gave %v", err)
	}
	if _, err := Count(t.Context(), rt, gears.GPU, new(endless)); !errors.Is(err, gears.ErrNoGPU) {
		t.Errorf("a count on a missing GPU gave %v", err)
	}
}

func BenchmarkCount(b *testing.B) {
	const n = 1 << 28
	rt := start(b)
	b.SetBytes(n)
	for b.Loop() {
		if _, err := Count(b.Context(), rt, gears.CPU, io.LimitReader(new(endless), n)); err != nil {
			b.Fatal(err)
		}
	}
}

func ExampleCount() {
	rt, _ := gears.New()
	defer rt.Close()
	fmt.Println(Count(context.Background(), rt, gears.Anywhere, strings.NewReader("one two\nthree\n")))
	// Output: {2 3 14} <nil>
}
