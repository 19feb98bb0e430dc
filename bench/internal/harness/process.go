package harness

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"time"
)

// A process is a child that runs one side. It reads requests on standard input and answers
// each with a number on a line:
//
//	open ENTRY SIZE CALLS LENGTH, then LENGTH bytes of input: sets up a trial; answers 0
//	run: resets the trial and times it; answers the nanoseconds
//	launches: answers how many kernels the last run launched; only our side is asked
//	close: ends the trial; answers LENGTH, then LENGTH bytes of the last run's result
//
// On any failure it says why on standard error and exits.
type process struct {
	cmd      *exec.Cmd
	requests io.Writer
	answers  *bufio.Reader
	stderr   bytes.Buffer
	timeout  time.Duration
	stopped  bool
}

func startProcess(cmd *exec.Cmd, timeout time.Duration) (*process, error) {
	p := &process{cmd: cmd, timeout: timeout}
	cmd.Stderr = &p.stderr
	requests, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	answers, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	p.requests, p.answers = requests, bufio.NewReader(answers)
	return p, cmd.Start()
}

func (p *process) open(entry string, size, calls int, input []byte) error {
	return p.exchange(func() error {
		_, err := p.ask(fmt.Sprintln("open", entry, size, calls, len(input)), input)
		return err
	})
}

func (p *process) run() (nanoseconds int64, err error) { return p.number("run\n") }

func (p *process) number(request string) (answer int64, err error) {
	err = p.exchange(func() (err error) {
		answer, err = p.ask(request, nil)
		return err
	})
	return answer, err
}

func (p *process) close() (result []byte, err error) {
	err = p.exchange(func() error {
		length, err := p.ask("close\n", nil)
		if err != nil {
			return err
		}
		result = make([]byte, length)
		_, err = io.ReadFull(p.answers, result)
		return err
	})
	return result, err
}

func (p *process) ask(request string, payload []byte) (answer int64, err error) {
	if _, err := io.WriteString(p.requests, request); err != nil {
		return 0, err
	}
	if len(payload) > 0 {
		if _, err := p.requests.Write(payload); err != nil {
			return 0, err
		}
	}
	_, err = fmt.Fscanln(p.answers, &answer)
	return answer, err
}

// exchange runs talk under the time limit. If that fails, the child has been stopped, and
// the error holds what it last said.
func (p *process) exchange(talk func() error) error {
	watchdog := time.AfterFunc(p.timeout, func() { _ = p.cmd.Process.Kill() })
	err := talk()
	if !watchdog.Stop() {
		err = fmt.Errorf("no answer within %v", p.timeout)
	}
	if err == nil {
		return nil
	}
	p.stop()
	if said := bytes.TrimSpace(p.stderr.Bytes()); len(said) > 0 {
		return errors.New(string(said))
	}
	return fmt.Errorf("%w (%v)", err, p.cmd.ProcessState)
}

func (p *process) stop() {
	if p.stopped {
		return
	}
	p.stopped = true
	// Both fail only to say that the child has ended, or how.
	_ = p.cmd.Process.Kill()
	_ = p.cmd.Wait()
}
