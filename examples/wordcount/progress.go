package main

import (
	"os"
	"sync/atomic"

	"github.com/gogears/gogears/examples/internal/cli"
)

// A meter counts the bytes that are written to it.
type meter struct{ bytes atomic.Int64 }

func (m *meter) Write(p []byte) (int, error) {
	m.bytes.Add(int64(len(p)))
	return len(p), nil
}

// sizeOf is unknown if any of the input is a stream.
func sizeOf(names []string) (bytes float64) {
	if len(names) == 0 {
		return cli.Unknown
	}
	for _, name := range names {
		if info, err := os.Stat(name); name == "-" || err == nil && !info.Mode().IsRegular() {
			return cli.Unknown
		} else if err == nil {
			bytes += float64(info.Size())
		}
	}
	return bytes
}
