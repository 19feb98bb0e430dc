package cli

import (
	"fmt"
	"io"
	"math"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/mattn/go-isatty"
)

const (
	// A run shorter than barDelay shows no bar.
	barDelay, barPeriod = 500 * time.Millisecond, 100 * time.Millisecond
	barCells            = 24
)

// A bar is a line at the foot of a terminal. It needs no more of that than a carriage return.
// A nil one does nothing.
type bar struct {
	mu       sync.Mutex
	terminal io.Writer
	width    int  // of what is drawn
	midLine  bool // the program's output has not ended its line
	readers  int  // wait for the user to type
	stopped  bool
}

func isTerminal(stream any) bool {
	f, ok := stream.(*os.File)
	return ok && isatty.IsTerminal(f.Fd())
}

// showProgress starts a bar on standard error, and has it make way for the program's use of
// the terminal.
func (c *Command) showProgress() {
	b := &bar{terminal: c.Stderr}
	c.bar, c.Stderr = b, shared{b, c.Stderr}
	if isTerminal(c.Stdout) {
		c.Stdout = shared{b, c.Stdout}
	}
	if isTerminal(c.Stdin) {
		c.Stdin = keyboard{b, c.Stdin}
	}
	go func(start time.Time) {
		for time.Sleep(barDelay); b.wanted(); time.Sleep(barPeriod) {
			ended, part := c.meter.read(c.runtime.Load())
			b.draw(barLine(part, ended, time.Since(start)))
		}
	}(time.Now())
}

// barLine has a block that goes to and fro if the part is unknown.
func barLine(part float64, ended int64, elapsed time.Duration) string {
	const block = 4
	var from, to int
	percent := "    "
	if math.IsNaN(part) {
		const room = barCells - block
		from = int(elapsed/barPeriod) % (2 * room)
		from = min(from, 2*room-from)
		to = from + block
	} else {
		part = min(max(part, 0), 1)
		to, percent = int(part*barCells), fmt.Sprintf("%3d%%", int(100*part))
	}
	cells := strings.Repeat(" ", from) + strings.Repeat("=", to-from) + strings.Repeat(" ", barCells-to)
	return fmt.Sprintf("[%s] %s %v, %s", cells, percent, elapsed.Truncate(time.Second), count(ended, "gear"))
}

func (b *bar) draw(line string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !b.stopped && !b.midLine && b.readers == 0 {
		b.width = max(b.width, len(line))
		fmt.Fprintf(b.terminal, "\r%-*s", b.width, line)
	}
}

// erase also covers the ^C that a terminal may have echoed. The caller holds mu.
func (b *bar) erase() {
	if b.width > 0 {
		fmt.Fprintf(b.terminal, "\r%*s\r", b.width+len("^C"), "")
		b.width = 0
	}
}

func (b *bar) wanted() bool {
	if b == nil {
		return false
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	return !b.stopped
}

func (b *bar) stop() {
	if b == nil {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.erase()
	b.stopped = true
}

// shared is a stream that goes to the bar's terminal.
type shared struct {
	*bar
	stream io.Writer
}

func (s shared) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.erase(); len(p) > 0 {
		s.midLine = p[len(p)-1] != '\n'
	}
	return s.stream.Write(p)
}

// keyboard is a stream that comes from it.
type keyboard struct {
	*bar
	stream io.Reader
}

func (k keyboard) Read(p []byte) (int, error) {
	k.listen(1)
	defer k.listen(-1)
	return k.stream.Read(p)
}

func (b *bar) listen(readers int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.erase()
	b.readers += readers
}
