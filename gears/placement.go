package gears

// For returns the device that a kernel pinned to d would run on if o spawned it
// now: d itself, unless that is [Anywhere]. It is for choosing sizes that suit the
// device. A GPU can be lost at any time, so no result may depend on the answer.
func (d Device) For(o Owner) Device {
	switch {
	case d != Anywhere:
		return d
	case o.origin().HasDevice():
		return GPU
	}
	return CPU
}
