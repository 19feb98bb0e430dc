package context

import "errors"

// This file tells meta gears of transfers.

// firstTransferID is above the id of any Context.
const firstTransferID = 1 << 63

// errCutShort is what meta gears are told of a transfer whose cause is its gear's to report.
var errCutShort = errors.New("the transfer was cut short")

// beginTransfer returns nil if there is no meta gear. m is nil if it has been collected.
func (g *Graph) beginTransfer(kind EventKind, m *Meta, device Place, bytes int) *Event {
	if !g.Observed() {
		return nil
	}
	e := &Event{Kind: kind, ID: firstTransferID + g.audience.transfers.Add(1), Device: int(device), Lane: NoLane, Bytes: bytes, Together: 1}
	if m != nil {
		e.Name, e.Data = m.root().Name(), []Use{{Access{m, In}}}
	}
	tell(g.audience.before, e)
	e.Start = g.Now()
	return e
}

func (g *Graph) endTransfer(e *Event, err error) {
	if e == nil {
		return
	}
	e.End, e.Err = g.Now(), err
	e.Busy, e.Reported = e.End-e.Start, e.End
	tell(g.audience.after, e)
}

// watchTransfer reports a transfer that move makes, even if a user's backend panics in it.
func (g *Graph) watchTransfer(kind EventKind, m *Meta, device Place, bytes int, move func() error) error {
	e, err := g.beginTransfer(kind, m, device, bytes), errCutShort
	defer func() { g.endTransfer(e, err) }()
	err = move()
	return err
}
