package gearsbeam

import (
	"bytes"
	"errors"
	"io"
	"math"
	"reflect"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/gogears/gogears/gears"
)

type frame struct {
	Name   string
	Pixels Array[uint16]
	Rows   []Array[complex64]
}

func init() { beam.RegisterType(reflect.TypeFor[frame]()) }

func roundTrip[E any](t *testing.T, element E, payload int) {
	t.Helper()
	var coded bytes.Buffer
	must(t, beam.NewElementEncoder(reflect.TypeFor[E]()).Encode(element, &coded))
	if coded.Len() > payload+24 {
		t.Errorf("%T takes %d bytes for %d of values", element, coded.Len(), payload)
	}
	back, err := beam.NewElementDecoder(reflect.TypeFor[E]()).Decode(&coded)
	if err != nil || !reflect.DeepEqual(back, element) || coded.Len() != 0 {
		t.Errorf("got %v, %v and %d bytes left; want %v", back, err, coded.Len(), element)
	}
}

func roundTripArray[T Number](t *testing.T) {
	values := make([]T, 600)
	for i := range values {
		values[i] = values[max(i-1, 0)]*3 + 1
		if i%20 == 0 {
			values[i] = 0
		}
	}
	roundTrip(t, ArrayOf(values, 10, 20, 3), len(memoryOf(values)))
	roundTrip(t, ArrayOf([]T{}, 0, 7), 0)
}

func TestArraysAreCodedAsTheirBytes(t *testing.T) {
	for _, check := range []func(*testing.T){
		roundTripArray[int8], roundTripArray[int16], roundTripArray[int32], roundTripArray[int64],
		roundTripArray[uint8], roundTripArray[uint16], roundTripArray[uint32], roundTripArray[uint64],
		roundTripArray[float32], roundTripArray[float64], roundTripArray[complex64], roundTripArray[complex128],
	} {
		check(t)
	}
	roundTrip(t, frame{"f", ArrayOf(make([]uint16, 100), 10, 10), []Array[complex64]{ArrayOf([]complex64{1i})}}, 208)
}

func TestAnArrayIsNeverCodedAsEmpty(t *testing.T) {
	byName := map[string]floats{"a": of(1, 2)}
	wantWords(t, beam.NewElementEncoder(reflect.TypeFor[map[string]floats]()).Encode(byName, io.Discard), "put it in a struct")
	roundTrip(t, struct{ ByName map[string]floats }{byName}, 8)
	roundTrip(t, []floats{of(1, 2)}, 8)
}

func TestShapesMustFit(t *testing.T) {
	for _, shape := range [][]int{{3}, {0}, {2, 3}, {-2, -2}, {1, 1, 1, 4}, {math.MaxInt/2 + 2, 4}} {
		if err, _ := panicOf(func() { ArrayOf(make([]int8, 4), shape...) }).(error); !errors.Is(err, gears.ErrExtent) {
			t.Errorf("%v: got %v", shape, err)
		}
	}
}

func FuzzDecode(f *testing.F) {
	whole, _ := ArrayOf([]int32{1, 2, 3, 4}, 2, 2).coded()
	for n := range len(whole) + 1 {
		f.Add(whole[:n])
	}
	f.Add([]byte{4, 0, 2, 1, 1, 4, 0, 0, 0, 0})
	f.Fuzz(func(t *testing.T, coded []byte) {
		r := bytes.NewReader(coded)
		a, err := decode[int32](r)
		if errors.Is(err, io.EOF) && len(coded) > 0 && coded[0] < 0x80 {
			t.Fatal("a torn element passes for the end of a stream")
		}
		if s := a.Shape(); s.X*s.Y*s.Z != a.Len() || err == nil && !bytes.HasSuffix(coded[:len(coded)-r.Len()], memoryOf(a.Values())) {
			t.Fatalf("got %v", a)
		}
	})
}
