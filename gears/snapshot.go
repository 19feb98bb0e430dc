package gears

import meta "github.com/gogears/gogears/context"

// A Snapshot says what is running and what waits on what. It prints as a line for each
// thing, and its size is bounded however many gears there are. Its fields are:
//
//   - Gears: up to 16 that run, 16 more that wait for no other gear, and the 8 oldest that do.
//   - More: how many other gears are unfinished, not counting children.
//   - Promises: up to 8 data gears whose promise is open.
//   - Spawners: the file and line of up to 8 calls of [Scope.Spawner] that are not done.
type Snapshot = meta.Snapshot

// An Activity is one gear in a [Snapshot]. Its fields are Gear, the name, and State. For a child or
// continuation, Within names the ancestor that was spawned from outside. For a gear that is
// [Waiting], For describes one thing that it waits for, and Data the data gear between them. With
// Data alone, nothing writes that yet.
type Activity = meta.Activity

// State is how far a gear has got.
type State = meta.State

// The states of an [Activity].
const (
	Running  = meta.Running  // a CPU worker is in its body
	Launched = meta.Launched // its kernel is queued or running on a GPU
	Loading  = meta.Loading  // a GPU's worker has it, and is compiling, transferring or making room
	Nesting  = meta.Nesting  // its body has returned, and its children or continuation have not ended
	Ready    = meta.Ready    // it lacks only a worker, or its turn among gears that commute
	Waiting  = meta.Waiting  // for another gear, a promise, or a first writer
)

// TimeoutError is what a wait returns when its deadline passes. It unwraps to its field Cause,
// which is a [context.DeadlineExceeded]. Its field Snapshot, and its message, have what the wait
// was waiting for and nothing else.
type TimeoutError = meta.TimeoutError

// Snapshot covers the gears of s and of the scopes inside it, and all that they wait for. Any
// goroutine may call it at any time, a body too. It holds up the workers while it looks.
func (s *Scope) Snapshot() Snapshot { return s.inner().Snapshot() }
