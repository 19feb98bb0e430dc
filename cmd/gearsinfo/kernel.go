package main

import "github.com/gogears/gogears/gears"

//go:generate go tool gearsc

// scramble is a step of a random number generator, so that a wrong element shows.
//
//gears:kernel
func scramble(i gears.Index, a []uint32) { a[i.X] = a[i.X]*1664525 + uint32(i.X) }
