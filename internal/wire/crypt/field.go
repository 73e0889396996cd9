package crypt

import (
	"encoding/binary"
	"math/big"
	"math/bits"
)

// residue is a number below 2^256, with its lowest word first. It stands for itself modulo a prime that is a small gap
// below that. Such a prime needs no division, which makes a power several times quicker than it is in math/big.
type residue [4]uint64

func residueOf(n *big.Int) (r residue) {
	var text [32]byte
	n.FillBytes(text[:])
	for i := range r {
		r[i] = binary.BigEndian.Uint64(text[24-8*i:])
	}
	return r
}

func (r residue) into(n *big.Int) *big.Int {
	var text [32]byte
	for i := range r {
		binary.BigEndian.PutUint64(text[24-8*i:], r[i])
	}
	return n.SetBytes(text[:])
}

// mulAdd returns a*b + c + d, which always fits in two words.
func mulAdd(a, b, c, d uint64) (high, low uint64) {
	high, low = bits.Mul64(a, b)
	low, carry := bits.Add64(low, c, 0)
	high, _ = bits.Add64(high, 0, carry)
	low, carry = bits.Add64(low, d, 0)
	high, _ = bits.Add64(high, 0, carry)
	return high, low
}

// times folds the high half of the product into the low, as 2^256 is worth the gap.
func (r *residue) times(by *residue, gap uint64) {
	var wide [8]uint64
	var carry uint64
	for i, word := range r {
		carry, wide[i] = mulAdd(word, by[0], wide[i], 0)
		carry, wide[i+1] = mulAdd(word, by[1], wide[i+1], carry)
		carry, wide[i+2] = mulAdd(word, by[2], wide[i+2], carry)
		wide[i+4], wide[i+3] = mulAdd(word, by[3], wide[i+3], carry)
	}
	carry, r[0] = mulAdd(wide[4], gap, wide[0], 0)
	carry, r[1] = mulAdd(wide[5], gap, wide[1], carry)
	carry, r[2] = mulAdd(wide[6], gap, wide[2], carry)
	carry, r[3] = mulAdd(wide[7], gap, wide[3], carry)
	for carry != 0 {
		r[0], carry = bits.Add64(r[0], carry*gap, 0)
		r[1], carry = bits.Add64(r[1], 0, carry)
		r[2], carry = bits.Add64(r[2], 0, carry)
		r[3], carry = bits.Add64(r[3], 0, carry)
	}
}

// power takes the exponent four bits at a time.
func (r residue) power(exponent residue, gap uint64) residue {
	powers := [16]residue{{1}}
	for i := 1; i < len(powers); i++ {
		powers[i] = powers[i-1]
		powers[i].times(&r, gap)
	}
	result := residue{1}
	for bit := 252; bit >= 0; bit -= 4 {
		for range 4 {
			result.times(&result, gap)
		}
		result.times(&powers[exponent[bit/64]>>(bit%64)&15], gap)
	}
	return result
}
