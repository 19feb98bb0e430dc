package gmath

// wide is the unevaluated sum hi + lo, which carries about twice the precision of T.
type wide[T Float] struct{ hi, lo T }

// exactSum returns a+b without error, provided that a is zero or |a| ≥ |b|.
func exactSum[T Float](a, b T) wide[T] {
	hi := a + b
	return wide[T]{hi, (a - hi) + b}
}

// exactProduct returns a·b without error, short of overflow and underflow.
func exactProduct[T Float](a, b T) wide[T] {
	hi := T(a * b)
	return wide[T]{hi, FMA(a, b, -hi)}
}

// times returns w·(hi+lo).
func (w wide[T]) times(hi, lo T) wide[T] {
	p := exactProduct(w.hi, hi)
	return wide[T]{p.hi, FMA(w.hi, lo, FMA(w.lo, hi, p.lo))}
}

// plus returns w+v, provided that w is zero or |w| ≥ |v|.
func (w wide[T]) plus(v wide[T]) wide[T] {
	s := exactSum(w.hi, v.hi)
	return exactSum(s.hi, s.lo+(w.lo+v.lo))
}
