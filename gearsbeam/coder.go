package gearsbeam

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"reflect"
	"unsafe"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/graph/coder"
)

func init() {
	registerArray[int8]()
	registerArray[int16]()
	registerArray[int32]()
	registerArray[int64]()
	registerArray[uint8]()
	registerArray[uint16]()
	registerArray[uint32]()
	registerArray[uint64]()
	registerArray[float32]()
	registerArray[float64]()
	registerArray[complex64]()
	registerArray[complex128]()
}

// An Array is a logical type, since Beam uses a custom coder only for a whole element and
// never for a field.
func registerArray[T Number]() {
	t := reflect.TypeFor[Array[T]]()
	beam.RegisterType(t)
	beam.RegisterSchemaProviderWithURN(t, arrayCoder[T]{}, "gogears:array:"+reflect.TypeFor[T]().Name()+":v1")
}

// MarshalJSON refuses an Array with values. Beam falls back on JSON for a map that is a whole
// element, and for a DoFn's fields, and the Array would otherwise arrive empty.
func (a Array[T]) MarshalJSON() ([]byte, error) {
	if len(a.values) > 0 {
		return nil, errors.New("gearsbeam: an Array cannot travel as JSON; as an element put it in a struct or a slice, and in a program make it a Constant")
	}
	return []byte("{}"), nil
}

// row is an Array on the wire. The values are little-endian.
type row = struct {
	X, Y, Z int64
	Values  []byte
}

const (
	rowFields = 4
	// maxBytes is what Beam's transport can carry in one element.
	maxBytes = math.MaxInt32
)

var errBigEndian = errors.New("gearsbeam: arrays are coded only on little-endian machines")

func littleEndian() bool { return binary.NativeEndian.Uint16([]byte{1, 0}) == 1 }

type arrayCoder[T Number] struct{}

func (arrayCoder[T]) FromLogicalType(reflect.Type) (reflect.Type, error) {
	return reflect.TypeFor[row](), nil
}

func (arrayCoder[T]) BuildEncoder(reflect.Type) (func(any, io.Writer) error, error) {
	return func(element any, w io.Writer) error {
		a, ok := element.(Array[T])
		if !ok {
			return fmt.Errorf("gearsbeam: cannot encode %T as %T", element, a)
		}
		return a.encode(w)
	}, nil
}

func (arrayCoder[T]) BuildDecoder(reflect.Type) (func(io.Reader) (any, error), error) {
	return func(r io.Reader) (any, error) { return decode[T](r) }, nil
}

func (a Array[T]) encode(w io.Writer) error {
	bytes, shape := memoryOf(a.values), a.Shape()
	if !littleEndian() {
		return errBigEndian
	}
	if len(bytes) > maxBytes {
		return fmt.Errorf("gearsbeam: an Array of %d bytes passes Beam's limit of 2 GiB an element; split it", len(bytes))
	}
	if err := coder.WriteSimpleRowHeader(rowFields, w); err != nil {
		return err
	}
	for _, side := range []int{shape.X, shape.Y, shape.Z} {
		if err := coder.EncodeVarInt(int64(side), w); err != nil {
			return err
		}
	}
	return coder.EncodeBytes(bytes, w)
}

// decode reads the values straight into their slice. Beam takes io.EOF for the end of a stream,
// so that is returned only before the first byte.
func decode[T Number](r io.Reader) (a Array[T], err error) {
	if !littleEndian() {
		return a, errBigEndian
	}
	var numbers [1 + 1 + rowFields]int // of fields, of bytes that mark nil ones; the shape; the bytes
	for i := range numbers {
		n, err := coder.DecodeVarInt(r)
		if err != nil && i > 0 {
			return a, cutShort(err)
		} else if err != nil {
			return a, err
		}
		numbers[i] = int(n)
	}
	shape, bytes, size := numbers[2:5], numbers[5], int(unsafe.Sizeof(*new(T)))
	if numbers[0] != rowFields || numbers[1] != 0 || bytes < 0 || bytes > maxBytes || bytes%size != 0 || !fits(shape, bytes/size) {
		return a, fmt.Errorf("gearsbeam: not a coded %T: it starts with %v", a, numbers)
	}
	values := make([]T, bytes/size)
	if _, err := io.ReadFull(r, memoryOf(values)); err != nil {
		return a, cutShort(err)
	}
	return ArrayOf(values, shape...), nil
}

func cutShort(err error) error {
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}

func memoryOf[T Number](values []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(*new(T))))
}
