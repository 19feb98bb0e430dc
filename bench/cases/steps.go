package cases

import "github.com/gogears/gogears/gears"

//gears:kernel
func times(i gears.Index, k float32, a []float32) { a[i.X] *= k }

//gears:kernel
func plus(i gears.Index, k float32, a []float32) { a[i.X] += k }
