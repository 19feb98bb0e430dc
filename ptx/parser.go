package ptx

import (
	"fmt"
	"strconv"
	"strings"
)

const (
	// maxParamBytes is the most that any driver passes to a kernel.
	maxParamBytes = 32764
	// maxAlign is the largest alignment whose offset is the same on every GPU.
	maxAlign = 16
)

// A parser keeps its first error and then sees the end of the source, so that
// every loop stops and callers need not check after each step.
type parser struct {
	m       *Module
	scanner scanner
	token   token
	lastEnd int // of the token before
	err     error
	entries map[string]bool
}

func newParser(m *Module) *parser {
	p := &parser{m: m, scanner: scanner{source: m.source}, entries: map[string]bool{}}
	p.take()
	return p
}

func (p *parser) more() bool { return p.token.text != "" }

func (p *parser) take() token {
	t := p.token
	if p.err == nil {
		p.lastEnd, p.token = t.end(), p.scanner.next()
	}
	return t
}

func (p *parser) accept(text string) bool {
	if p.token.text != text {
		return false
	}
	p.take()
	return true
}

func (p *parser) errorAt(t token, format string, args ...any) error {
	return errorAt(p.m.name, p.m.source, t.start, format, args...)
}

func (p *parser) fail(t token, format string, args ...any) {
	if p.err == nil {
		p.err = p.errorAt(t, format, args...)
	}
	p.token = token{start: len(p.m.source)}
}

func (p *parser) want(what string) {
	found := "the end of the file"
	if p.more() {
		found = fmt.Sprintf("%.40q", p.token.text)
	}
	p.fail(p.token, "expected %s, found %s", what, found)
}

func (p *parser) expect(text string) {
	if !p.accept(text) {
		p.want(strconv.Quote(text))
	}
}

func (p *parser) name(what string) string {
	if !p.token.isName() {
		p.want(what)
	}
	return p.take().text
}

// positive returns 1 after an error, so that it is always safe to divide by.
func (p *parser) positive() int {
	n, err := strconv.ParseInt(strings.TrimSuffix(p.token.text, "U"), 0, 32)
	if err != nil || n <= 0 {
		p.want("a positive 32-bit number")
		return 1
	}
	p.take()
	return int(n)
}

// skipGroup passes the bracket at hand and all up to its partner.
func (p *parser) skipGroup(closer string) {
	opener := p.take()
	for depth := 1; depth > 0; {
		switch p.take().text {
		case opener.text:
			depth++
		case closer:
			depth--
		case "":
			p.fail(opener, "this %q is never closed", opener.text)
			return
		}
	}
}

func (p *parser) module() error {
	if !p.accept(".version") {
		p.want("PTX, which starts with .version (nvcc -ptx makes it from CUDA C)")
	}
	for p.more() {
		switch p.token.text {
		case ".entry":
			p.entry()
		case ".func":
			p.function()
		case ".alias":
			p.take()
			alias := p.name("an alias")
			p.expect(",")
			p.m.aliases[alias] = p.name("a function's name")
		case "{":
			p.skipGroup("}")
		case "}":
			p.fail(p.token, `this "}" closes nothing`)
		default:
			p.take()
		}
	}
	return p.err
}

func (p *parser) function() {
	p.take()
	for p.token.text == "(" || p.accept(".attribute") {
		p.skipGroup(")")
	}
	r := routine{name: p.name("the function's name")}
	p.finish(&r)
}

func (p *parser) entry() {
	keyword := p.take()
	r := routine{name: p.name("the entry's name")}
	r.entry = &Entry{Name: r.name}
	r.paramsEnd = p.lastEnd
	if r.hasList = p.accept("("); r.hasList {
		for more := p.token.text != ")"; more; more = p.accept(",") {
			p.param(&r)
		}
		r.paramsEnd = p.lastEnd
		p.expect(")")
	}
	r.entry.Sliced = endsInSliceParams(r.entry.Params)
	p.finish(&r)
	if r.defined() {
		if p.entries[r.name] {
			p.fail(keyword, "entry %s is defined twice", r.name)
		}
		p.entries[r.name] = true
	}
}

// finish reads from a signature's directives to the end of the body or declaration.
func (p *parser) finish(r *routine) {
	for p.token.text != "{" && !p.accept(";") && p.err == nil {
		switch {
		case !p.more() || p.token.text == ".entry" || p.token.text == ".func":
			p.want("the body of " + r.name)
		case r.entry != nil && p.accept(".reqntid"):
			r.entry.RequiredBlock = p.block()
		case r.entry != nil && p.accept(".maxntid"):
			r.entry.MaxBlock = p.block()
		case p.accept(".pragma"):
			for p.more() && p.take().text != ";" {
				continue
			}
		default:
			p.take()
		}
	}
	if p.token.text == "{" {
		r.body = p.token.end()
		p.skipGroup("}")
		r.stop = p.lastEnd - 1
	}
	p.m.routines = append(p.m.routines, *r)
}

func (p *parser) block() [3]int {
	sides := [3]int{p.positive(), 1, 1}
	for i := 1; i < len(sides) && p.accept(","); i++ {
		sides[i] = p.positive()
	}
	return sides
}

func (p *parser) param(r *routine) {
	first := p.token
	p.expect(".param")
	param, unknown := p.paramType()
	param.Name = p.name("the parameter's name")
	for p.accept("[") {
		param.Kind = Bytes
		param.Size = int(min(int64(param.Size)*int64(p.positive()), maxParamBytes+1))
		p.expect("]")
	}
	if param.Type == "" && unknown == "" {
		p.fail(first, "parameter %s has no type", param.Name)
	}
	if p.err != nil || r.unusable != nil {
		return
	}
	var fault string
	switch {
	case unknown != "":
		fault = "is " + unknown + ", which Go cannot pass"
	case param.Align > maxAlign || param.Align&(param.Align-1) != 0:
		fault = fmt.Sprintf("has alignment %d, not a power of two up to %d; pass it by pointer", param.Align, maxAlign)
	default:
		if r.entry.add(param); r.entry.ParamBytes <= maxParamBytes {
			return
		}
		fault = fmt.Sprintf("ends past the limit of %d bytes; pass it by pointer", maxParamBytes)
	}
	r.unusable = &paramError{p.m, first.start, fmt.Sprintf("parameter %s of entry %s %s", param.Name, r.name, fault)}
}

// paramType reads the words between .param and the name.
func (p *parser) paramType() (param Param, unknown string) {
	for strings.HasPrefix(p.token.text, ".") {
		word := p.take().text
		scalar, isType := scalarTypes[word]
		switch {
		case isType:
			param.Type, param.Kind, param.Size = word, scalar.kind, scalar.size
			param.Align = max(param.Align, scalar.size)
		case word == ".ptr":
			param.Pointer = true
		case word == ".align":
			// After .ptr, this and a state space describe what is pointed to.
			if align := p.positive(); !param.Pointer {
				param.Align = max(param.Align, align)
			}
		case !param.Pointer:
			unknown = word
		}
	}
	return param, unknown
}

// A paramError counts lines only when it is read: a module may hold very many.
type paramError struct {
	m      *Module
	offset int
	text   string
}

func (e *paramError) Error() string {
	return errorAt(e.m.name, e.m.source, e.offset, "%s", e.text).Error()
}
