package simcuda

import (
	"runtime"
	"sync"
	"time"

	"github.com/gogears/gogears/internal/cuda"
)

type stream struct {
	queue   []*operation // not empty exactly while the stream has a goroutine
	ended   int
	clock   clock // of the last operation queued
	laziest int   // one operation in this many sleeps first
}

// An operation is one piece of a stream's work.
type operation struct {
	name   string
	stream *stream
	number int   // in its stream, from 1
	clock  clock // itself and all that is ordered before it
	after  clock // what it must wait for
	run    func(*operation)
	ended  time.Time
}

// An event stands for the work before its latest record: none, until the first.
type event struct {
	clock clock
	timed bool
	last  *operation // the latest record
}

// Pause stops the streams from starting anything until resume is called.
func (d *Device) Pause() (resume func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.paused++
	return sync.OnceFunc(func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.paused--
		d.progress.Broadcast()
	})
}

// enqueue adds work to a stream. Its run is called under the lock.
func (d *Device) enqueue(handle cuda.Stream, op *operation) error {
	s, err := find(d, d.streams, handle)
	if err != nil {
		return err
	}
	op.stream, op.number = s, s.clock[s]+1
	op.clock = s.clock.join(d.hostClock).join(op.after)
	op.clock[s] = op.number
	s.clock = op.clock
	if s.queue = append(s.queue, op); len(s.queue) == 1 {
		d.running++
		go d.drain(s)
	}
	return nil
}

func (d *Device) drain(s *stream) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for ; len(s.queue) > 0; s.queue = s.queue[1:] {
		op := s.queue[0]
		if op.run != nil && d.fault == 0 {
			d.delay(s)
		}
		for d.fault == 0 && (d.paused > 0 || !op.after.reached()) {
			d.progress.Wait()
		}
		if op.run != nil && d.fault == 0 {
			op.run(op)
		}
		s.ended, op.ended = s.ended+1, time.Now()
		d.progress.Broadcast()
	}
	s.queue = nil
	d.running--
}

func (d *Device) delay(s *stream) {
	yields, sleep := d.random.IntN(4), time.Duration(0)
	if d.random.IntN(s.laziest) == 0 {
		sleep = time.Duration(d.random.Int64N(int64(200 * time.Microsecond)))
	}
	d.mu.Unlock()
	defer d.mu.Lock()
	for range yields {
		runtime.Gosched()
	}
	time.Sleep(sleep)
}

// await blocks the host until the work of a clock has ended.
func (d *Device) await(c clock) error {
	for d.fault == 0 && !c.reached() {
		d.progress.Wait()
	}
	if d.fault != 0 {
		return d.fault
	}
	d.hostClock = d.hostClock.join(c)
	return nil
}

// CreateStream gives each stream a pace of its own, so that some lag far behind.
func (d *Device) CreateStream() (s cuda.Stream, err error) {
	err = d.call("CreateStream", 0, func() error {
		s = cuda.Stream(d.handle())
		d.streams[s] = &stream{laziest: 4 << d.random.IntN(6)}
		return nil
	})
	return s, err
}

// DestroyStream lets queued work finish, and does not wait for it.
func (d *Device) DestroyStream(s cuda.Stream) error {
	return d.call("DestroyStream", frees, func() error { return destroy(d, d.streams, s) })
}

// SyncStream waits for the work queued so far.
func (d *Device) SyncStream(handle cuda.Stream) error {
	return d.call("SyncStream", 0, func() error {
		s, err := find(d, d.streams, handle)
		if err != nil {
			return err
		}
		return d.await(s.clock)
	})
}

// CreateEvent returns an event that counts as done until it is recorded.
func (d *Device) CreateEvent() (e cuda.Event, err error) {
	err = d.call("CreateEvent", 0, func() error {
		e = cuda.Event(d.handle())
		d.events[e] = &event{}
		return nil
	})
	return e, err
}

// CreateTimedEvent is CreateEvent for one that Elapsed takes.
func (d *Device) CreateTimedEvent() (e cuda.Event, err error) {
	err = d.call("CreateTimedEvent", 0, func() error {
		e = cuda.Event(d.handle())
		d.events[e] = &event{timed: true}
		return nil
	})
	return e, err
}

// Elapsed goes by the host's clock, and is as coarse as the driver's answer.
func (d *Device) Elapsed(from, to cuda.Event) (elapsed time.Duration, err error) {
	err = d.call("Elapsed", 0, func() error {
		var ended [2]time.Time
		for i, handle := range [...]cuda.Event{from, to} {
			e, err := find(d, d.events, handle)
			switch {
			case err != nil:
				return err
			case !e.timed || e.last == nil:
				return cuda.InvalidHandle
			case e.last.ended.IsZero():
				return cuda.NotReady
			}
			ended[i] = e.last.ended
		}
		elapsed = time.Duration(float32(ended[1].Sub(ended[0])))
		return nil
	})
	return elapsed, err
}

// DestroyEvent leaves waits that are already queued in force.
func (d *Device) DestroyEvent(e cuda.Event) error {
	return d.call("DestroyEvent", frees, func() error { return destroy(d, d.events, e) })
}

func (d *Device) withEvent(method string, handle cuda.Event, body func(*event) error) error {
	return d.call(method, 0, func() error {
		e, err := find(d, d.events, handle)
		if err != nil {
			return err
		}
		return body(e)
	})
}

// RecordEvent replaces what the event stood for.
func (d *Device) RecordEvent(handle cuda.Event, s cuda.Stream) error {
	return d.withEvent("RecordEvent", handle, func(e *event) error {
		op := &operation{}
		err := d.enqueue(s, op)
		e.clock, e.last = op.clock, op
		return err
	})
}

// WaitEvent waits for what the event stands for now. A later record changes nothing.
func (d *Device) WaitEvent(s cuda.Stream, handle cuda.Event) error {
	return d.withEvent("WaitEvent", handle, func(e *event) error { return d.enqueue(s, &operation{after: e.clock}) })
}

// QueryEvent orders the event's work before the host's next calls, if it is done.
func (d *Device) QueryEvent(handle cuda.Event) (done bool, err error) {
	err = d.withEvent("QueryEvent", handle, func(e *event) error {
		if done = e.clock.reached(); done {
			return d.await(e.clock)
		}
		return nil
	})
	if !done {
		runtime.Gosched() // a real GPU does not need the poller's core
	}
	return done, err
}

// SyncEvent waits for what the event stands for now.
func (d *Device) SyncEvent(handle cuda.Event) error {
	return d.withEvent("SyncEvent", handle, func(e *event) error { return d.await(e.clock) })
}
