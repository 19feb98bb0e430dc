package gearsbeam

import (
	"testing"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	jobpb "github.com/apache/beam/sdks/v2/go/pkg/beam/model/jobmanagement_v1"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/options/jobopts"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/runners/prism"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/util/grpcx"
)

func TestTheAcceleratorHintReachesTheRunner(t *testing.T) {
	defer func() { jobopts.ResourceHints = nil }()
	for want, flags := range map[string][]string{"type:nvidia-l4;count:1;install-nvidia-driver": nil, "mine": {"accelerator=mine"}} {
		jobopts.ResourceHints = flags
		RequestGPU("nvidia-l4")
		pipeline, s := beam.NewPipelineWithRoot()
		Map(s, adding(1), beam.Create(s, of(1)))
		result, err := prism.Execute(t.Context(), pipeline)
		must(t, err)

		connection, err := grpcx.Dial(t.Context(), *jobopts.Endpoint, time.Minute) // embedded Prism's
		must(t, err)
		job, err := jobpb.NewJobServiceClient(connection).GetPipeline(t.Context(), &jobpb.GetJobPipelineRequest{JobId: result.JobID()})
		must(t, err)
		must(t, connection.Close())
		hints := job.GetPipeline().GetComponents().GetEnvironments()["go"].GetResourceHints()
		if got := string(hints["beam:resources:accelerator:v1"]); got != want {
			t.Errorf("got the hint %q, want %q", got, want)
		}
	}
}
