// Package stale has a kernel, and has never been generated.
package stale

import "github.com/gogears/gogears/gears"

//gears:kernel
func one(i gears.Index, a []int) { a[i.X] = 1 }
