// Package gearsbeam runs gear programs in Apache Beam pipelines. Beam distributes, shuffles
// and retries. Each worker process has one gears runtime, with all its cores and its GPU
// if there is one.
//
// A [Program] is a struct with a Run method. [Register] it in an init function, and apply it
// to a PCollection with [Map]. An [Array] is a batch of numbers as an element, and a
// [Constant] is one that stays on each worker.
//
// The package imports no runner. A pipeline imports its own, as any Beam program does.
package gearsbeam
