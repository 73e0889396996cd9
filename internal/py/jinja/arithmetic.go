package jinja

import (
	"math"
	"math/big"
	"slices"
	"strings"
)

func (r *run) operate(operator string, a, b any) any {
	if isNumber(a) && isNumber(b) {
		if operator == "**" {
			r.work(callSteps)
		}
		return arithmetic(operator, a, b)
	}
	left, isSequence := sequenceOf(a)
	format, isPlainText := a.(string)
	switch alike := typeName(a) == typeName(b); {
	case operator == "%" && isPlainText:
		return r.percent(format, b)
	case operator == "+" && alike && typeName(a) == "str":
		return r.addTexts(a, b)
	case operator == "+" && alike && isSequence:
		r.allocate(sizeOf(a) + sizeOf(b))
		return sameSequence(a, slices.Concat(left, r.items(b)))
	case operator == "*" && isNumber(b):
		return r.repeat(a, asInt(b))
	case operator == "*" && isNumber(a):
		return r.repeat(b, asInt(a))
	}
	panic(errorf("unsupported operand type(s) for %s: '%s' and '%s'", operator, typeName(defined(a)), typeName(defined(b))))
}

func (r *run) addTexts(a, b any) any {
	r.allocate(sizeOf(a) + sizeOf(b))
	x, xPlain := a.(string)
	y, yPlain := b.(string)
	if xPlain && yPlain {
		return x + y
	}
	return r.made(r.escapeHTML(a) + r.escapeHTML(b))
}

func (r *run) repeat(v any, times int) any {
	times = max(times, 0)
	r.reserve(times, sizeOf(v))
	if text, ok := textOf(v); ok {
		return r.made(sameText(v, strings.Repeat(text, times)))
	}
	return r.made(sameSequence(v, slices.Repeat(as(v, "text or a list to repeat", sequenceOf), times)))
}

func arithmetic(operator string, a, b any) any {
	for _, operand := range []any{a, b} {
		if _, huge := operand.(uint64); huge {
			panic(overflow())
		}
	}
	if asFloat(b) == 0 && (operator[0] == '/' || operator == "%") || operator == "**" && asFloat(a) == 0 && asFloat(b) < 0 {
		failf("division by zero")
	}
	x, xWhole := intOf(a)
	y, yWhole := intOf(b)
	switch {
	case !xWhole || !yWhole || operator == "**" && y < 0:
		return floatArithmetic(operator, asFloat(a), asFloat(b))
	case operator == "/":
		quotient, _ := big.NewRat(x, y).Float64()
		return math.Copysign(quotient, float64(x)/float64(y))
	}
	return intArithmetic(operator, x, y)
}

func intArithmetic(operator string, x, y int64) int64 {
	n, m := big.NewInt(x), big.NewInt(y)
	switch operator {
	case "+":
		n.Add(n, m)
	case "-":
		n.Sub(n, m)
	case "*":
		n.Mul(n, m)
	case "**":
		if y > 64 && (x > 1 || x < -1) {
			panic(overflow())
		}
		n.Exp(n, m, nil)
	default:
		// Python rounds the quotient down, and Go towards zero.
		remainder := x % y
		if n.Quo(n, m); remainder != 0 && (remainder < 0) != (y < 0) {
			n.Sub(n, big.NewInt(1))
			remainder += y
		}
		if operator == "%" {
			return remainder
		}
	}
	if !n.IsInt64() {
		panic(overflow())
	}
	return n.Int64()
}

func floatArithmetic(operator string, x, y float64) float64 {
	switch operator {
	case "+":
		return x + y
	case "-":
		return x - y
	case "*":
		return x * y
	case "/":
		return x / y
	case "**":
		return power(x, y)
	}
	remainder := math.Mod(x, y)
	quotient := (x - remainder) / y
	if remainder != 0 && (remainder < 0) != (y < 0) {
		remainder += y
		quotient--
	}
	if operator == "%" {
		return math.Copysign(remainder, y)
	}
	return math.Copysign(math.Round(quotient), x/y)
}

// power computes the cases that it can round correctly. math.Pow is often off in the last digit.
func power(x, y float64) float64 {
	const precision, largestExponent = 256, 1024
	if y == 0.5 && x >= 0 {
		return math.Sqrt(x)
	}
	if y != math.Trunc(y) || math.Abs(y) > largestExponent || math.IsNaN(x) {
		failf("of the powers of floats, only 0.5 and whole ones up to %d are supported", largestExponent)
	}
	product := big.NewFloat(1).SetPrec(precision)
	for range int(math.Abs(y)) {
		product.Mul(product, big.NewFloat(x))
	}
	if y < 0 {
		product.Quo(big.NewFloat(1), product)
	}
	result, _ := product.Float64()
	if math.IsInf(result, 0) {
		failf("numerical result out of range")
	}
	return result
}
