package crypt

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"math/big"

	"filippo.io/bigmod"
)

// tokMessage is what every minion signs to prove who it is.
const tokMessage = "salt"

// Tok returns the minion's "tok" field. It never changes, so minions that share a key sign it once.
func (k *PrivateKey) Tok() (string, error) {
	k.tok.once.Do(func() {
		signed, err := k.SignX931([]byte(tokMessage))
		k.tok.text, k.tok.err = string(signed), err
	})
	return k.tok.text, k.tok.err
}

// VerifyTok checks a "tok" field against the minion's accepted key.
func (k *PublicKey) VerifyTok(tok []byte) error { return k.VerifyX931([]byte(tokMessage), tok) }

// SignKeyString returns the inner "sig" of a sign-in reply, which vouches for
// the shared key. It is the same for every minion, so keep it.
func (k *PrivateKey) SignKeyString(key string) ([]byte, error) { return k.SignX931(hexDigest(key)) }

// VerifyKeyString checks a signature made by SignKeyString.
func (k *PublicKey) VerifyKeyString(key string, signature []byte) error {
	return k.VerifyX931(hexDigest(key), signature)
}

func hexDigest(key string) []byte {
	sum := sha256.Sum256([]byte(key))
	return hex.AppendEncode(nil, sum[:])
}

// SignX931 signs a short message as Salt does: X9.31 padding with no hash.
func (k *PrivateKey) SignX931(message []byte) ([]byte, error) {
	block, err := k.public.x931Block(message)
	if err != nil {
		return nil, err
	}
	raw, err := k.exponentiate(block)
	if err != nil {
		return nil, err
	}
	signature := new(big.Int).SetBytes(raw)
	if other := new(big.Int).Sub(k.public.rsa.N, signature); other.Cmp(signature) < 0 {
		signature = other
	}
	signature.FillBytes(raw)
	// A fault in one half of the CRT would give away a prime.
	if k.rsa != nil && k.public.VerifyX931(message, raw) != nil {
		return nil, errors.New("the private key made a bad signature")
	}
	return raw, nil
}

// VerifyX931 checks a signature made by SignX931.
func (k *PublicKey) VerifyX931(message, signature []byte) error {
	block, err := k.x931Block(message)
	if err != nil {
		return err
	}
	if len(signature) > len(block) {
		return ErrSignature
	}
	recovered, want := new(big.Int).SetBytes(signature), new(big.Int).SetBytes(block)
	recovered.Exp(recovered, big.NewInt(int64(k.rsa.E)), k.rsa.N)
	if recovered.Cmp(want) != 0 && recovered.Sub(k.rsa.N, recovered).Cmp(want) != 0 {
		return ErrSignature
	}
	return nil
}

func (k *PublicKey) x931Block(message []byte) ([]byte, error) {
	filler := k.rsa.Size() - len(message) - 3
	if filler < 0 {
		return nil, fmt.Errorf("%d bytes are too many to sign with this key", len(message))
	}
	return bytes.Join([][]byte{{0x6B}, bytes.Repeat([]byte{0xBB}, filler), {0xBA}, message, {0xCC}}, nil), nil
}

// exponentiate is the raw private operation, which crypto/rsa does not offer.
func (k *PrivateKey) exponentiate(block []byte) ([]byte, error) {
	if k.rsa == nil {
		return k.exponentiateWeakly(block), nil
	}
	n, errN := bigmod.NewModulus(k.rsa.N.Bytes())
	p, errP := bigmod.NewModulus(k.rsa.Primes[0].Bytes())
	q, errQ := bigmod.NewModulus(k.rsa.Primes[1].Bytes())
	if err := errors.Join(errN, errP, errQ); err != nil {
		return nil, err
	}
	c, errC := bigmod.NewNat().SetBytes(block, n)
	qInverse, errI := bigmod.NewNat().SetBytes(k.rsa.Precomputed.Qinv.Bytes(), p)
	if err := errors.Join(errC, errI); err != nil {
		return nil, err
	}
	modP := bigmod.NewNat().Exp(bigmod.NewNat().Mod(c, p), k.rsa.Precomputed.Dp.Bytes(), p)
	modQ := bigmod.NewNat().Exp(bigmod.NewNat().Mod(c, q), k.rsa.Precomputed.Dq.Bytes(), q)
	// Garner's formula: modQ + q * ((modP - modQ) / q mod p).
	result := modP.Sub(bigmod.NewNat().Mod(modQ, p), p).Mul(qInverse, p).ExpandFor(n)
	return result.Mul(bigmod.NewNat().Mod(q.Nat(), n), n).Add(modQ.ExpandFor(n), n).Bytes(n), nil
}
