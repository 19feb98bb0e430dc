package ir

import (
	"fmt"
	"strconv"
	"strings"
)

var opNames = strings.Fields(`const param index result add sub mul mulhigh div rem and or xor shl shr min max
	eq lt le below not neg abs sqrt floor ceil trunc roundeven fma popcount leading reverse select convert bitcast
	load store atomic loadwide storewide zero check barrier if block phase loop jump fail`)

func (op Op) String() string { return opNames[op] }

func (s Space) String() string {
	return [...]string{"global", "table", "local", "shared", "register"}[s]
}

// String prints the kernel, with values numbered in order of appearance.
func (k *Kernel) String() string {
	p := printer{numbers: map[*Value]int{}}
	fmt.Fprintf(&p, "kernel %s\n", k.Name)
	for _, b := range k.Buffers() {
		fmt.Fprintf(&p, "  %s %s", b.Space, b.Name)
		if b.Space != Global {
			fmt.Fprintf(&p, " [%d]", b.Size)
		}
		p.WriteByte('\n')
	}
	p.list(k.Body, "  ")
	return p.String()
}

type printer struct {
	strings.Builder
	numbers map[*Value]int
}

func (p *printer) list(list []*Value, indent string) {
	for _, v := range list {
		p.WriteString(indent + p.instruction(v))
		if v.Body != nil {
			p.WriteString(" {\n")
			p.list(v.Body, indent+"  ")
			p.WriteString(indent + "}")
		}
		p.WriteByte('\n')
	}
}

func (p *printer) instruction(v *Value) string {
	var words []string
	if v.Defines() {
		words = append(words, p.name(v), "=")
	} else if len(v.Results) > 0 {
		words = append(words, p.names(v.Results), "=")
	}
	words = append(words, v.Op.String())
	if v.Type != Void {
		words[len(words)-1] += "." + v.Type.String()
	}
	switch {
	case v.Op.Accesses():
		words = append(words, string(v.Update), fmt.Sprintf("%s%+d", v.Buffer.Name, v.Imm))
	case v.Op == Block || v.Op == Loop:
		words = append(words, p.name(v))
	case v.Op == Jump:
		words = append(words, p.name(v.Target))
	case v.Op == Phase:
		words = append(words, strconv.FormatInt(v.Imm, 10))
	}
	return strings.Join(strings.Fields(strings.Join(append(words, p.names(v.Args)), " ")), " ")
}

func (p *printer) names(values []*Value) string {
	names := make([]string, len(values))
	for i, v := range values {
		names[i] = p.name(v)
	}
	return strings.Join(names, ", ")
}

func (p *printer) name(v *Value) string {
	switch {
	case v.Op == Const && v.Type.Float():
		return strconv.FormatFloat(v.Type.FloatValue(v.Imm), 'g', -1, int(v.Type.Bits()))
	case v.Op == Const:
		return strconv.FormatInt(v.Imm, 10)
	case v.Op == Param:
		return fmt.Sprint("arg", v.Imm)
	case v.Op == Index:
		return "index." + [...]string{"x", "y", "z", "end", "lane", "lanes", "endy", "endz"}[v.Imm]
	}
	if p.numbers[v] == 0 {
		p.numbers[v] = len(p.numbers) + 1
	}
	if v.Op == Block || v.Op == Loop {
		return fmt.Sprint("L", p.numbers[v])
	}
	return fmt.Sprint("v", p.numbers[v])
}
