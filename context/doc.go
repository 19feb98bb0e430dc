// Package context is the meta level of gogears: everything about a program
// that is not the user's logic. Programs use it through package gears; only
// workers import it, and its names may change between releases.
//
// A [Meta] describes one data gear. A [Context] is one spawned gear: its code,
// its accesses, and a count of what it still awaits. A [Graph] holds the
// unfinished Contexts of one runtime, and each belongs to a [Scope].
//
// A Context passes through these steps:
//
//   - Spawned: it waits in the intake as a short record (intake.go).
//   - Linked: its accesses have become edges from earlier Contexts (link.go).
//     If it depends on a value that nothing is producing yet, it is parked
//     (park.go).
//   - Ready: it awaits nothing, and a worker's [Runner] takes it (run.go).
//   - Ended: its children and continuation have ended too, and its successors
//     are released (runner.go).
//
// Three short cuts run gears in spawn order with no edges: express runs on one core
// (express.go), waves on several (wave.go), and the queues of small scopes
// (private.go). Each can hand what it has not finished to the linker at any moment.
//
// Where a gear runs is chosen in placement.go.
//
// Edges order gears. Which memory holds a value is a separate matter, kept in
// coherence.go.
//
// What is unfinished at one moment is found in survey.go.
//
// Locks are taken in this order: surveyor.turn, Graph.linking, Graph.intake.mu or a
// private scope's, a residence's mu, Scope.mu.
package context
