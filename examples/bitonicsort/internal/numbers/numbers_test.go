package numbers

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/big"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"pgregory.net/rapid"
)

func sortKeys[K Key](w io.Writer, l *List) error {
	keys := Keys[K](l)
	slices.Sort(keys)
	return Write(w, l, keys)
}

func sortText(text string) (string, error) {
	l, err := Read(strings.NewReader(text))
	if err != nil {
		return "", err
	}
	var out strings.Builder
	if l.Narrow() {
		err = sortKeys[int32](&out, l)
	} else {
		err = sortKeys[int64](&out, l)
	}
	return out.String(), err
}

func lines(tokens []string) string {
	return strings.Join(append(tokens[:len(tokens):len(tokens)], ""), "\n")
}

// sortRationals is the reference for finite numbers.
func sortRationals(tokens []string) string {
	values := map[string]*big.Rat{}
	for _, token := range tokens {
		values[token], _ = new(big.Rat).SetString(token)
	}
	return lines(slices.SortedStableFunc(slices.Values(tokens), func(a, b string) int { return values[a].Cmp(values[b]) }))
}

func TestSpellingAndOrder(t *testing.T) {
	for _, c := range []struct{ name, text, want string }{
		{"empty", "", ""},
		{"blank", " \r\n\t\v\f", ""},
		{"int32", "2147483647 0 -2147483648", "-2147483648 0 2147483647"},
		{"above int32", "2147483648 0", "0 2147483648"},
		{"below int32", "0 -2147483649", "-2147483649 0"},
		{"int64", "9223372036854775807 -9223372036854775808", "-9223372036854775808 9223372036854775807"},
		{"above int64", "9223372036854775808 9223372036854775807", "9223372036854775807 9223372036854775808"},
		{"above uint64", "18446744073709551617 2", "2 18446744073709551617"},
		{"past 2^53 beside a decimal", "9007199254740993 .5 9007199254740992", ".5 9007199254740992 9007199254740993"},
		{"long fractions", "0.10000000000000000001 0.1 -0.1 -0.10000000000000000001", "-0.10000000000000000001 -0.1 0.1 0.10000000000000000001"},
		{"minus zero", "1 0 -0 0", "0 -0 0 1"},
		{"padding", "010 +9 1.50 1.", "1. 1.50 +9 010"},
		{"past float64", "Inf 2e400 1E+400 1e-400 0 -1e-400 -1e400 -infinity", "-infinity -1e400 -1e-400 0 1e-400 1E+400 2e400 Inf"},
		{"edges of the rank", "1e399 9e398 1e-401 9e-402 -1e399 -9e398", "-1e399 -9e398 9e-402 1e-401 9e398 1e399"},
		{"NaN", "1 -inf NaN -nan", "NaN -nan -inf 1"},
		{"byte order mark and CRLF", "\ufeff2\r\n1\r\n", "1 2"},
		{"UTF-16", "\xff\xfe2\x00\r\x00\n\x001\x00", "1 2"},
	} {
		if got, err := sortText(c.text); err != nil || got != lines(strings.Fields(c.want)) {
			t.Errorf("%s: got %q, %v; want %s", c.name, got, err, c.want)
		}
	}
}

func TestBadTokensGiveTheirLine(t *testing.T) {
	many := strings.Repeat("12345\r\n", blockSize)
	for _, c := range []struct{ text, want string }{
		{"1\n\n2 x3", `line 3: "x3" is not a number`},
		{"1\r2\r-", `line 3: "-" is not`},
		{"1\r\n1,5", `line 2: "1,5" is not a number: write a decimal comma as a point`},
		{"0x10", `"0x10" is not`},
		{"1_000", `"1_000" is not`},
		{"1\u00a0000", `"1\u00a0000" is not`},
		{"1e", `"1e" is not`},
		{"1.2.3", `"1.2.3" is not`},
		{"1e1234567890123456789", "exponent of more than 18 digits"},
		{"1\n" + strings.Repeat("1", 2*blockSize), `line 2: "` + strings.Repeat("1", 40) + `" is longer than 4096 bytes`},
		{many + "first\n" + many + "second", fmt.Sprintf(`line %d: "first"`, blockSize+1)},
	} {
		if _, err := sortText(c.text); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.20q: got %v, want %s", c.text, err, c.want)
		}
	}
}

func TestEndlessGarbageIsRefused(t *testing.T) {
	if _, err := Read(rand.NewChaCha8([32]byte{})); err == nil {
		t.Error("no error")
	}
}

func TestLimit(t *testing.T) {
	text := strings.Repeat("12 ", blockSize)
	for limit, want := range map[int]error{len(text): nil, len(text) - 1: ErrTooLong} {
		if err := split(strings.NewReader(text), int64(limit), func([]byte) bool { return true }); !errors.Is(err, want) {
			t.Errorf("limit %d: got %v, want %v", limit, err, want)
		}
	}
}

func TestReadErrorIsReturned(t *testing.T) {
	_, err := Read(io.MultiReader(strings.NewReader("1 2 3"), iotest.ErrReader(io.ErrUnexpectedEOF)))
	if !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("got %v", err)
	}
}

func TestWriteErrorIsReturned(t *testing.T) {
	r, w := io.Pipe()
	r.Close()
	if err := WriteIntegers(w, make([]int32, 100*batchSize)); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("got %v", err)
	}
}

func TestManyBlocksAndBatches(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	const n = 3 * batchSize
	// In each of these, the order of the numbers is that of their spellings.
	for name, token := range map[string]func(i int) string{
		"integers": func(int) string { return fmt.Sprint(1e8 + random.IntN(9e8)) },
		"one late decimal": func(i int) string {
			if i == n-1 {
				return "0.5"
			}
			return fmt.Sprint(random.Int64N(1<<20) + 1<<60)
		},
		"ties across batches": func(int) string {
			return fmt.Sprintf("%d.%025d", random.IntN(5)+1, random.IntN(100))
		},
	} {
		tokens := make([]string, n)
		for i := range tokens {
			tokens[i] = token(i)
		}
		if got, err := sortText(lines(tokens)); err != nil || got != lines(slices.Sorted(slices.Values(tokens))) {
			t.Errorf("%s: wrong output, error %v", name, err)
		}
	}
}

func TestAgreesWithRationals(t *testing.T) {
	token := rapid.StringMatching(`[-+]?([019]{1,22}(\.[019]{0,22})?|\.[019]{1,22})([eE][-+]?[0-4]{1,3})?`)
	rapid.Check(t, func(t *rapid.T) {
		tokens := rapid.SliceOf(token).Draw(t, "tokens")
		got, err := sortText(strings.Join(tokens, " "))
		if want := sortRationals(tokens); err != nil || got != want {
			t.Fatalf("got %q, %v; want %q", got, err, want)
		}
	})
}

func FuzzRead(f *testing.F) {
	number := regexp.MustCompile(`^[-+]?((\d+\.?\d*|\.\d+)([eE][-+]?\d{1,18})?|(?i:nan|inf|infinity))$`)
	beyondRationals := regexp.MustCompile(`[nN]|[eE][-+]?\d{4}`)
	for _, seed := range []string{"3 -1\n2", "1.5e3\r\n-.25 007", "nan -Inf 1e9999", "9223372036854775808 -0", "1,5"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		// The space keeps the text from starting with a byte order mark.
		got, err := sortText(" " + text)
		tokens := strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(" \t\n\v\f\r", r) })
		bad := slices.ContainsFunc(tokens, func(s string) bool { return len(s) > maxToken || !number.MatchString(s) })
		switch {
		case bad != (err != nil):
			t.Fatalf("bad is %v, but the error is %v", bad, err)
		case bad:
		case beyondRationals.MatchString(text):
			if !slices.Equal(slices.Sorted(strings.FieldsSeq(got)), slices.Sorted(slices.Values(tokens))) {
				t.Fatalf("tokens changed: %q", got)
			}
		case got != sortRationals(tokens):
			t.Fatalf("got %q", got)
		}
	})
}

func BenchmarkText(b *testing.B) {
	for name, format := range map[string]string{"integers": "%.0f\n", "decimals": "%.4f\n"} {
		var text []byte
		for range 1 << 22 {
			text = fmt.Appendf(text, format, rand.Float64()*2e9-1e9)
		}
		read := func() (*List, []int64) {
			l, err := Read(bytes.NewReader(text))
			if err != nil {
				b.Fatal(err)
			}
			return l, Keys[int64](l)
		}
		b.Run("read/"+name, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				read()
			}
		})
		b.Run("write/"+name, func(b *testing.B) {
			l, keys := read()
			slices.Sort(keys)
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				if err := Write(io.Discard, l, keys); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
