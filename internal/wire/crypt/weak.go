package crypt

import (
	"bytes"
	"crypto"
	"crypto/rsa"
	"crypto/sha256"
	"encoding/binary"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
)

const (
	publicExponent = 65537
	primesPerKey   = KeyBits / 64
	poolSize       = 128
)

// WeakKeys derives keys that cost almost nothing to make or to use. Each is the
// product of 32 primes of one word, from a fixed pool. To a master it is an
// ordinary 2048-bit key, with the ordinary cost.
//
// ANYONE CAN WORK OUT THE PRIVATE HALF. They are for throwaway masters only.
type WeakKeys struct{ pool []*weakPrime }

type weakPrime struct {
	field
	exponent uint64 // The private exponent, modulo p-1.
}

// NewWeakKeys finds the pool: the largest primes that fit, so that any 32
// make a modulus of full length.
func NewWeakKeys() *WeakKeys {
	keys := &WeakKeys{}
	for candidate := uint64(math.MaxUint64); len(keys.pool) < poolSize; candidate -= 2 {
		if !new(big.Int).SetUint64(candidate).ProbablyPrime(0) {
			continue
		}
		if d := new(big.Int).ModInverse(big.NewInt(publicExponent), new(big.Int).SetUint64(candidate-1)); d != nil {
			keys.pool = append(keys.pool, &weakPrime{field{candidate}, d.Uint64()})
		}
	}
	return keys
}

// For returns the key of an id, which is always the same.
func (w *WeakKeys) For(id string) *PrivateKey {
	random := rand.NewChaCha8(sha256.Sum256([]byte(id)))
	primes := make([]*weakPrime, 0, primesPerKey)
	n, factor := big.NewInt(1), new(big.Int)
	for len(primes) < primesPerKey {
		if prime := w.pool[random.Uint64()%poolSize]; !slices.Contains(primes, prime) {
			primes = append(primes, prime)
			n.Mul(n, factor.SetUint64(prime.p))
		}
	}
	return &PrivateKey{public: &PublicKey{&rsa.PublicKey{N: n, E: publicExponent}}, weak: primes}
}

// exponentiateWeakly works modulo each prime, and joins the results by the Chinese remainder theorem.
func (k *PrivateKey) exponentiateWeakly(block []byte) []byte {
	// Each result is multiplied by the product of all the other primes, so it is first divided by that.
	sum, product := new(big.Int), big.NewInt(1)
	var term, word big.Int
	for _, prime := range k.weak {
		others := uint64(1)
		for _, other := range k.weak {
			if other != prime {
				others = prime.times(others, other.p)
			}
		}
		part := prime.times(prime.power(prime.reduce(block), prime.exponent), prime.inverse(others))
		term.Mul(product, word.SetUint64(part))
		sum.Add(sum.Mul(sum, word.SetUint64(prime.p)), &term)
		product.Mul(product, &word)
	}
	return sum.Mod(sum, product).FillBytes(make([]byte, len(block)))
}

// decryptWeakly is OAEP decoding (RFC 8017, 7.1.2) with no care for timing.
func (k *PrivateKey) decryptWeakly(hash crypto.Hash, ciphertext []byte) ([]byte, error) {
	if len(ciphertext) != k.public.rsa.Size() {
		return nil, rsa.ErrDecryption
	}
	block := k.exponentiateWeakly(ciphertext)
	seed, data := block[1:1+hash.Size()], block[1+hash.Size():]
	unmask(hash, seed, data)
	unmask(hash, data, seed)
	padded, labelled := bytes.CutPrefix(data, digest(hash, nil))
	message, marked := bytes.CutPrefix(bytes.TrimLeft(padded, "\x00"), []byte{1})
	if block[0] != 0 || !labelled || !marked {
		return nil, rsa.ErrDecryption
	}
	return message, nil
}

// unmask XORs target with MGF1 of seed.
func unmask(hash crypto.Hash, target, seed []byte) {
	for counter := uint32(0); len(target) > 0; counter++ {
		mask := digest(hash, binary.BigEndian.AppendUint32(slices.Clip(seed), counter))
		n := min(len(mask), len(target))
		for i := range n {
			target[i] ^= mask[i]
		}
		target = target[n:]
	}
}

// signWeakly is PKCS#1 v1.5 signing (RFC 8017, 9.2).
func (k *PrivateKey) signWeakly(hash crypto.Hash, message []byte) []byte {
	digestInfo := "\x30\x21\x30\x09\x06\x05\x2b\x0e\x03\x02\x1a\x05\x00\x04\x14"
	if hash == crypto.SHA224 {
		digestInfo = "\x30\x2d\x30\x0d\x06\x09\x60\x86\x48\x01\x65\x03\x04\x02\x04\x05\x00\x04\x1c"
	}
	tail := append([]byte("\x00"+digestInfo), digest(hash, message)...)
	filler := bytes.Repeat([]byte{0xFF}, k.public.rsa.Size()-len(tail)-2)
	return k.exponentiateWeakly(slices.Concat([]byte{0, 1}, filler, tail))
}
