package simcuda

import (
	"cmp"
	"fmt"
	"reflect"

	"github.com/gogears/gogears/internal/cuda"
)

// AnyMethod stands for every method of [cuda.Driver].
const AnyMethod = ""

type failure struct {
	method string
	call   int
	result cuda.Result
}

// FailCall makes the nth call of a method from now, counting from 1, return
// result. A fatal result kills the context. A call that frees something frees
// it all the same, so that a leak is still the caller's fault.
func (d *Device) FailCall(method string, n int, result cuda.Result) {
	mustExist(method)
	d.mu.Lock()
	defer d.mu.Unlock()
	d.failures = append(d.failures, failure{method, d.calls[method] + n, result})
}

// Kill ends the context as a kernel's fault does: queued work is dropped, and
// every later call that needs the context fails.
func (d *Device) Kill() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.kill(cuda.IllegalAddress)
}

func (d *Device) kill(r cuda.Result) {
	d.fault = cmp.Or(d.fault, r)
	d.progress.Broadcast()
}

func mustExist(method string) {
	if _, ok := reflect.TypeFor[cuda.Driver]().MethodByName(method); !ok && method != AnyMethod {
		panic("simcuda: the driver has no method " + method)
	}
}

// A traits value says how a method meets failures.
type traits int

const (
	contextFree traits = 1 << iota // needs no current context, and outlives a fault
	frees                          // takes effect even when it is made to fail
)

// call runs the body of one driver method under the lock.
func (d *Device) call(method string, t traits, body func() error) error {
	if d.config.OnCall != nil {
		d.config.OnCall(method)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	err := d.injected(method)
	if err == nil || t&frees != 0 {
		err = cmp.Or(err, d.admit(method, t, body))
	}
	if err != nil {
		return fmt.Errorf("simulated %s: %w", method, err)
	}
	return nil
}

func (d *Device) injected(method string) error {
	d.calls[method]++
	d.calls[AnyMethod]++
	for _, f := range d.failures {
		if (f.method == method || f.method == AnyMethod) && d.calls[f.method] == f.call {
			if f.result.Fatal() {
				d.kill(f.result)
			}
			return f.result
		}
	}
	return nil
}

func (d *Device) admit(method string, t traits, body func() error) error {
	switch {
	case !d.started && method != "DeviceCount":
		return d.violate(cuda.NotInitialized, "%s came before DeviceCount", method)
	case t&contextFree != 0:
		return body()
	case d.current[threadID()] == 0 || d.retained == 0:
		return d.violate(cuda.InvalidContext, "%s was called on a thread with no current context", method)
	case d.fault != 0:
		return d.fault
	}
	return body()
}
