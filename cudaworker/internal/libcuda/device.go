package libcuda

import "github.com/gogears/gogears/internal/cuda"

// Values of CUdevice_attribute.
const (
	attributeMultiprocessors = 16
	attributeMajor           = 75
	attributeMinor           = 76
	attributeMaxSharedOptIn  = 97
)

func (d *driver) DeviceCount() (int, error) {
	if err := d.call(cuInit, 0); err != nil {
		return 0, err
	}
	return d.integer(cuDeviceGetCount)
}

// integer fetches a C int.
func (d *driver) integer(s symbol, args ...uintptr) (int, error) {
	n, err := fetch[int32](d, s, args...)
	return int(n), err
}

// device turns a GPU's number into its handle.
func (d *driver) device(ordinal int) (uintptr, error) {
	handle, err := d.integer(cuDeviceGet, uintptr(ordinal))
	return uintptr(handle), err
}

func (d *driver) Properties(ordinal int) (p cuda.Properties, err error) {
	device, err := d.device(ordinal)
	if err != nil {
		return p, err
	}
	for attribute, field := range map[uintptr]*int{
		attributeMultiprocessors: &p.Multiprocessors,
		attributeMajor:           &p.Major,
		attributeMinor:           &p.Minor,
		attributeMaxSharedOptIn:  &p.MaxShared,
	} {
		if *field, err = d.integer(cuDeviceGetAttribute, attribute, device); err != nil {
			return p, err
		}
	}
	if p.Memory, err = fetch[uint64](d, cuDeviceTotalMem, device); err != nil {
		return p, err
	}
	if p.DriverVersion, err = d.integer(cuDriverGetVersion); err != nil {
		return p, err
	}
	f := newFrame()
	defer f.release()
	name := make([]byte, 256)
	err = d.call(cuDeviceGetName, pin(f, &name[0]), uintptr(len(name)), device)
	p.Name = goString(name)
	return p, err
}

func (d *driver) RetainContext(ordinal int) (cuda.Context, error) {
	device, err := d.device(ordinal)
	if err != nil {
		return 0, err
	}
	return fetch[cuda.Context](d, cuDevicePrimaryCtxRetain, device)
}

func (d *driver) ReleaseContext(ordinal int) error {
	device, err := d.device(ordinal)
	if err != nil {
		return err
	}
	return d.call(cuDevicePrimaryCtxRelease, device)
}

func (d *driver) PushContext(c cuda.Context) error { return d.call(cuCtxPushCurrent, uintptr(c)) }

func (d *driver) PopContext() error {
	_, err := fetch[cuda.Context](d, cuCtxPopCurrent)
	return err
}
