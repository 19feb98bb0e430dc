package context

// HasDevice reports whether a gear with a GPU body would run on a GPU now.
func (o Origin) HasDevice() bool {
	g := o.Scope.graph
	return g.preferred != OnCPU && g.DeviceErr() == nil
}

// Prefer sends the gears that have both bodies and no pin to one kind of worker.
func (g *Graph) Prefer(kind Pin) { g.preferred = kind }
