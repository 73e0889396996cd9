package crypt

import (
	"bytes"
	"crypto"
	"crypto/rsa"
	"crypto/sha256"
	"encoding/binary"
	"math/big"
	"math/rand/v2"
	"slices"
)

const (
	publicExponent = 65537
	primesPerKey   = 8
	poolSize       = 128
)

// WeakKeys derives keys that cost almost nothing to make and a fraction of the
// usual to use. Each is the product of eight small primes from a fixed pool. To
// a master it is an ordinary 2048-bit key, with the ordinary cost.
//
// ANYONE CAN WORK OUT THE PRIVATE HALF. They are for throwaway masters only.
type WeakKeys struct{ pool []*weakPrime }

type weakPrime struct {
	p        *big.Int
	gap      uint64  // How far p is below 2^256.
	exponent residue // The private exponent, modulo p-1.
}

// NewWeakKeys finds the pool: the largest primes that fit, so that any eight
// make a modulus of full length.
func NewWeakKeys() *WeakKeys {
	one, e := big.NewInt(1), big.NewInt(publicExponent)
	candidate := new(big.Int).Lsh(one, KeyBits/primesPerKey)
	candidate.Sub(candidate, one)
	keys := &WeakKeys{}
	for ; len(keys.pool) < poolSize; candidate.Sub(candidate, big.NewInt(2)) {
		if !candidate.ProbablyPrime(0) {
			continue
		}
		if d := new(big.Int).ModInverse(e, new(big.Int).Sub(candidate, one)); d != nil {
			keys.pool = append(keys.pool, &weakPrime{p: new(big.Int).Set(candidate), gap: -residueOf(candidate)[0], exponent: residueOf(d)})
		}
	}
	return keys
}

// For returns the key of an id, which is always the same.
func (w *WeakKeys) For(id string) *PrivateKey {
	random := rand.NewChaCha8(sha256.Sum256([]byte(id)))
	primes := make([]*weakPrime, 0, primesPerKey)
	n := big.NewInt(1)
	for len(primes) < primesPerKey {
		if prime := w.pool[random.Uint64()%poolSize]; !slices.Contains(primes, prime) {
			primes = append(primes, prime)
			n.Mul(n, prime.p)
		}
	}
	return &PrivateKey{public: &PublicKey{&rsa.PublicKey{N: n, E: publicExponent}}, weak: primes}
}

// exponentiateWeakly joins the result modulo each prime by Garner's method.
func (k *PrivateKey) exponentiateWeakly(block []byte) []byte {
	c := new(big.Int).SetBytes(block)
	result, product := new(big.Int), big.NewInt(1)
	var part, inverse big.Int
	for _, prime := range k.weak {
		residueOf(part.Mod(c, prime.p)).power(prime.exponent, prime.gap).into(&part)
		inverse.ModInverse(inverse.Mod(product, prime.p), prime.p)
		part.Mod(part.Mul(part.Sub(&part, result), &inverse), prime.p)
		result.Add(result, part.Mul(&part, product))
		product.Mul(product, prime.p)
	}
	return result.FillBytes(make([]byte, len(block)))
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
