package numbers

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
)

const (
	maxToken          = 4096
	maxExponentDigits = 18
)

var (
	errSyntax   = errors.New("is not a number")
	errComma    = errors.New("is not a number: write a decimal comma as a point, drop thousands separators, and put white space between numbers")
	errLength   = fmt.Errorf("is longer than %d bytes", maxToken)
	errExponent = fmt.Errorf("has an exponent of more than %d digits", maxExponentDigits)
)

// A class orders numbers before their digits are looked at.
type class int

const (
	notANumber class = iota
	minusInfinity
	negative
	zero
	positive
	plusInfinity
)

// A decimal is the exact value of a token. If it is negative or positive, its
// magnitude is 0.DIGITS × 10^exponent, where DIGITS is whole and then fraction,
// and does not start with a zero.
type decimal struct {
	class           class
	exponent        int64
	whole, fraction []byte
}

// parse sets d to the value of a token that is not empty.
func (d *decimal) parse(token []byte) (err error) {
	d.exponent = 0
	if len(token) > maxToken {
		return errLength
	}
	minus, unsigned := cutSign(token)
	whole, rest := cutDigits(unsigned)
	var fraction []byte
	if len(rest) > 0 && rest[0] == '.' {
		fraction, rest = cutDigits(rest[1:])
	}
	if len(whole)+len(fraction) == 0 {
		d.class, err = parseWord(unsigned, minus)
	} else if len(rest) > 0 {
		d.exponent, err = parseExponent(rest)
	}
	if err != nil && bytes.IndexByte(token, ',') >= 0 {
		err = errComma
	}
	if err != nil || len(whole)+len(fraction) == 0 {
		return err
	}

	d.whole, d.fraction = trimZeros(whole), fraction
	if len(d.whole) == 0 {
		d.fraction = trimZeros(fraction)
	}
	d.exponent += int64(len(d.whole) + len(d.fraction) - len(fraction))
	switch {
	case len(d.whole)+len(d.fraction) == 0:
		d.class = zero
	case minus:
		d.class = negative
	default:
		d.class = positive
	}
	return nil
}

func cutSign(s []byte) (minus bool, rest []byte) {
	if len(s) > 0 && (s[0] == '-' || s[0] == '+') {
		return s[0] == '-', s[1:]
	}
	return false, s
}

func trimZeros(s []byte) []byte {
	for len(s) > 0 && s[0] == '0' {
		s = s[1:]
	}
	return s
}

func cutDigits(s []byte) (digits, rest []byte) {
	i := 0
	for i < len(s) && s[i]-'0' <= 9 {
		i++
	}
	return s[:i], s[i:]
}

func parseWord(word []byte, minus bool) (class, error) {
	switch {
	case bytes.EqualFold(word, []byte("nan")):
		return notANumber, nil
	case !bytes.EqualFold(word, []byte("inf")) && !bytes.EqualFold(word, []byte("infinity")):
		return 0, errSyntax
	case minus:
		return minusInfinity, nil
	}
	return plusInfinity, nil
}

func parseExponent(s []byte) (int64, error) {
	minus, unsigned := cutSign(s[1:])
	digits, rest := cutDigits(unsigned)
	if s[0]|0x20 != 'e' || len(digits) == 0 || len(rest) > 0 {
		return 0, errSyntax
	}
	if len(digits) > maxExponentDigits {
		return 0, errExponent
	}
	if minus {
		return -appendDigits(0, digits), nil
	}
	return appendDigits(0, digits), nil
}

func appendDigits(n int64, digits []byte) int64 {
	for _, c := range digits {
		n = 10*n + int64(c-'0')
	}
	return n
}

// compare orders decimals by exact value, with NaN first.
func (d *decimal) compare(e *decimal) int {
	if d.class != e.class || d.class != negative && d.class != positive {
		return cmp.Compare(d.class, e.class)
	}
	if d.class == negative {
		d, e = e, d
	}
	order := cmp.Compare(d.exponent, e.exponent)
	for i := 0; order == 0 && i < max(len(d.whole)+len(d.fraction), len(e.whole)+len(e.fraction)); i++ {
		order = cmp.Compare(d.digit(i), e.digit(i))
	}
	return order
}

func (d *decimal) digit(i int) byte {
	if i < len(d.whole) {
		return d.whole[i]
	}
	if i -= len(d.whole); i < len(d.fraction) {
		return d.fraction[i]
	}
	return '0'
}

// rank gives an integer that never decreases as the value grows. It is made of
// the exponent and the leading digits, so close or extreme values share a rank.
func (d *decimal) rank() int64 {
	const digits, perExponent, exponents = 16, 1e16, 400
	magnitude := int64(2 * exponents * perExponent)
	switch {
	case d.class == zero || d.exponent < -exponents:
		return 0
	case (d.class == negative || d.class == positive) && d.exponent < exponents:
		magnitude = d.exponent + exponents
		whole := d.whole[:min(len(d.whole), digits)]
		fraction := d.fraction[:min(len(d.fraction), digits-len(whole))]
		magnitude = appendDigits(appendDigits(magnitude, whole), fraction)
		magnitude *= int64(math.Pow10(digits - len(whole) - len(fraction)))
	}
	if d.class < zero {
		return -magnitude
	}
	return magnitude
}
