package cases

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"

	"github.com/gogears/gogears/bench/internal/harness"
	"github.com/gogears/gogears/examples/wordcount/words"
	"github.com/gogears/gogears/gears"
)

func wordcountCase() harness.Case {
	return harness.Case{
		Name: "cpu/wordcount", Work: "wordcount", Warm: true,
		Sizes: []int{1_000_000_000}, Sweep: []int{1 << 20, 30_000_001},
		Needs:   func() error { _, err := exec.LookPath("wc"); return err },
		Problem: wordcountProblem, Ours: onFile(ourWordcount),
		Peers: []harness.Peer{{Name: "wc", Target: 4, Open: onFile(wc)}},
	}
}

// prose is repeated, with each copy cut at another place, to make a text of any length.
func prose(n int) []byte {
	const letters, copyBytes = "eeettaaooinnsshrdlcumwfgypbvk,.", 1 << 20
	var page []byte
	for _, bits := range random(copyBytes/3, func(_ int, bits uint64) uint64 { return bits }) {
		for i := range 2 + bits%7 {
			page = append(page, letters[(bits>>(8+5*i))%uint64(len(letters))])
		}
		page = append(page, "           \n"[(bits>>56)%12])
	}
	text := make([]byte, 0, n)
	for skip := 0; len(text) < n; skip++ {
		text = append(text, page[skip:][:min(copyBytes, n-len(text))]...)
	}
	return text
}

func wordcountProblem(n, _ int) harness.Problem {
	text, want := prose(n), [3]int64{2: int64(n)}
	want[0] = int64(bytes.Count(text, []byte{'\n'}))
	for range bytes.FieldsSeq(text) {
		want[1]++
	}
	return harness.Problem{Input: text, Check: exactly(len(want), func(i int) int64 { return want[i] })}
}

// onFile times count on a file of the input, which is then in the page cache.
func onFile(count func(*os.File) (words.Counts, error)) harness.Opener {
	return func(_ int, input []byte) (harness.Trial, error) {
		f, err := os.CreateTemp("", "wordcount-")
		if err != nil {
			return harness.Trial{}, err
		}
		_ = os.Remove(f.Name()) // where that works, even a killed run leaves nothing behind
		_, err = f.Write(input)
		var c words.Counts
		return harness.Trial{
			Reset:  func() error { _, err := f.Seek(0, 0); return err },
			Start:  func() (err error) { c, err = count(f); return err },
			Result: func() ([]byte, error) { return harness.Bytes([]words.Counts{c}), nil },
			Close:  func() error { defer os.Remove(f.Name()); return f.Close() },
		}, err
	}
}

// ourWordcount starts a runtime each time, as wc has to start.
func ourWordcount(f *os.File) (words.Counts, error) {
	rt, err := gears.New()
	if err != nil {
		return words.Counts{}, err
	}
	c, err := words.Count(context.Background(), rt, gears.CPU, f)
	return c, errors.Join(err, rt.Close())
}

func wc(f *os.File) (c words.Counts, err error) {
	cmd := exec.Command("wc")
	cmd.Stdin, cmd.Env = f, append(os.Environ(), "LC_ALL=C")
	said, err := cmd.Output()
	if err == nil {
		_, err = fmt.Sscan(string(said), &c.Lines, &c.Words, &c.Bytes)
	}
	return c, err
}
