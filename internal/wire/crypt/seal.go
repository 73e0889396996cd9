package crypt

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"

	"brine/internal/wire/pack"
)

const (
	aesKeySize  = 24
	hmacKeySize = 32
	// marker opens every plaintext. No pickle is involved.
	marker = "pickle::"
)

var (
	// ErrWrongKey means that a message was sealed under another key, or was damaged.
	ErrWrongKey = errors.New("message authentication failed")
	// ErrNonce means that a reply answers some other request.
	ErrNonce = errors.New("the reply does not carry the request's nonce")
)

// Key is a shared, session or one-off symmetric key. It is safe for concurrent use.
type Key struct {
	text  string
	block cipher.Block
	mac   []byte
}

// NewKey makes a random key.
func NewKey() *Key {
	key, _ := ParseKey(base64.StdEncoding.EncodeToString(randomBytes(aesKeySize + hmacKeySize)))
	return key
}

// ParseKey reads a key string.
func ParseKey(text string) (*Key, error) {
	raw, err := base64.StdEncoding.DecodeString(text)
	if err != nil || len(raw) != aesKeySize+hmacKeySize {
		return nil, fmt.Errorf("a key string must be %d bytes in base64", aesKeySize+hmacKeySize)
	}
	block, err := aes.NewCipher(raw[:aesKeySize])
	if err != nil {
		return nil, err
	}
	return &Key{text: text, block: block, mac: raw[aesKeySize:]}, nil
}

// Secret returns the key string, as it travels and is stored.
func (k *Key) Secret() string { return k.text }

// String keeps the key out of logs.
func (k *Key) String() string { return "(a secret key)" }

// NewNonce returns 32 random hex characters.
func NewNonce() string { return hex.EncodeToString(randomBytes(16)) }

func randomBytes(n int) []byte {
	b := make([]byte, n)
	_, _ = rand.Read(b) // It cannot fail.
	return b
}

// Seal packs and encrypts a value. Only replies, from version 2, have a nonce.
func (k *Key) Seal(v any, nonce string) ([]byte, error) {
	packed, err := pack.Encode(v)
	if err != nil {
		return nil, err
	}
	return k.SealPacked(packed, nonce), nil
}

// SealPacked is Seal for a value that is packed already.
func (k *Key) SealPacked(packed []byte, nonce string) []byte {
	length := len(marker) + len(nonce) + len(packed)
	padding := aes.BlockSize - length%aes.BlockSize
	out := make([]byte, aes.BlockSize, aes.BlockSize+length+padding+sha256.Size)
	_, _ = rand.Read(out)
	out = append(append(append(out, marker...), nonce...), packed...)
	for range padding {
		out = append(out, byte(padding))
	}
	cipher.NewCBCEncrypter(k.block, out[:aes.BlockSize]).CryptBlocks(out[aes.BlockSize:], out[aes.BlockSize:])
	return k.appendMAC(out, out)
}

// Open undoes Seal. Its error is ErrWrongKey, ErrNonce or wraps pack.ErrMalformed.
func (k *Key) Open(sealed []byte, nonce string) (any, error) {
	packed, err := k.OpenPacked(sealed, nonce)
	if err != nil {
		return nil, err
	}
	return pack.Decode(packed)
}

// OpenPacked undoes SealPacked. It leaves sealed as it is.
func (k *Key) OpenPacked(sealed []byte, nonce string) ([]byte, error) {
	end := len(sealed) - sha256.Size
	if end < 2*aes.BlockSize || end%aes.BlockSize != 0 || !hmac.Equal(k.appendMAC(nil, sealed[:end]), sealed[end:]) {
		return nil, ErrWrongKey
	}
	plain := make([]byte, end-aes.BlockSize)
	cipher.NewCBCDecrypter(k.block, sealed[:aes.BlockSize]).CryptBlocks(plain, sealed[aes.BlockSize:end])
	padding := int(plain[len(plain)-1])
	if padding == 0 || padding > aes.BlockSize {
		return nil, fmt.Errorf("%w: bad padding in a sealed message", pack.ErrMalformed)
	}
	plain, ok := bytes.CutPrefix(plain[:len(plain)-padding], []byte(marker))
	if !ok {
		return nil, fmt.Errorf("%w: a sealed message lacks its marker", pack.ErrMalformed)
	}
	if plain, ok = bytes.CutPrefix(plain, []byte(nonce)); !ok {
		return nil, ErrNonce
	}
	return plain, nil
}

func (k *Key) appendMAC(out, body []byte) []byte {
	mac := hmac.New(sha256.New, k.mac)
	mac.Write(body)
	return mac.Sum(out)
}
