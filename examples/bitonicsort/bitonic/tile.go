package bitonic

// A cells array is a block's shared memory. gearsc trims it to what each shape uses.
type cells[K integer] [1<<13 + 1<<13/32]K

// A tile is the keys of a block, through which its threads trade them.
type tile[K integer] struct {
	shape
	cells *cells[K]
}

func newTile[K integer](shared *cells[K], form int) tile[K] { return tile[K]{shapeOf[K](form), shared} }

// cell pads an index with a word after every 32, which spreads each window over all of a
// GPU's banks. That would put a CPU's vectors astride cache lines.
func (s tile[K]) cell(i int) int {
	if !s.gpu {
		return i
	}
	return i + i>>5
}

func (s tile[K]) get(h *hand[K], t, window int) {
	first := s.cell(firstKey(t, window))
	for i := range handSize {
		h[i] = s.cells[first+s.cell(i<<window)]
	}
}

func (s tile[K]) put(h *hand[K], t, window int) {
	first := s.cell(firstKey(t, window))
	for i := range handSize {
		s.cells[first+s.cell(i<<window)] = h[i]
	}
}

// folded gives the place of key i in the top window of thread t, when the upper
// half of each hand comes from the opposite thread. Each key is then in the
// same hand as its mirror image in the tile.
func (s tile[K]) folded(t, i int) *K {
	if i >= handSize/2 {
		t = s.threads() - 1 - t
	}
	return &s.cells[s.cell(t)+s.cell(i<<s.top())]
}
