package shuffle

import "slices"

// A node is a step, or an input, whose place in the order is still open.
type node struct {
	Step
	operands, users []*node
	number          int
	placed          bool
}

func permuted(a, b *node, t Table) *node {
	n := &node{Step: Step{Op: Permute, From: t}, operands: []*node{a, b}}
	a.users = append(a.users, n)
	return n
}

// sequence orders the steps so that few registers are alive: each as late as can be, except that
// shuffles of the same operands stand together, after which those are dead.
func sequence(inputs, roots []*node) (steps []Step) {
	for i, input := range inputs {
		input.number, input.placed = i, true
	}
	var place func(n *node)
	place = func(n *node) {
		for _, operand := range n.operands {
			if !n.placed {
				place(operand)
			}
		}
		if n.placed {
			return
		}
		n.number, n.placed = len(inputs)+len(steps), true
		if n.Op != Load {
			n.A, n.B = n.operands[0].number, n.operands[len(n.operands)-1].number
		}
		if steps = append(steps, n.Step); n.Op != Permute {
			return
		}
		for _, twin := range n.operands[0].users {
			if slices.Equal(twin.operands, n.operands) {
				place(twin)
			}
		}
	}
	for _, root := range roots {
		place(root)
	}
	return steps
}
