package gearsbeam

import (
	"context"
	"sync"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/gogears/gogears/gears"
)

// Namespace is that of the package's Beam metrics.
const Namespace = "gogears"

var (
	constantLoads = beam.NewCounter(Namespace, "constant_loads")
	deviceBytes   = beam.NewDistribution(Namespace, "device_bytes")

	counters = []counter{
		{beam.NewCounter(Namespace, "gears"), func(s gears.Stats) int64 { return s.Gears }},
		{beam.NewCounter(Namespace, "failed"), func(s gears.Stats) int64 { return s.Failed }},
		{beam.NewCounter(Namespace, "skipped"), func(s gears.Stats) int64 { return s.Skipped }},
		{beam.NewCounter(Namespace, "fused"), func(s gears.Stats) int64 { return s.Fused }},
		{beam.NewCounter(Namespace, "launches"), func(s gears.Stats) int64 { return s.Launches }},
		{beam.NewCounter(Namespace, "uploads"), func(s gears.Stats) int64 { return s.Uploads }},
		{beam.NewCounter(Namespace, "upload_bytes"), func(s gears.Stats) int64 { return s.UploadBytes }},
		{beam.NewCounter(Namespace, "upload_micros"), func(s gears.Stats) int64 { return s.UploadTime.Microseconds() }},
		{beam.NewCounter(Namespace, "downloads"), func(s gears.Stats) int64 { return s.Downloads }},
		{beam.NewCounter(Namespace, "download_bytes"), func(s gears.Stats) int64 { return s.DownloadBytes }},
		{beam.NewCounter(Namespace, "download_micros"), func(s gears.Stats) int64 { return s.DownloadTime.Microseconds() }},
		{beam.NewCounter(Namespace, "evictions"), func(s gears.Stats) int64 { return s.Evictions }},
	}
)

type counter struct {
	beam.Counter
	of func(gears.Stats) int64
}

var reported struct {
	sync.Mutex
	gears.Stats
}

// report adds what the runtime has counted since the last report, by any bundle. Bundles share
// the counters, so totals are exact, but steps that run at once may be given each other's counts.
func report(ctx context.Context, rt *gears.Runtime) {
	reported.Lock()
	before, now := reported.Stats, rt.Stats()
	reported.Stats = now
	reported.Unlock()

	for _, c := range counters {
		if n := c.of(now) - c.of(before); n != 0 {
			c.Inc(ctx, n)
		}
	}
	if now.DeviceBytes > 0 {
		deviceBytes.Update(ctx, now.DeviceBytes)
	}
}
