package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/http"
	"slices"
	"time"

	"github.com/gogears/gogears/examples/search/nearest"
)

// handler answers a POST of a JSON array with the nearest vectors, or gives up at the deadline.
func handler(index *nearest.Index, deadline time.Duration) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /search", func(w http.ResponseWriter, r *http.Request) {
		query, err := readQuery(w, r, index.Length())
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		ctx, cancel := context.WithTimeout(r.Context(), deadline)
		defer cancel()
		switch matches, err := index.Search(ctx, query); {
		case errors.Is(err, context.DeadlineExceeded):
			http.Error(w, fmt.Sprint("no answer within ", deadline), http.StatusServiceUnavailable)
		case err != nil:
			http.Error(w, err.Error(), http.StatusInternalServerError)
		default:
			w.Header().Set("Content-Type", "application/json")
			_ = json.NewEncoder(w).Encode(matches) // fails only if the client has gone
		}
	})
	return mux
}

func readQuery(w http.ResponseWriter, r *http.Request, length int) (query []float32, err error) {
	const bytesPerNumber = 64
	if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, int64(bytesPerNumber*(length+1)))).Decode(&query); err != nil {
		return nil, fmt.Errorf("want a JSON array of %d numbers: %w", length, err)
	}
	if len(query) != length {
		return nil, fmt.Errorf("want %d numbers, got %d", length, len(query))
	}
	if !slices.ContainsFunc(query, func(v float32) bool { return v != 0 }) {
		return nil, errors.New("a query of zeros has no direction")
	}
	normalise(query)
	return query, nil
}

// normalise scales a vector to length 1, so that dot products are cosines.
func normalise(vector []float32) {
	var squares float64
	for _, v := range vector {
		squares += float64(v) * float64(v)
	}
	norm := math.Sqrt(squares)
	for i, v := range vector {
		vector[i] = float32(float64(v) / norm)
	}
}
