package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/options/jobopts"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/runners/prism"

	"github.com/gogears/gogears/gearsbeam/examples/filterfolder"
	"github.com/gogears/gogears/gearsbeam/examples/internal/files"
	"github.com/gogears/gogears/gearsbeam/examples/rangesort"
)

func (c command) sort(ctx context.Context) error {
	manifest, err := c.execute(ctx, "sort", func(s beam.Scope, out files.Output) error {
		return rangesort.Add(ctx, s, rangesort.Job{In: c.in, Out: out, Share: c.share, Spill: c.spill, Device: c.device})
	})
	if err == nil {
		fmt.Fprintf(c.reporter, "  %d parts in %s\n", len(manifest), c.out)
	}
	return err
}

func (c command) filter(ctx context.Context) error {
	manifest, err := c.execute(ctx, "filter", func(s beam.Scope, out files.Output) error {
		return filterfolder.Add(ctx, s, filterfolder.Job{In: c.in, Out: out, Cutoff: c.cutoff, Device: c.device})
	})
	if err != nil {
		return err
	}
	good := len(manifest)
	for _, line := range manifest {
		if strings.HasPrefix(line, filterfolder.Bad) {
			fmt.Fprint(c.reporter, "  ", line)
			good--
		}
	}
	fmt.Fprintf(c.reporter, "  %d of %d pictures in %s\n", good, len(manifest), c.out)
	return nil
}

// execute runs a pipeline that fills c.out, reports its counters and returns its manifest's lines.
func (c command) execute(ctx context.Context, name string, add func(beam.Scope, files.Output) error) (manifest []string, err error) {
	if *jobopts.Async {
		return nil, errors.New("-async is not supported, since the command reports the result")
	}
	out := files.NewOutput(c.out)
	pipeline, s := beam.NewPipelineWithRoot()
	if err := add(s, out); err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, out.Sweep(context.WithoutCancel(ctx))) }()
	if err := out.Claim(ctx); err != nil {
		return nil, err
	}
	start := time.Now()
	// Given -endpoint, this submits to whatever portable runner is there.
	result, err := prism.Execute(ctx, pipeline)
	if err != nil {
		return nil, err
	}
	fmt.Fprintf(c.reporter, "%s: %.2f s\n ", name, time.Since(start).Seconds())
	totals := map[string]int64{}
	for _, counter := range result.Metrics().AllMetrics().Counters() {
		totals[counter.Name()] += counter.Result()
	}
	for _, name := range slices.Sorted(maps.Keys(totals)) {
		fmt.Fprintf(c.reporter, " %s=%d", name, totals[name])
	}
	fmt.Fprintln(c.reporter)

	err = files.Read(ctx, files.Join(c.out, files.Manifest), func(r io.Reader) error {
		text, err := io.ReadAll(r)
		manifest = slices.Collect(strings.Lines(string(text)))
		return err
	})
	return manifest, err
}
