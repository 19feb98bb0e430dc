package context

import (
	"sync/atomic"
	"time"
)

// Stats has the fields of gears.Stats, where they are documented.
type Stats struct {
	Gears, Failed, Skipped, Fused, Launches        int64
	Uploads, Downloads, UploadBytes, DownloadBytes int64
	UploadTime, DownloadTime                       time.Duration
	DeviceBytes, Evictions                         int64
}

type counters struct {
	expressed          atomic.Int64 // gears started by express runs
	failed, skipped    atomic.Int64
	fused, evictions   atomic.Int64
	uploads, downloads traffic
}

// traffic counts the transfers in one direction.
type traffic struct{ count, bytes, nanoseconds atomic.Int64 }

func (t *traffic) add(bytes int, start time.Time) {
	t.count.Add(1)
	t.bytes.Add(int64(bytes))
	t.nanoseconds.Add(int64(time.Since(start)))
}

func (t *traffic) read() (count, bytes int64, took time.Duration) {
	return t.count.Load(), t.bytes.Load(), time.Duration(t.nanoseconds.Load())
}

// Stats reads the counters that the Graph keeps; a device adds its own.
func (g *Graph) Stats() Stats {
	s := Stats{Gears: g.counters.expressed.Load(), Failed: g.counters.failed.Load(), Skipped: g.counters.skipped.Load()}
	s.Fused, s.Evictions = g.counters.fused.Load(), g.counters.evictions.Load()
	s.Uploads, s.UploadBytes, s.UploadTime = g.counters.uploads.read()
	s.Downloads, s.DownloadBytes, s.DownloadTime = g.counters.downloads.read()
	for _, r := range g.workers {
		s.Gears += r.started.Load()
	}
	return s
}
