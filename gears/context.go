package gears

import (
	"context"
	"iter"

	meta "github.com/gogears/gogears/context"
)

// An Index is a point of an iterator, or a shape. X varies fastest: in an array
// of shape s, the element at i is number (i.Z*s.Y+i.Y)*s.X + i.X.
type Index struct{ X, Y, Z int }

// A Context is a body's link to its gear. It is good only on the body's own
// goroutine, until the body returns.
//
// A misuse, such as an undeclared access, ends the body on the spot and fails
// the gear.
type Context meta.Call

func (c *Context) call() *meta.Call    { return (*meta.Call)(c) }
func (c *Context) origin() meta.Origin { return c.call().Origin() }

// Context is done when the gear's scope is cancelled or closed. A long body
// should watch it.
func (c *Context) Context() context.Context { return c.call().Context() }

// Chunk returns the box of indices that this call of the body is to cover: from
// lo up to, but not including, hi. Without an iterator that is one index.
func (c *Context) Chunk() (lo, hi Index) {
	l, h := c.call().Chunk()
	return Index(l), Index(h)
}

// Indices yields the indices of [Context.Chunk], x fastest.
func (c *Context) Indices() iter.Seq[Index] {
	return func(yield func(Index) bool) {
		lo, hi := c.Chunk()
		for z := lo.Z; z < hi.Z; z++ {
			for y := lo.Y; y < hi.Y; y++ {
				for x := lo.X; x < hi.X; x++ {
					if !yield(Index{x, y, z}) {
						return
					}
				}
			}
		}
	}
}

// Go spawns a child ("par goto"). Children start when the body has returned nil,
// and are ordered among themselves by their data, like any gears. They may use
// the data gears that this gear created, and those that it holds; they may write
// only what it may. Its outputs commit when they have all ended.
func (c *Context) Go(g Gear) Task { return c.call().Go(meta.Gear(g)) }

// Goto names the gear to continue with ("goto") when the body has returned nil
// and all children have ended. The continuation may use whatever the first gear
// of the series may, and what the children created. If it fails or is skipped, all of that gear's outputs
// fail. A series of any length runs in constant memory.
func (c *Context) Goto(g Gear) { c.call().Goto(meta.Gear(g)) }

// Release ends a data gear that this gear created, after the children spawned so
// far. Otherwise such data lasts like any other, and may be handed out.
func (c *Context) Release(d Data) { c.call().Release(d.record()) }
