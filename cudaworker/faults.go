package cudaworker

import (
	"errors"
	"unsafe"

	"github.com/gogears/gogears/internal/cuda"
	"github.com/gogears/gogears/worker"
)

// faults is where generated kernels report failures, since a trap would kill the
// context. Each flight has a word in device memory, which is cheap for later
// kernels to test, and a record in host memory, which is free for the loop to read.
type faults struct {
	words   cuda.Pointer
	records *[maxFlights]worker.FaultRecord
}

// wordSpacing keeps a word that is set out of its neighbours' cache lines.
const wordSpacing = 32

func (fs *faults) create(d *device) error {
	if fs.records != nil {
		return nil
	}
	if fs.words == 0 {
		var err error
		if fs.words, err = d.allocate(maxFlights * wordSpacing); err != nil {
			return err
		}
	}
	if err := d.Zero(uint64(fs.words), maxFlights*wordSpacing); err != nil {
		return err
	}
	host, err := d.driver.AllocHost(uint64(unsafe.Sizeof(*fs.records)))
	if err != nil {
		return err
	}
	fs.records = (*[maxFlights]worker.FaultRecord)(host)
	clear(fs.records[:])
	return nil
}

func (fs *faults) destroy(d *device) error {
	var errs []error
	if fs.words != 0 {
		errs = append(errs, d.driver.Free(fs.words, d.memory.stream))
	}
	if fs.records != nil {
		errs = append(errs, d.driver.FreeHost(unsafe.Pointer(fs.records)))
	}
	return errors.Join(errs...)
}

func (fs *faults) word(f *flight) uint64 { return uint64(fs.words) + uint64(f.slot)*wordSpacing }

// record is the same address on both sides, as for all page-locked memory.
func (fs *faults) record(f *flight) uint64 {
	return uint64(uintptr(unsafe.Pointer(&fs.records[f.slot])))
}

// read returns the error of a flight that has run and whose producers succeeded.
func (fs *faults) read(f *flight) error {
	if record := fs.records[f.slot]; record.Site != 0 && f.kernel.CanFail() {
		return f.kernel.Generated.Fault(record)
	}
	return nil
}

func (fs *faults) reset(d *device, f *flight) {
	fs.records[f.slot] = worker.FaultRecord{}
	// A word that stayed set would stop a later kernel that has done no wrong.
	if d.Err() == nil {
		_ = d.lose(d.Zero(fs.word(f), 4))
	}
}
