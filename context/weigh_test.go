package context

import (
	stdcontext "context"
	"reflect"
	"testing"
	"unsafe"

	"github.com/rs/zerolog"
)

// idleDevice works, and is never given anything.
type idleDevice struct{ Device }

func (idleDevice) Err() error { return nil }

// A market prices jobs on one array of a million bytes, which is on the host. Moving
// it takes 500 µs each way, and a gear takes the CPU 200 µs and the device 10.
type market struct {
	*Graph
	piece piece
	data  *Meta
}

func newMarket() market {
	const size = 1e6
	m := market{Graph: NewGraph(stdcontext.Background(), zerolog.Nop()), data: new(Meta)}
	m.AddDevice(idleDevice{})
	m.data.InitValue(Origin{Scope: m.root}, reflect.TypeFor[[size]byte](), unsafe.Pointer(new([size]byte)))
	m.piece = piece{history: &history{devices: make([]curve, 1)}, bytes: size, size: size, cores: 1}
	m.piece.wall.add(size, 200e3)
	m.piece.devices[0].add(size, 10e3)
	m.placer.up.add(size, 500e3)
	m.placer.down.add(size, 500e3)
	return m
}

func (m market) job(gears int, mode Mode) *job {
	j := new(job)
	for range gears {
		j.pieces = append(j.pieces, m.piece)
		j.use(Access{Meta: m.data, Mode: mode})
	}
	return j
}

func (m market) quotes(j *job) quotes { return m.quote(j, j, only(hostPlace)|only(1)) }

func TestAChainIsWorthOneUpload(t *testing.T) {
	for _, c := range []struct {
		name    string
		gears   int
		mode    Mode
		kept    Pin
		backlog float64
		want    Place
	}{
		{"one gear", 1, InOut, Anywhere, 0, hostPlace},
		{"too few", 5, InOut, Anywhere, 0, hostPlace},
		{"enough", 6, InOut, Anywhere, 0, 1},
		{"nothing comes back", 3, In, Anywhere, 0, 1},
		{"kept on the device", 1, InOut, OnGPU, 0, 1},
		{"busy cores", 1, InOut, Anywhere, 1e6, 1},
	} {
		m := newMarket()
		m.data.needLedger().kept.Store(uint32(c.kept))
		m.placer.loads[hostPlace].sent = c.backlog
		if qs := m.quotes(m.job(c.gears, c.mode)); qs.host.or(qs.ready).place != c.want {
			t.Errorf("%s: want place %d, got %+v", c.name, c.want, qs)
		}
	}
}

// One block of a kernel takes as long as a hundred.
func TestASmallRunDoesNotRuleOutTheDevice(t *testing.T) {
	m := newMarket()
	m.piece.wall, m.piece.devices[0] = curve{}, curve{}
	m.piece.wall.add(1e6, 5e6)
	m.piece.devices[0].add(1e3, 40e3)
	if qs := m.quotes(m.job(1, InOut)); qs.host.or(qs.ready).place != 1 {
		t.Errorf("the device is not tried: %+v", qs)
	}
}

func TestOneSlowSpellIsNotBelieved(t *testing.T) {
	m := newMarket()
	m.piece.devices[0] = curve{}
	l, gear := &m.placer.loads[1], &trip{piece: m.piece}
	for range 7 {
		l.noteLaunch(gear, 0)
	}
	for range 7 {
		l.noteLanding(1, gear, 70e6)
	}
	if got := m.piece.time(1); got != m.piece.deviceGuess() {
		t.Errorf("the device is priced at %v ns", got)
	}
}

func TestAHopelessDeviceIsTriedTwiceMore(t *testing.T) {
	var d doubt
	runs := 0
	for range 100_000 {
		if d.due(quote{running: 1e6}, quote{place: 1, running: 20e6}, 1) {
			runs++
		}
	}
	if runs != 4 {
		t.Errorf("got %d runs, want two trials of two", runs)
	}
}

// The data never does move here, as if the host took it back each time.
func TestRentAndDoubtCostLittle(t *testing.T) {
	const runs = 2000
	m := newMarket()
	var first, tried int
	for run := range runs {
		if j := m.job(1, In); m.settle(m.quotes(j), j, j, 1) != hostPlace {
			if tried++; tried == 1 {
				first = run
			}
		}
	}
	if lost := float64(tried) * 322 / (runs * 200); first < 3 || first > 8 || tried < 10 || lost > 0.05 {
		t.Errorf("the device was tried at run %d, and %d times in all, which lost %.3f of the time", first, tried, lost)
	}
}

func TestRentMovesATableThatIsReadAgainAndAgain(t *testing.T) {
	m := newMarket()
	m.placer.up = curve{}
	m.placer.up.add(1e6, 5e6) // too slow for doubt to try
	runs := 0
	for ; runs < 100; runs++ {
		if j := m.job(1, In); m.settle(m.quotes(j), j, j, 1) != hostPlace {
			break
		}
	}
	if want := 2*5000/178 + 1; runs != want {
		t.Errorf("it moved after %d runs, want %d", runs, want)
	}
}

func TestACurveForgetsADisturbedRun(t *testing.T) {
	var c curve
	for _, took := range []float64{9e6, 1e6, 1e6, 1e6, 1e6, 500e6, 1e6, 1e6} {
		c.add(1000, took)
	}
	if got := c.at(1000, 0); got < 1e6 || got > 1.1e6 {
		t.Errorf("got %v, want about 1e6", got)
	}
	if got := c.at(8000, 0); got < 8e6 || got > 8.8e6 {
		t.Errorf("eight times the size takes %v", got)
	}
	var tiny curve
	if tiny.add(10, 3e3); tiny.at(1e6, 7) != 7 {
		t.Error("a fixed cost was scaled up")
	}
}
