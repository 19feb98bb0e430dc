package context

import (
	"sync/atomic"
	"unsafe"

	"github.com/gogears/gogears/internal/prefetch"
)

// A device's worker gets Contexts that another core has just written, and would miss
// the cache at each line of them in turn. So it asks for them a step ahead.

// ExpectSuccessor is called as a device begins on c.
func (c *Context) ExpectSuccessor() {
	// An edge is nearly always among the firstEdges of its successor.
	if e := uintptr(atomic.LoadPointer(&c.onLaunch)); e != 0 {
		prefetch.Range(e-unsafe.Offsetof(c.firstEdges), unsafe.Sizeof(*c))
	}
}

// Expect is called as a device queues c.
func (c *Context) Expect() {
	d := c.detail
	prefetch.Range(uintptr(unsafe.Pointer(d)), unsafe.Sizeof(*d))
	prefetch.Range(uintptr(unsafe.Pointer(unsafe.SliceData(d.args))), uintptr(len(d.args))*unsafe.Sizeof(Arg{}))
}
