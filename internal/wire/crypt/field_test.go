package crypt

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"
)

func TestPowersAreThoseOfMathBig(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	// Words at their ends make every carry happen.
	word := func() uint64 {
		return []uint64{0, 1, math.MaxUint64, math.MaxUint64 - 1, random.Uint64()}[random.IntN(5)]
	}
	for _, prime := range NewWeakKeys().pool {
		for range 10 {
			base, exponent := residue{word(), word(), word(), word()}, residue{word(), word(), word(), word()}
			got := base.power(exponent, prime.gap).into(new(big.Int))
			if want := new(big.Int).Exp(base.into(new(big.Int)), exponent.into(new(big.Int)), prime.p); got.Mod(got, prime.p).Cmp(want) != 0 {
				t.Fatalf("%x to the %x modulo %x gave %x", base, exponent, prime.p, got)
			}
		}
	}
}
