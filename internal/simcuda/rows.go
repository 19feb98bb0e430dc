package simcuda

import "github.com/gogears/gogears/internal/cuda"

// CopyRows queues a copy, which uses the rows and nothing between them.
func (d *Device) CopyRows(dst, src cuda.Rows, width, count uint64, s cuda.Stream) error {
	return d.call("CopyRows", 0, func() error {
		to, err := d.rowsAt("CopyRows", dst, width, count)
		if err != nil {
			return err
		}
		from, err := d.rowsAt("CopyRows", src, width, count)
		if err != nil {
			return err
		}
		return d.enqueue(s, &operation{name: "CopyRows", run: func(op *operation) {
			for y := range to {
				copy(d.touch(op, to[y], true), d.touch(op, from[y], false))
			}
		}})
	})
}

// ZeroRows queues a fill.
func (d *Device) ZeroRows(dst cuda.Rows, width, count uint64, s cuda.Stream) error {
	return d.call("ZeroRows", 0, func() error {
		to, err := d.rowsAt("ZeroRows", dst, width, count)
		if err != nil {
			return err
		}
		return d.enqueue(s, &operation{name: "ZeroRows", run: func(op *operation) {
			for _, row := range to {
				clear(d.touch(op, row, true))
			}
		}})
	})
}

func (d *Device) rowsAt(method string, r cuda.Rows, width, count uint64) ([]span, error) {
	if width == 0 || count == 0 || r.Pitch < width || r.Pitch > cuda.MaxPitch {
		return nil, d.violate(cuda.InvalidValue, "%s of %d rows of %d bytes with a pitch of %d", method, count, width, r.Pitch)
	}
	address := uint64(r.Address)
	if r.Host != nil {
		address = uint64(uintptr(r.Host))
	}
	all, err := d.spanAt(method, address, (count-1)*r.Pitch+width)
	if err != nil {
		return nil, err
	}
	if all.host != (r.Host != nil) {
		return nil, d.violate(cuda.InvalidValue, "%s is given the wrong kind of memory", method)
	}
	rows := make([]span, count)
	for y := range count {
		rows[y] = span{all.block, all.lo + y*r.Pitch, all.lo + y*r.Pitch + width}
	}
	return rows, nil
}
