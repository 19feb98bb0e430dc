package context

// HasDevice reports whether a gear with a GPU body would run on a GPU now.
func (o Origin) HasDevice() bool { return o.Scope.graph.DeviceErr() == nil }
