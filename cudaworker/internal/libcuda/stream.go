package libcuda

import (
	"time"

	"github.com/gogears/gogears/internal/cuda"
)

const (
	streamNonBlocking = 1
	// Waits for such events spin. The worker waits only for chunks of a transfer,
	// and a sleeping wait would cost those 17 us each.
	eventDisableTiming = 2
)

func (d *driver) CreateStream() (cuda.Stream, error) {
	return fetch[cuda.Stream](d, cuStreamCreate, streamNonBlocking)
}

func (d *driver) DestroyStream(s cuda.Stream) error { return d.call(cuStreamDestroy, uintptr(s)) }

func (d *driver) SyncStream(s cuda.Stream) error { return d.call(cuStreamSynchronize, uintptr(s)) }

func (d *driver) WaitEvent(s cuda.Stream, e cuda.Event) error {
	return d.call(cuStreamWaitEvent, uintptr(s), uintptr(e), 0)
}

func (d *driver) CreateEvent() (cuda.Event, error) {
	return fetch[cuda.Event](d, cuEventCreate, eventDisableTiming)
}

func (d *driver) CreateTimedEvent() (cuda.Event, error) {
	return fetch[cuda.Event](d, cuEventCreate, 0)
}

func (d *driver) Elapsed(from, to cuda.Event) (time.Duration, error) {
	milliseconds, err := fetch[float32](d, cuEventElapsedTime, uintptr(from), uintptr(to))
	return time.Duration(float64(milliseconds) * float64(time.Millisecond)), err
}

func (d *driver) DestroyEvent(e cuda.Event) error { return d.call(cuEventDestroy, uintptr(e)) }

func (d *driver) RecordEvent(e cuda.Event, s cuda.Stream) error {
	return d.call(cuEventRecord, uintptr(e), uintptr(s))
}

func (d *driver) QueryEvent(e cuda.Event) (bool, error) {
	r := d.result(cuEventQuery, uintptr(e))
	if r == cuda.NotReady {
		return false, nil
	}
	return r == 0, cuEventQuery.check(r)
}

func (d *driver) SyncEvent(e cuda.Event) error { return d.call(cuEventSynchronize, uintptr(e)) }
