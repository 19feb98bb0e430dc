package ir

import (
	"errors"
	"fmt"
	"slices"
)

// Verify checks the invariants that the back ends rely on: scopes, types,
// terminators, and where phases and each space may appear.
func (k *Kernel) Verify() error {
	c := verifier{kernel: k, visible: map[*Value]bool{}}
	if err := c.list(k.Body, false); err != nil {
		return fmt.Errorf("invalid IR in %s: %w", k.Name, err)
	}
	return nil
}

type verifier struct {
	kernel  *Kernel
	visible map[*Value]bool
	targets []*Value
	inPhase bool
}

func (c *verifier) list(list []*Value, closed bool) error {
	if closed && (len(list) == 0 || !list[len(list)-1].Op.Terminates()) {
		return errors.New("a list lacks its terminator")
	}
	for i, v := range list {
		if v.Op.Terminates() && i != len(list)-1 {
			return fmt.Errorf("code follows a %s", v.Op)
		}
		if err := c.instruction(v); err != nil {
			return err
		}
	}
	for _, v := range list {
		delete(c.visible, v)
		c.show(v.Results, false)
	}
	return nil
}

func (c *verifier) show(values []*Value, visible bool) {
	for _, v := range values {
		c.visible[v] = visible
	}
}

func (c *verifier) instruction(v *Value) error {
	for i, arg := range v.Args {
		if arg.Op > Index && !c.visible[arg] {
			return fmt.Errorf("operand %d of a %s is a %s that is out of scope", i, v.Op, arg.Op)
		}
	}
	if v.Op == Jump && !slices.Contains(c.targets, v.Target) {
		return errors.New("a jump leaves its phase, or has no target around it")
	}
	if !c.placed(v) {
		return fmt.Errorf("a %s is in the wrong place", v.Op)
	}
	if !wellTyped(v) {
		return fmt.Errorf("a %s.%s has operands of types %v", v.Op, v.Type, typesOf(v.Args))
	}
	if v.Op >= If && v.Op <= Loop {
		if err := c.nested(v); err != nil {
			return err
		}
	}
	c.visible[v] = v.Defines()
	c.show(v.Results, v.Op == Block || v.Op == LoadWide)
	return nil
}

func (c *verifier) nested(v *Value) error {
	inner := *c
	inner.targets = append(slices.Clip(c.targets), v)
	if v.Op == Phase {
		inner.targets, inner.inPhase = nil, true
	}
	c.show(v.Results, v.Op != Block)
	return inner.list(v.Body, v.Op != Phase)
}

func (c *verifier) placed(v *Value) bool {
	switch {
	case v.Op == Phase || v.Op == Barrier:
		return c.kernel.Blocks && !c.inPhase
	case !v.Op.Accesses():
		return v.Op > Result
	case v.Buffer.Space == Register:
		return v.Op == Zero || c.inPhase && v.Args[0].Op == Const
	case v.Buffer.Space == Shared:
		return c.kernel.Blocks
	case v.Buffer.Space == Local:
		return v.Op != Atomic
	}
	return v.Buffer.Space != Table || !v.Op.Writes()
}

func typesOf(values []*Value) []Type {
	types := make([]Type, len(values))
	for i, v := range values {
		types[i] = v.Type
	}
	return types
}

func wellTyped(v *Value) bool {
	got, t := typesOf(v.Args), v.Type
	are := func(want ...Type) bool { return slices.Equal(got, want) }
	switch v.Op {
	case Load, LoadWide:
		return are(I64)
	case Store, StoreWide, Atomic:
		return len(got) > 1 && are(append([]Type{I64}, slices.Repeat([]Type{t}, len(got)-1)...)...)
	case Check:
		return are(Bool, I64, I64)
	case Fail:
		return are(I64, I64)
	case If:
		return are(Bool)
	case Loop:
		return are(typesOf(v.Results)...)
	case Jump:
		return are(typesOf(v.Target.Results)...)
	case Zero, Barrier, Block, Phase:
		return are()
	}
	return len(got) > 0 && wellTypedPure(v.Op, t, got[0], are)
}

func wellTypedPure(op Op, t, first Type, are func(...Type) bool) bool {
	switch op {
	case Add, Sub, Mul, Div, Min, Max:
		return t != Bool && are(t, t)
	case Rem:
		return t.Integer() && are(t, t)
	case MulHigh:
		return t == U64 && are(t, t)
	case And, Or, Xor:
		return !t.Float() && are(t, t)
	case Shl, Shr:
		return t.Integer() && are(t, U32)
	case Eq, Lt, Le:
		return t == Bool && first != Bool && are(first, first) && (op == Eq || first.Float() || op == Lt && first != U64)
	case Below:
		return t == Bool && are(I64, I64)
	case Not:
		return t == Bool && are(t)
	case FMA:
		return t.Float() && are(t, t, t)
	case PopCount, Leading, Reverse:
		return (t == U32 || t == U64) && are(t)
	case Select:
		return t != Bool && are(Bool, t, t)
	case Convert:
		return t != Bool && first != Bool && are(first)
	case Bitcast:
		return t.Float() != first.Float() && t.Size() == first.Size() && are(first)
	}
	return t.Float() && are(t)
}
