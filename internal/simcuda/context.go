package simcuda

import "github.com/gogears/gogears/internal/cuda"

const primaryContext cuda.Context = 0xc0

// DeviceCount finds one GPU, unless the Config says otherwise.
func (d *Device) DeviceCount() (n int, err error) {
	err = d.call("DeviceCount", contextFree, func() error {
		if d.config.NoGPU {
			return cuda.NoDevice
		}
		d.started, n = true, 1
		return nil
	})
	return n, err
}

func onlyDevice(device int) error {
	if device != 0 {
		return cuda.InvalidDevice
	}
	return nil
}

// Properties describes a small modern GPU.
func (d *Device) Properties(device int) (cuda.Properties, error) {
	if err := d.call("Properties", contextFree, func() error { return onlyDevice(device) }); err != nil {
		return cuda.Properties{}, err
	}
	return cuda.Properties{
		Name: "simulated GPU", Memory: d.config.Memory, Major: 9, Multiprocessors: 4, MaxShared: maxShared, DriverVersion: 13000,
	}, nil
}

// RetainContext fails for good once the context has died.
func (d *Device) RetainContext(device int) (c cuda.Context, err error) {
	err = d.call("RetainContext", contextFree, func() error {
		if d.fault != 0 {
			return d.fault
		}
		if err := onlyDevice(device); err != nil {
			return err
		}
		d.retained++
		c = primaryContext
		return nil
	})
	return c, err
}

// ReleaseContext tidies up only after a fault. Otherwise what is left has
// leaked, as it would while another library held the context.
func (d *Device) ReleaseContext(device int) error {
	return d.call("ReleaseContext", contextFree|frees, func() error {
		if device != 0 || d.retained == 0 {
			return d.violate(cuda.InvalidContext, "the context was released more often than retained")
		}
		if d.retained--; d.retained == 0 && d.fault != 0 {
			clear(d.streams)
			clear(d.events)
			clear(d.pools)
			clear(d.chains)
			clear(d.modules)
			d.memory = addressSpace{}
		}
		return nil
	})
}

// PushContext makes the context current on the calling thread alone.
func (d *Device) PushContext(c cuda.Context) error {
	return d.call("PushContext", contextFree, func() error {
		if c != primaryContext || d.retained == 0 {
			return d.violate(cuda.InvalidContext, "a context that is not retained was pushed")
		}
		d.current[threadID()]++
		return nil
	})
}

// PopContext undoes PushContext.
func (d *Device) PopContext() error {
	return d.call("PopContext", contextFree|frees, func() error {
		if d.current[threadID()] == 0 {
			return d.violate(cuda.InvalidContext, "PopContext was called on a thread with no current context")
		}
		d.current[threadID()]--
		return nil
	})
}
