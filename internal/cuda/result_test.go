package cuda_test

import (
	"testing"

	"github.com/gogears/gogears/internal/cuda"
)

func TestResultText(t *testing.T) {
	for r, want := range map[cuda.Result]string{
		2:     "not enough memory (CUDA_ERROR_OUT_OF_MEMORY, 2)",
		12345: "CUDA error 12345",
	} {
		if r.Error() != want {
			t.Errorf("got %q, want %q", r.Error(), want)
		}
	}
}

func TestOnlyFaultsAreFatal(t *testing.T) {
	for r, want := range map[cuda.Result]bool{
		700: true, 702: true, 710: true, 714: true, 715: true, 716: true, 717: true, 718: true, 719: true,
		1: false, 2: false, 218: false, 600: false, 701: false, 712: false,
	} {
		if r.Fatal() != want {
			t.Errorf("%v: Fatal is %v", r, !want)
		}
	}
}
