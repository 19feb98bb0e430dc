package gears_test

import (
	"testing"

	"github.com/gogears/gogears/gears"
)

func TestViewsCheckEachCoordinate(t *testing.T) {
	data := []int{0, 1, -1, 2, 3, -1, 4, 5}
	grid, volume := gears.GridOf(data, 2, 3, 3), gears.VolumeOf(data, 2, 2, 2)
	if grid.At(1, 2) != 5 || volume.At(0, 1, 1) != 4 || cap(grid.Row(0)) != 2 {
		t.Error("wrong element")
	}
	for name, misuse := range map[string]func(){
		"column":      func() { grid.At(2, 0) },
		"row":         func() { gears.GridOf(data, 2, 2, 3).At(0, 2) },
		"plane":       func() { gears.VolumeOf(data, 2, 2, 1).At(0, 0, 1) },
		"short slice": func() { gears.GridOf(data, 3, 3, 3) },
		"overlap":     func() { gears.GridOf(data, 3, 2, 2) },
		"deep":        func() { gears.VolumeOf(data, 2, 2, 3) },
	} {
		func() {
			defer func() {
				if recover() == nil {
					t.Errorf("%s: no panic", name)
				}
			}()
			misuse()
		}()
	}
}
