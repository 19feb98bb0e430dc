package gogen

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/gogears/gogears/internal/compiler/ir"
	"github.com/gogears/gogears/internal/compiler/source"
)

// expression is Go text. Unless it is primary, it needs parentheses as an operand.
type expression struct {
	text    string
	primary bool
}

func atom(text string) expression { return expression{text, true} }

func call(function string, args ...string) expression {
	return atom(function + "(" + strings.Join(args, ", ") + ")")
}

// maxInline is the longest expression that is written at its use.
const maxInline = 48

func goType(t ir.Type) string {
	return [...]string{"", "bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64", "float32", "float64"}[t]
}

func (w *writer) pure(v *ir.Value) {
	if v.Op == ir.Select { // the form that Go turns into a conditional move
		c, x, y := w.typed(v.Args[0]), w.typed(v.Args[1]), w.typed(v.Args[2])
		w.line("%s := %s\nif %s {\n%[1]s = %[4]s\n}", w.newName(v), y, c, x)
	} else if e := w.expression(v); w.uses[v] == 1 && !w.nested[v] && len(e.text) <= maxInline {
		w.names[v] = e
	} else {
		w.line("%s := %s", w.newName(v), e.text)
	}
}

// typed returns an expression of v's type.
func (w *writer) typed(v *ir.Value) string {
	if v.Op != ir.Const {
		return w.names[v].text
	}
	literal := w.literal(v)
	if v.Type == ir.Bool || strings.Contains(literal, "(") {
		return literal
	}
	return call(goType(v.Type), literal).text
}

// operand returns v for use beside an operator and a value that is no constant.
func (w *writer) operand(v *ir.Value) string {
	if v.Op == ir.Const {
		return w.literal(v)
	}
	if e := w.names[v]; !e.primary {
		return "(" + e.text + ")"
	}
	return w.names[v].text
}

func (w *writer) literal(v *ir.Value) string {
	switch t := v.Type; {
	case t == ir.Bool:
		return strconv.FormatBool(v.Imm != 0)
	case t.Signed():
		return strconv.FormatInt(v.Imm, 10)
	case t.Integer():
		return strconv.FormatUint(uint64(v.Imm), 10)
	}
	x := v.Type.FloatValue(v.Imm)
	if math.IsNaN(x) || math.IsInf(x, 0) || x == 0 && v.Imm != 0 { // no constant has these values
		return fmt.Sprintf("%s.Float%dfrombits(%#x)", w.Import("math"), v.Type.Bits(), uint64(v.Imm))
	}
	return strconv.FormatFloat(x, 'g', -1, int(v.Type.Bits()))
}

var operators = map[ir.Op]string{
	ir.Add: "+", ir.Sub: "-", ir.Mul: "*", ir.Div: "/", ir.Rem: "%", ir.And: "&", ir.Or: "|", ir.Xor: "^",
	ir.Eq: "==", ir.Lt: "<", ir.Le: "<=", ir.Shl: "<<", ir.Shr: ">>",
}

var boolOperators = map[ir.Op]string{ir.And: "&&", ir.Or: "||", ir.Xor: "!="}

var functions = map[ir.Op]string{
	ir.Abs: "Abs", ir.Sqrt: "Sqrt", ir.Floor: "Floor", ir.Ceil: "Ceil", ir.Trunc: "Trunc", ir.RoundEven: "RoundToEven",
	ir.PopCount: "OnesCount", ir.Leading: "LeadingZeros", ir.Reverse: "Reverse",
}

func (w *writer) expression(v *ir.Value) expression {
	x, t := v.Args[0], goType(v.Type)
	switch v.Op {
	case ir.Not:
		return expression{"!" + w.operand(x), false}
	case ir.Neg:
		return expression{"-" + w.operand(x), false}
	case ir.Below:
		return expression{fmt.Sprintf("uint64(%s) < uint64(%s)", w.unsigned(x), w.unsigned(v.Args[1])), false}
	case ir.Min, ir.Max:
		return call(w.extreme(v.Op), w.typed(x), w.typed(v.Args[1]))
	case ir.MulHigh:
		return call(w.Import(StubPath)+".MulHigh", w.typed(x), w.typed(v.Args[1]))
	case ir.FMA:
		path := map[ir.Type]string{ir.F32: source.MathPath, ir.F64: "math"}[v.Type]
		return call(w.Import(path)+".FMA", w.typed(x), w.typed(v.Args[1]), w.typed(v.Args[2]))
	case ir.Abs, ir.Sqrt, ir.Floor, ir.Ceil, ir.Trunc, ir.RoundEven:
		return call(t, call(w.Import("math")+"."+functions[v.Op], w.float64(x)).text)
	case ir.PopCount, ir.Leading, ir.Reverse:
		return call(t, call(fmt.Sprint(w.Import("math/bits"), ".", functions[v.Op], v.Type.Bits()), w.typed(x)).text)
	case ir.Convert:
		if x.Type.Float() && v.Type.Integer() {
			return call(w.Import(StubPath)+".Saturate["+t+"]", w.float64(x))
		}
		return call(t, w.typed(x))
	case ir.Bitcast:
		if v.Type.Float() {
			return call(fmt.Sprintf("%s.Float%dfrombits", w.Import("math"), v.Type.Bits()), w.typed(x))
		}
		return call(fmt.Sprintf("%s.Float%dbits", w.Import("math"), v.Type.Bits()), w.typed(x))
	}
	return w.binary(v)
}

func (w *writer) float64(v *ir.Value) string {
	if v.Type == ir.F64 {
		return w.typed(v)
	}
	return call("float64", w.typed(v)).text
}

func (w *writer) extreme(op ir.Op) string {
	if name := op.String(); !w.Shadowed(name) {
		return name
	}
	return w.Import(StubPath) + map[ir.Op]string{ir.Min: ".Min", ir.Max: ".Max"}[op]
}

func (w *writer) binary(v *ir.Value) expression {
	x, operator, y := w.operand(v.Args[0]), operators[v.Op], w.operand(v.Args[1])
	switch count := v.Args[1]; {
	case v.Args[0].Type == ir.Bool:
		operator = boolOperators[v.Op]
	case v.Op == ir.Shl || v.Op == ir.Shr:
		if v.Args[0].Op == ir.Const {
			x = w.typed(v.Args[0])
		}
		if count.Op != ir.Const && count.Known.Hi < v.Type.Bits() { // spares Go its test for a large count
			y = fmt.Sprintf("(%s & %d)", y, v.Type.Bits()-1)
		}
	case v.Type.Float() && (v.Op == ir.Mul || v.Op == ir.Div): // the conversion forbids fusing
		return call(goType(v.Type), x+" "+operator+" "+y)
	}
	return expression{x + " " + operator + " " + y, false}
}
