package gears

// Grid is a kernel's two-dimensional view of an array. Each coordinate is
// checked against its own bound, so a column past the end never reaches the
// next row.
type Grid[T any] struct {
	// gearsc relies on the order of these fields.
	data                  []T
	width, height, stride int
}

// GridOf views data as rows of the given width that start stride elements
// apart, for calling a kernel directly. It panics if they do not fit.
func GridOf[T any](data []T, width, height, stride int) Grid[T] {
	if width < 0 || height < 0 || stride < width || !rowsFit(len(data), width, height, stride) {
		panic("gears.GridOf: the rows overlap or do not fit in the slice")
	}
	return Grid[T]{data, width, height, stride}
}

func rowsFit(length, width, height, stride int) bool {
	if height == 0 || stride == 0 {
		return true
	}
	return width <= length && height-1 <= (length-width)/stride
}

// Width is the number of elements in a row.
func (g Grid[T]) Width() int { return g.width }

// Height is the number of rows.
func (g Grid[T]) Height() int { return g.height }

// Row returns row y, which shares the grid's memory.
func (g Grid[T]) Row(y int) []T {
	_ = make([]struct{}, g.height)[y] // Go's own index panic, with no allocation
	return g.data[y*g.stride:][:g.width:g.width]
}

// Strided returns the memory from the first element to the last, and how many
// elements apart the rows start, as linear algebra libraries take a matrix. What lies
// between the rows belongs to others. It is not for kernels.
func (g Grid[T]) Strided() (data []T, stride int) { return g.data, g.stride }

// At returns the element in column x of row y.
func (g Grid[T]) At(x, y int) T { return g.Row(y)[x] }

// Set stores v in column x of row y.
func (g Grid[T]) Set(x, y int, v T) { g.Row(y)[x] = v }

// Volume is a kernel's three-dimensional view of an array.
type Volume[T any] struct {
	// gearsc relies on the order of these fields.
	first         Grid[T]
	depth, stride int
}

// VolumeOf views data as densely packed planes, for calling a kernel directly.
// It panics if they do not fit.
func VolumeOf[T any](data []T, width, height, depth int) Volume[T] {
	if depth < 0 {
		panic("gears.VolumeOf: the depth is negative")
	}
	if depth == 0 {
		return Volume[T]{first: Grid[T]{nil, width, height, width}}
	}
	first := GridOf(data, width, height, width)
	planes := GridOf(data, width*height, depth, width*height)
	return Volume[T]{first, depth, planes.stride}
}

// Width is the number of elements in a row.
func (v Volume[T]) Width() int { return v.first.width }

// Height is the number of rows in a plane.
func (v Volume[T]) Height() int { return v.first.height }

// Depth is the number of planes.
func (v Volume[T]) Depth() int { return v.depth }

// Plane returns plane z, which shares the volume's memory.
func (v Volume[T]) Plane(z int) Grid[T] {
	_ = make([]struct{}, v.depth)[z]
	plane := v.first
	plane.data = plane.data[z*v.stride:]
	return plane
}

// At returns the element in column x of row y of plane z.
func (v Volume[T]) At(x, y, z int) T { return v.Plane(z).At(x, y) }

// Set stores value in column x of row y of plane z.
func (v Volume[T]) Set(x, y, z int, value T) { v.Plane(z).Set(x, y, value) }
