package crypt

import (
	"encoding/binary"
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
			var number []byte
			for range 1 + random.IntN(4) {
				number = binary.BigEndian.AppendUint64(number, word())
			}
			exponent := word()
			got := prime.power(prime.reduce(number), exponent) % prime.p
			if want := new(big.Int).Exp(new(big.Int).SetBytes(number), new(big.Int).SetUint64(exponent), new(big.Int).SetUint64(prime.p)); got != want.Uint64() {
				t.Fatalf("%x to the %x modulo %x gave %x", number, exponent, prime.p, got)
			}
		}
	}
}
