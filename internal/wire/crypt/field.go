package crypt

import (
	"encoding/binary"
	"math/bits"
)

// field is arithmetic modulo a prime that is a small gap below 2^64, which needs no division.
// A result stands for itself modulo the prime, and may be above it.
type field struct{ p uint64 }

// fold brings two words down to one, as 2^64 is worth the gap.
func (f field) fold(high, low uint64) uint64 {
	for high != 0 {
		over, under := bits.Mul64(high, -f.p)
		low, high = bits.Add64(low, under, 0)
		high += over
	}
	return low
}

// reduce takes a big-endian number of whole words.
func (f field) reduce(number []byte) (rest uint64) {
	for ; len(number) > 0; number = number[8:] {
		rest = f.fold(rest, binary.BigEndian.Uint64(number))
	}
	return rest
}

func (f field) times(a, b uint64) uint64 { return f.fold(bits.Mul64(a, b)) }

func (f field) power(base, exponent uint64) uint64 {
	result := uint64(1)
	for ; exponent != 0; exponent >>= 1 {
		if exponent&1 != 0 {
			result = f.times(result, base)
		}
		base = f.times(base, base)
	}
	return result
}

func (f field) inverse(a uint64) uint64 { return f.power(a, f.p-2) }
