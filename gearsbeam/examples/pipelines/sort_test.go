package main

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/gogears/gogears/gearsbeam/examples/internal/files"
)

// keyCommand puts the keys in files of uneven sizes, one of them empty.
func keyCommand(t *testing.T, keys []int64) command {
	c := newCommand(t)
	for i, file := range [][]int64{keys[:len(keys)/7], nil, keys[len(keys)/7:]} {
		bytes, err := binary.Append(nil, binary.LittleEndian, file)
		must(t, err)
		must(t, os.WriteFile(filepath.Join(c.in, fmt.Sprint(i)), bytes, 0o666))
	}
	c.in = filepath.Join(c.in, "*")
	return c
}

func TestSortKeepsEveryPartWithinTheShare(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for name, input := range map[string]struct {
		n   int
		key func(i int) int64
	}{
		"uniform":    {30_000, func(int) int64 { return int64(random.Uint64()) }},
		"all equal":  {30_000, func(int) int64 { return 7 }},
		"skewed":     {30_000, func(int) int64 { return int64(random.Uint64()) >> min(random.IntN(200), 63) }},
		"extremes":   {30_000, func(i int) int64 { return math.MaxInt64 + int64(i%2) }},
		"descending": {30_000, func(i int) int64 { return int64(-i / 5000) }},
		"periodic":   {30_000, func(i int) int64 { return int64(min(i%5, 1) * i) }},
		"one":        {1, func(int) int64 { return -1 }},
		"none":       {},
	} {
		keys := make([]int64, input.n)
		for i := range keys {
			keys[i] = input.key(i)
		}
		for _, spill := range []bool{true, false} {
			t.Run(fmt.Sprint(name, " spill=", spill), func(t *testing.T) {
				c := keyCommand(t, keys)
				c.spill = spill
				must(t, c.sort(t.Context()))
				if got := readParts(t, c); !slices.Equal(got, slices.Sorted(slices.Values(keys))) {
					t.Errorf("the %d keys of the parts are not the input's in order", len(got))
				}
			})
		}
	}
}

func readParts(t *testing.T, c command) (all []int64) {
	names := namesIn(c.out)
	if names[0] != files.Manifest {
		t.Fatalf("the folder holds %q", names)
	}
	for _, name := range names[1:] {
		bytes, err := os.ReadFile(filepath.Join(c.out, name))
		must(t, err)
		keys := make([]int64, len(bytes)/8)
		_, err = binary.Decode(bytes, binary.LittleEndian, keys)
		must(t, err)
		if len(keys) > c.share {
			t.Errorf("%s has %d keys", name, len(keys))
		}
		all = append(all, keys...)
	}
	return all
}

func TestSortRefusesBadInput(t *testing.T) {
	for words, spoil := range map[string]func(*command){
		"no file matches": func(c *command) { c.in += ".bin" },
		"no whole number": func(c *command) {
			must(t, os.WriteFile(filepath.Join(filepath.Dir(c.in), "odd"), []byte("abc"), 0o666))
		},
		"is text": func(c *command) {
			must(t, os.WriteFile(filepath.Join(filepath.Dir(c.in), "text"), []byte("\ufeff3\r\n-20\r\n100\r\n"), 0o666))
		},
		"no regular file": func(c *command) { c.in = filepath.Dir(c.in) },
		"a share of 5":    func(c *command) { c.share = 5 },
		"already holds 0": func(c *command) { c.out = filepath.Dir(c.in) },
	} {
		c := keyCommand(t, []int64{1})
		spoil(&c)
		wantFailure(t, c.sort(t.Context()), words)
	}
}
