package harness

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"runtime"
	"runtime/metrics"
	"time"
)

// ServeFlag is the argument with which the harness starts its own executable as a side.
// The program must then call [Serve].
const ServeFlag = "-serve"

// Serve runs the sides of cases that are written in Go, until requests ends.
// It is the child's end of the protocol described at [process].
func Serve(cases []Case, requests io.Reader, answers io.Writer) error {
	entries := map[string]Opener{}
	for _, c := range cases {
		entries[c.entry(ours, nil)] = c.Ours
		for _, peer := range c.Peers {
			entries[c.entry(peer.Name, nil)] = peer.Open
		}
	}
	reader := bufio.NewReader(requests)
	for {
		if _, err := reader.Peek(1); errors.Is(err, io.EOF) {
			return nil
		}
		if err := serveTrial(entries, reader, answers); err != nil {
			return err
		}
	}
}

func serveTrial(entries map[string]Opener, requests *bufio.Reader, answers io.Writer) error {
	var entry string
	var size, calls, length int
	if _, err := fmt.Fscanf(requests, "open %s %d %d %d\n", &entry, &size, &calls, &length); err != nil {
		return err
	}
	if entries[entry] == nil {
		return fmt.Errorf("no entry %s", entry)
	}
	input := make([]byte, length)
	if _, err := io.ReadFull(requests, input); err != nil {
		return err
	}
	trial, err := entries[entry](size, input)
	for answer := time.Duration(0); err == nil; answer, err = trial.time(calls) {
		fmt.Fprintln(answers, answer.Nanoseconds())
		request, err := requests.ReadString('\n')
		if request == "launches\n" {
			fmt.Fprintln(answers, trial.launches())
			request, err = requests.ReadString('\n')
		}
		if err != nil {
			return err
		}
		if request == "close\n" {
			return trial.finish(answers)
		}
	}
	return err
}

func (t Trial) time(calls int) (time.Duration, error) {
	collectIfLittered()
	if err := optional(t.Reset); err != nil {
		return 0, err
	}
	begin := time.Now()
	for range calls {
		if err := t.Start(); err != nil {
			return 0, err
		}
	}
	err := optional(t.Wait)
	elapsed := time.Since(begin)
	if t.Figure != nil {
		elapsed = t.Figure()
	}
	return elapsed, err
}

// collectIfLittered spares a run the garbage of earlier ones. Collecting before every run
// would start each with cold caches and sleeping threads, which no compiled peer suffers.
func collectIfLittered() {
	heap := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}, {Name: "/gc/heap/live:bytes"}}
	metrics.Read(heap)
	if heap[0].Value.Uint64() > heap[1].Value.Uint64()+1<<20 {
		runtime.GC()
	}
}

func (t Trial) launches() int64 {
	if t.Launches == nil {
		return 0
	}
	return t.Launches()
}

func (t Trial) finish(answers io.Writer) error {
	result, err := t.Result()
	if err := errors.Join(err, optional(t.Close)); err != nil {
		return err
	}
	fmt.Fprintln(answers, len(result))
	_, err = answers.Write(result)
	return err
}

func optional(step func() error) error {
	if step == nil {
		return nil
	}
	return step()
}
