package ptx

// A Fragment is the body of an index kernel for one index, from registers to
// registers. gearsc writes fragments, and [Chain.Compose] joins them.
//
// A fragment assumes that each index of the extent has an element in every data
// gear that the kernel uses at its own index.
type Fragment struct {
	// Body is a scope of PTX with these placeholders:
	//
	//	$x, $y, $z  64-bit registers that hold the index
	//	$arg3       the .u64 parameter that holds argument 3
	//	$cell3_8    the register that stands for offset 8 of the element of argument 3
	//	$fail       the label to go to with %site, %a and %b set
	//	${own}      a prefix for the names in Tables
	Body   string
	Tables string // declarations of module scope

	Scalars []int     // the positions of the scalar arguments that Body loads
	Data    []Operand // one for each data gear argument

	Instructions int
	Fails, Loops bool
}

// An Operand is how a fragment uses a data gear. If it has Cells, it is held: the
// index's own element is in registers, and the body never sees its address.
type Operand struct {
	Arg      int
	InMemory bool // the body loads and stores for itself

	Element int   // its size in bytes
	Strides []int // the arguments that give the elements from row to row, and from plane to plane
	Cells   []Cell
}

// Held reports whether the operand is in registers.
func (o *Operand) Held() bool { return len(o.Cells) > 0 }

// Used reports whether the fragment touches the operand at all.
func (o *Operand) Used() bool { return o.InMemory || o.Held() }

// A Cell is a scalar within an element.
type Cell struct {
	Offset, Size int
	Signed       bool // one of under four bytes is extended with its sign
	// Needed: the body may read the value, or leave it as it was.
	Needed, Written bool
}
