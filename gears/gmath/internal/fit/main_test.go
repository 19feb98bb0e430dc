package main

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
)

func TestCoefficientsAreCurrent(t *testing.T) {
	want, err := generate()
	if err != nil {
		t.Fatal(err)
	}
	got, err := os.ReadFile(filepath.Join("..", "..", output))
	if err != nil {
		t.Fatal(err)
	}
	if !bytes.Equal(got, want) {
		t.Errorf("%s is stale: run go generate in gears/gmath", output)
	}
}
