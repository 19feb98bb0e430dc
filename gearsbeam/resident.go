package gearsbeam

import (
	"sync"
	"time"

	"github.com/gogears/gogears/gears"
)

// idleLimit is how long a constant stays after its last use. Beam does not tell a worker
// that a pipeline has ended, and need never call a DoFn's Teardown.
const idleLimit = 5 * time.Minute

// A resident is this process's copy of a constant.
type resident struct {
	id string

	// Guarded by residents.
	users int
	idle  *time.Timer

	loading sync.Mutex
	data    gears.Data
}

var residents = struct {
	sync.Mutex
	byID map[string]*resident
}{byID: map[string]*resident{}}

// borrow keeps a constant from being dropped until giveBack.
func borrow(id string) *resident {
	residents.Lock()
	defer residents.Unlock()
	r := residents.byID[id]
	if r == nil {
		r = &resident{id: id}
		residents.byID[id] = r
	}
	r.users++
	return r
}

// load returns the data gear. One borrower fetches it while the others wait, and after an
// error the next one tries.
func (r *resident) load(fetch func() (gears.Data, error)) (_ gears.Data, err error) {
	r.loading.Lock()
	defer r.loading.Unlock()
	if r.data == nil {
		r.data, err = fetch()
	}
	return r.data, err
}

func (r *resident) giveBack() {
	residents.Lock()
	defer residents.Unlock()
	if r.users--; r.idle == nil {
		r.idle = time.AfterFunc(idleLimit, r.drop)
	} else {
		r.idle.Reset(idleLimit)
	}
}

// drop does nothing to a resident in use, whose giveBack will set the timer again.
func (r *resident) drop() {
	residents.Lock()
	defer residents.Unlock()
	if r.users > 0 || residents.byID[r.id] != r {
		return
	}
	delete(residents.byID, r.id)
	if r.data != nil {
		r.data.Release()
		r.data = nil
	}
}
