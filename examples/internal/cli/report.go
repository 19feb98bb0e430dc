package cli

import (
	"fmt"
	"io"
	"time"

	"github.com/gogears/gogears/gears"
)

// Report prints where the work ran, its times and the bytes that it moved.
// elapsed runs from the first spawn until the result is back. What the
// transfers did not take of it counts as the run, loading the kernels included.
func (c *Command) Report(w io.Writer, rt *gears.Runtime, elapsed time.Duration) {
	stats := rt.Stats()
	device := "CPU, " + count(int64(rt.CPUs()), "worker")
	if name, err := rt.GPU(); err == nil && (stats.Launches > 0 || c.Device == gears.GPU) {
		device = "GPU, " + name
	}
	row := func(label string, d time.Duration, detail string) {
		fmt.Fprintf(w, "%-9s %.3f ms, %s\n", label, 1e3*d.Seconds(), detail)
	}
	fmt.Fprintf(w, "%-9s %s\n", "device", device)
	row("upload", stats.UploadTime, count(stats.UploadBytes, "byte")+" in "+count(stats.Uploads, "transfer"))
	row("run", max(0, elapsed-stats.UploadTime-stats.DownloadTime), count(stats.Gears, "gear"))
	row("download", stats.DownloadTime, count(stats.DownloadBytes, "byte")+" in "+count(stats.Downloads, "transfer"))
}

func count(n int64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}
