package cli

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// grace is how long a program has to return after a signal. It may be reading a terminal, or
// in a long loop outside any gear, and then the process ends without it.
const grace = 250 * time.Millisecond

// Main runs a program with the process's arguments and streams, and exits. Ctrl-C or SIGTERM
// ends it with the status that a shell gives for that signal.
func Main(name string, program Program) {
	signals := make(chan os.Signal, 2)
	for _, s := range []os.Signal{os.Interrupt, syscall.SIGTERM} {
		if !signal.Ignored(s) { // as a script's background jobs do
			signal.Notify(signals, s)
		}
	}
	c := newCommand(name, os.Args[1:], os.Stdin, os.Stdout, os.Stderr)
	if isTerminal(os.Stderr) && os.Getenv("TERM") != "dumb" {
		c.showProgress()
	}
	os.Exit(c.runUntil(signals, program))
}

func (c *Command) runUntil(signals <-chan os.Signal, program Program) int {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	returned := make(chan int, 1)
	go func() { returned <- c.run(ctx, program) }()
	var s os.Signal
	select {
	case code := <-returned:
		return code
	case s = <-signals:
	}

	cancel()
	c.bar.stop()
	select {
	case <-returned:
	case <-signals:
	case <-time.After(grace):
		c.saveTrace(signals)
	}
	fmt.Fprintf(c.Stderr, "%s: interrupted\n", c.Flags.Name())
	number, _ := s.(syscall.Signal)
	return 128 + int(number)
}

// saveTrace waits for the bodies that are running, since a trace is written when the runtime
// closes. Another signal gives up on that.
func (c *Command) saveTrace(signals <-chan os.Signal) {
	if !c.traced.Load() {
		return
	}
	closed := make(chan error, 1)
	go func() { closed <- c.close() }()
	select {
	case <-closed:
	case <-signals:
	}
}
