package release

import (
	"runtime"
	"testing"
)

// Publish relies on the layout of the types in sync/atomic.
func TestLoadSeesWhatWasPublished(t *testing.T) {
	var all struct {
		flag     Bool
		small    Int32
		signed   Int64
		unsigned Uint64
		pointer  Pointer[int]
	}
	n := new(int)
	all.flag.Publish(true)
	all.small.Publish(-3)
	all.signed.Publish(-1 << 40)
	all.unsigned.Publish(1 << 63)
	all.pointer.Publish(n)
	if !all.flag.CompareAndSwap(true, true) || all.small.Load() != -3 || all.signed.Load() != -1<<40 ||
		all.unsigned.Load() != 1<<63 || all.pointer.Load() != n {
		t.Fatalf("loaded %+v", &all)
	}
	if all.flag.Publish(false); all.flag.Load() {
		t.Fatal("the flag stays set")
	}
}

func TestEarlierWritesComeWithIt(t *testing.T) {
	var count Int64
	items := make([]int, 100_000)
	go func() {
		for i := range items {
			items[i] = i + 1
			count.Publish(int64(i + 1))
		}
	}()
	for n := 0; n < len(items); runtime.Gosched() {
		if n = int(count.Load()); n > 0 && items[n-1] != n {
			t.Fatalf("item %d was published before it was written", n)
		}
	}
}
