package gearsbeam

import (
	"fmt"
	"slices"
	"strings"

	"github.com/apache/beam/sdks/v2/go/pkg/beam/options/jobopts"
)

// RequestGPU asks for one GPU of a model, such as "nvidia-l4", and its driver on each worker.
// Call it before the pipeline runs.
//
// It sets Beam's accelerator resource hint in Dataflow's form, for the whole pipeline: the Go SDK
// has no hints for single transforms. The flag -resource_hints overrides it, and a runner may
// ignore it. Programs use the GPU that a worker has, whether or not it was asked for.
func RequestGPU(model string) {
	if model == "" || strings.ContainsAny(model, ":;= ") {
		panic(fmt.Sprintf("gearsbeam: %q is no GPU model; give one such as nvidia-l4", model))
	}
	// The last hint of a kind counts.
	jobopts.ResourceHints = slices.Insert(jobopts.ResourceHints, 0, "accelerator=type:"+model+";count:1;install-nvidia-driver")
}
