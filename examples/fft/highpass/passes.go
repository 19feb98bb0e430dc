package highpass

import "github.com/gogears/gogears/gears"

// A layout describes the image and its spectrum to the three passes.
//
// The spectrum is stored column by column. It has only the columns 0 ≤ kx < columns: those with
// negative kx mirror them, since the image is real, and later ones have no bin below the cutoff.
type layout struct {
	widthBits, heightBits uint8
	columns               uint16
}

// The masks change nothing. They tell gearsc that indices fit in 32 bits.
func (l layout) logWidth() int  { return int(l.widthBits & 15) }
func (l layout) logHeight() int { return int(l.heightBits & 15) }

// pairAt returns where column k of the spectrum holds rows 2·pair and 2·pair+1, if they exist.
func (l layout) pairAt(k, pair int) (at int, exists bool) {
	return (k<<l.logHeight() + 2*pair) &^ 1, 2*pair < 1<<l.logHeight()
}

// forwardRows transforms the rows of image into spectrum, at twice their true size. Two real rows
// make one complex line, and the symmetry of their transforms parts them again.
//
//gears:kernel tileBits=8,9,10,11,12,13,14 packs=0
//gears:kernel tileBits=10 packs=1
func forwardRows(b gears.Block, image []float32, spectrum, roots []complex64, l layout, tileBits, packs int) {
	var shared cells
	t := newTile(&shared, roots, tileBits, packs, l.logWidth())
	for thread := range b.Threads(t.threads()) {
		v := readRows(image, t, b.X, thread)
		t.forward(&v, 0, thread)
		t.store(&v, 0, thread)
	}
	for n := 1; n <= t.lastStage(); n++ {
		t.inPlace(b, n, false)
	}
	for thread := range b.Threads(t.threads()) {
		for p := thread; p < int(l.columns)<<t.lineBits; p += t.threads() {
			k, line := t.split(p)
			if at, exists := l.pairAt(k, b.X<<t.lineBits+line); exists {
				plus, minus := *t.bin(k, line), conj(*t.bin(-k, line))
				*(*[2]complex64)(spectrum[at:]) = [2]complex64{plus + minus, timesI(minus - plus)}
			}
		}
	}
}

// lowPassColumns transforms each column, zeroes the bins with fx² + fy² ≥ limit, multiplies the
// others by gain, and transforms back. Frequencies are in cycles per MaxSide values.
//
//gears:kernel tileBits=8,9,10,11,12,13,14 packs=0
//gears:kernel tileBits=10 packs=1
func lowPassColumns(b gears.Block, spectrum, roots []complex64, l layout, limit int32, gain float32, tileBits, packs int) {
	var shared cells
	t := newTile(&shared, roots, tileBits, packs, l.logHeight())
	last, columns := t.lastStage(), part(t, spectrum, b.X, tileBits)
	for thread := range b.Threads(t.threads()) {
		var v [radix]complex64
		for i := range v {
			v[i] = read(columns, t.offset(thread, i, t.lengthBits()))
		}
		t.forward(&v, 0, thread)
		t.store(&v, 0, thread)
	}
	for n := 1; n < last; n++ {
		t.inPlace(b, n, false)
	}
	for thread := range b.Threads(t.threads()) {
		var v [radix]complex64
		t.load(&v, last, thread)
		t.forward(&v, last, thread)
		for i := range v {
			_, line := t.split(thread*radix + i)
			fx, fy := int32(b.X<<t.lineBits+line)*(MaxSide>>l.logWidth()), t.frequency(thread*radix+i)
			weight := float32(0)
			if fx*fx+fy*fy < limit {
				weight = gain
			}
			v[i] = complex(real(v[i])*weight, imag(v[i])*weight)
		}
		t.inverse(&v, last, thread)
		t.store(&v, last, thread)
	}
	for n := last - 1; n > 0; n-- {
		t.inPlace(b, n, true)
	}
	for thread := range b.Threads(t.threads()) {
		var v [radix]complex64
		t.load(&v, 0, thread)
		t.inverse(&v, 0, thread)
		for i := range v {
			write(columns, t.offset(thread, i, t.lengthBits()), v[i])
		}
	}
}

// subtractRows transforms the rows of spectrum back, and sets out to image minus the result.
//
//gears:kernel tileBits=8,9,10,11,12,13,14 packs=0
//gears:kernel tileBits=10 packs=1
func subtractRows(b gears.Block, image, out []float32, spectrum, roots []complex64, l layout, tileBits, packs int) {
	var shared cells // Its zeros stand for the columns that spectrum lacks.
	t := newTile(&shared, roots, tileBits, packs, l.logWidth())
	for thread := range b.Threads(t.threads()) {
		for p := thread; p < int(l.columns)<<t.lineBits; p += t.threads() {
			k, line := t.split(p)
			if at, exists := l.pairAt(k, b.X<<t.lineBits+line); exists {
				rows := *(*[2]complex64)(spectrum[at:])
				*t.bin(-k, line) = conj(rows[0] - timesI(rows[1]))
				*t.bin(k, line) = rows[0] + timesI(rows[1])
			}
		}
	}
	for n := t.lastStage(); n > 0; n-- {
		t.inPlace(b, n, true)
	}
	for thread := range b.Threads(t.threads()) {
		var low [radix]complex64
		t.load(&low, 0, thread)
		t.inverse(&low, 0, thread)
		rows := part(t, out, b.X, tileBits+1)
		for i, whole := range readRows(image, t, b.X, thread) {
			upper, lower := rowsAt(t, thread, i)
			write(rows, upper, real(whole-low[i]))
			write(rows, lower, imag(whole-low[i]))
		}
	}
}

// rowsAt returns the two pixels that make value i of a thread in the first stage.
func rowsAt(t tile, thread, i int) (upper, lower int) {
	upper = t.offset(thread, i, t.lengthBits()+1)
	return upper, upper + 1<<t.lengthBits()
}

func readRows(image []float32, t tile, block, thread int) (v [radix]complex64) {
	rows := part(t, image, block, t.bits+1)
	for i := range v {
		upper, lower := rowsAt(t, thread, i)
		v[i] = complex(read(rows, upper), read(rows, lower))
	}
	return v
}

// read gives zero past the end, for a tile that has room for more lines than are left.
func read[T float32 | complex64](s []T, i int) (v T) {
	if uint(i) < uint(len(s)) {
		v = s[i]
	}
	return v
}

// write drops what read made up.
func write[T float32 | complex64](s []T, i int, v T) {
	if uint(i) < uint(len(s)) {
		s[i] = v
	}
}
