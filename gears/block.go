package gears

// Block is the first parameter of a block kernel: the index of one block of
// the iterator. The threads of a block share the variables that the kernel
// declares outside its phases.
type Block struct{ X, Y, Z int }

// Threads opens a phase of n threads, as the operand of a range clause:
//
//	for t := range b.Threads(256) { ... }
//
// The iterations are unordered, and the end of the loop is a barrier. n is from
// 1 to 1024, and known once calls are inlined and loops unrolled.
func (Block) Threads(n int) int { return n }
