package main

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gogears/gogears/examples/internal/cli"
	"github.com/gogears/gogears/examples/internal/clitest"
	"github.com/gogears/gogears/examples/search/nearest"
	"github.com/gogears/gogears/gears"
)

func newIndex(t *testing.T, rt *gears.Runtime, vectors []float32, length int) *nearest.Index {
	t.Helper()
	index, err := nearest.New(rt.Scope, vectors, length)
	if err != nil {
		t.Fatal(err)
	}
	return index
}

// Small whole numbers make every sum exact, and many scores equal.
func TestConcurrentSearchesAgreeWithPlainGo(t *testing.T) {
	const length, clients = 7, 4
	random := rand.New(rand.NewPCG(1, 1))
	numbers := func(n int) (values []float32) {
		for range n {
			values = append(values, float32(random.IntN(7)-3))
		}
		return values
	}
	clitest.EachDevice(t, func(t *testing.T, _ string, rt *gears.Runtime) {
		for _, n := range []int{0, 1, 5, 256, 257, 5000} {
			vectors, query := numbers(n*length), numbers(length)
			index := newIndex(t, rt, vectors, length)
			want, _ := nearest.PlainSearch(t.Context(), vectors, query)
			var group sync.WaitGroup
			for range clients {
				group.Go(func() {
					if got, err := index.Search(t.Context(), query); err != nil || !slices.Equal(got, want) || len(got) != min(n, nearest.K) {
						t.Errorf("%d vectors: got %v, %v; want %v", n, got, err, want)
					}
				})
			}
			group.Wait()
		}
	})
}

func TestALateOrBadRequestHarmsNoOther(t *testing.T) {
	clitest.EachDevice(t, func(t *testing.T, _ string, rt *gears.Runtime) {
		index := newIndex(t, rt, []float32{1, 0, 0, 1}, 2)
		for _, c := range []struct {
			body     string
			deadline time.Duration
			code     int
			answer   string
		}{
			{"[0, 1]", 0, http.StatusServiceUnavailable, "no answer within"},
			{"[1]", time.Minute, http.StatusBadRequest, "want 2 numbers, got 1"},
			{"[0, 0]", time.Minute, http.StatusBadRequest, "no direction"},
			{"[1e99, 0]", time.Minute, http.StatusBadRequest, "want a JSON array"},
			{"[" + strings.Repeat("1,", 1000), time.Minute, http.StatusBadRequest, "too large"},
			{"[0, 3e38]", time.Minute, http.StatusOK, `[{"ID":1,"Score":1},{"ID":0,"Score":0}]`},
		} {
			w := httptest.NewRecorder()
			handler(index, c.deadline).ServeHTTP(w, httptest.NewRequest(http.MethodPost, "/search", strings.NewReader(c.body)))
			if w.Code != c.code || !strings.Contains(w.Body.String(), c.answer) {
				t.Errorf("%.20s: got %d %s, want %d %s", c.body, w.Code, w.Body, c.code, c.answer)
			}
		}
	})
}

func TestCommandFindsAVectorByItself(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	said, stdout := io.Pipe()
	code := make(chan int, 1)
	go func() {
		defer stdout.Close()
		code <- cli.Run("search", func(_ context.Context, cmd *cli.Command) error { return run(ctx, cmd) },
			[]string{"-n", "1000", "-length", "16", "-device", "cpu", "-deadline", "1m"}, nil, stdout, t.Output())
	}()
	defer func() {
		if stop(); <-code != 0 {
			t.Error("the server failed")
		}
	}()
	line, err := bufio.NewReader(said).ReadString('\n')
	if err != nil {
		t.Fatal(err)
	}
	query, _ := json.Marshal(randomVectors(1000, 16)[777*16:][:16])
	_, url, _ := strings.Cut(strings.TrimSpace(line), " to ")
	answer, err := http.Post(url, "application/json", strings.NewReader(string(query)))
	if err != nil {
		t.Fatal(err)
	}
	defer answer.Body.Close()
	var matches []nearest.Match
	if err := json.NewDecoder(answer.Body).Decode(&matches); err != nil || len(matches) != nearest.K || matches[0].ID != 777 {
		t.Error(matches, err)
	}
}
