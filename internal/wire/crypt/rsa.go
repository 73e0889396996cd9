package crypt

import (
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"errors"
	"fmt"
)

// ErrSignature means that a signature is not the key's, or not of this message.
var ErrSignature = errors.New("the signature does not verify")

// Cipher is a value of Salt's encryption_algorithm (enc_algo on the wire).
// The empty one is Salt's default.
type Cipher string

// Signing is a value of Salt's signing_algorithm (sig_algo on the wire).
// The empty one is Salt's default.
type Signing string

// The algorithms that Salt knows.
const (
	OAEPSHA1    Cipher  = "OAEP-SHA1"
	OAEPSHA224  Cipher  = "OAEP-SHA224"
	PKCS1SHA1   Signing = "PKCS1v15-SHA1"
	PKCS1SHA224 Signing = "PKCS1v15-SHA224"
)

// Hash returns the cipher's hash, or an error if Salt has no such cipher.
func (c Cipher) Hash() (crypto.Hash, error) {
	switch c {
	case "", OAEPSHA1:
		return crypto.SHA1, nil
	case OAEPSHA224:
		return crypto.SHA224, nil
	}
	return 0, fmt.Errorf("unknown encryption algorithm %.40q: use %s or %s", c, OAEPSHA1, OAEPSHA224)
}

// Hash returns the algorithm's hash, or an error if Salt has no such algorithm.
func (s Signing) Hash() (crypto.Hash, error) {
	switch s {
	case "", PKCS1SHA1:
		return crypto.SHA1, nil
	case PKCS1SHA224:
		return crypto.SHA224, nil
	}
	return 0, fmt.Errorf("unknown signing algorithm %.40q: use %s or %s", s, PKCS1SHA1, PKCS1SHA224)
}

// Encrypt hides a short message, such as a key string, with OAEP.
func (k *PublicKey) Encrypt(cipher Cipher, message []byte) ([]byte, error) {
	hash, err := cipher.Hash()
	if err != nil {
		return nil, err
	}
	return rsa.EncryptOAEP(hash.New(), rand.Reader, k.rsa, message, nil)
}

// Decrypt undoes Encrypt.
func (k *PrivateKey) Decrypt(cipher Cipher, ciphertext []byte) ([]byte, error) {
	hash, err := cipher.Hash()
	if err != nil {
		return nil, err
	}
	if k.rsa == nil {
		return k.decryptWeakly(hash, ciphertext)
	}
	return rsa.DecryptOAEP(hash.New(), nil, k.rsa, ciphertext, nil)
}

// Sign makes a PKCS#1 v1.5 signature.
func (k *PrivateKey) Sign(signing Signing, message []byte) ([]byte, error) {
	hash, err := signing.Hash()
	if err != nil {
		return nil, err
	}
	if k.rsa == nil {
		return k.signWeakly(hash, message), nil
	}
	return rsa.SignPKCS1v15(nil, k.rsa, hash, digest(hash, message))
}

// Verify checks a signature made by Sign.
func (k *PublicKey) Verify(signing Signing, message, signature []byte) error {
	hash, err := signing.Hash()
	if err != nil {
		return err
	}
	if rsa.VerifyPKCS1v15(k.rsa, hash, digest(hash, message), signature) != nil {
		return ErrSignature
	}
	return nil
}
