// Package crypt is Salt's cryptography, for both ends: RSA keys and their PEM
// files, OAEP, PKCS#1 and X9.31, and the symmetric seal around every load.
package crypt

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"brine/internal/host/atomicfile"
)

// KeyBits is the size of the keys that Salt makes by default.
const KeyBits = 2048

// maxKeyBits bounds the work that a peer's key can ask of us.
const maxKeyBits = 16384

// PublicKey is the public half of an RSA key. It is safe for concurrent use.
type PublicKey struct{ rsa *rsa.PublicKey }

// PrivateKey is an RSA key. It is safe for concurrent use.
type PrivateKey struct {
	public *PublicKey
	rsa    *rsa.PrivateKey // nil in a weak key
	weak   []*weakPrime

	tok struct {
		once sync.Once
		text string
		err  error
	}
}

// GenerateKey makes a key of KeyBits, which takes about a tenth of a second.
func GenerateKey() (*PrivateKey, error) { return GenerateKeySized(KeyBits) }

// GenerateKeySized makes a key for Salt's keysize option.
func GenerateKeySized(bits int) (*PrivateKey, error) {
	if bits < KeyBits || bits > maxKeyBits {
		return nil, fmt.Errorf("a key must have %d to %d bits, not %d", KeyBits, maxKeyBits, bits)
	}
	key, err := rsa.GenerateKey(rand.Reader, bits)
	if err != nil {
		return nil, err
	}
	return &PrivateKey{public: &PublicKey{&key.PublicKey}, rsa: key}, nil
}

// ParsePrivateKey reads a PEM file in PKCS#1 or PKCS#8 form.
func ParsePrivateKey(text []byte) (*PrivateKey, error) {
	block, _ := pem.Decode(text)
	if block == nil {
		return nil, errors.New("not a PEM private key")
	}
	if block.Headers["DEK-Info"] != "" || block.Type == "ENCRYPTED PRIVATE KEY" {
		return nil, errors.New("private keys with a passphrase are not supported")
	}
	key, err := x509.ParsePKCS1PrivateKey(block.Bytes)
	if err != nil {
		parsed, _ := x509.ParsePKCS8PrivateKey(block.Bytes)
		if key, _ = parsed.(*rsa.PrivateKey); key == nil {
			return nil, fmt.Errorf("not an RSA private key: %w", err)
		}
	}
	if len(key.Primes) != 2 {
		return nil, errors.New("RSA keys with more than two primes are not supported")
	}
	return &PrivateKey{public: &PublicKey{&key.PublicKey}, rsa: key}, nil
}

// ParsePublicKey reads a PEM public key, as SubjectPublicKeyInfo or PKCS#1.
func ParsePublicKey(text string) (*PublicKey, error) {
	block, _ := pem.Decode([]byte(CleanKey(text)))
	if block == nil {
		return nil, errors.New("not a PEM public key")
	}
	parsed, err := x509.ParsePKIXPublicKey(block.Bytes)
	key, _ := parsed.(*rsa.PublicKey)
	if err != nil {
		key, _ = x509.ParsePKCS1PublicKey(block.Bytes)
	}
	if key == nil {
		return nil, errors.New("not an RSA public key")
	}
	if bits := key.N.BitLen(); bits < 1024 || bits > maxKeyBits || key.N.Bit(0) == 0 {
		return nil, fmt.Errorf("an unusable RSA public key of %d bits", bits)
	}
	return &PublicKey{key}, nil
}

// LoadOrCreateKey returns the key in dir/name.pem, making it if there is none,
// and sees that dir/name.pub exists.
func LoadOrCreateKey(dir, name string, bits int) (*PrivateKey, error) {
	path := filepath.Join(dir, name+".pem")
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		text, err = createKeyFile(path, bits)
	}
	if err != nil {
		return nil, err
	}
	key, err := ParsePrivateKey(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	publicPath := filepath.Join(dir, name+".pub")
	if _, err := os.Stat(publicPath); err == nil {
		return key, nil
	}
	return key, atomicfile.WriteSynced(publicPath, []byte(key.Public().PEM()+"\n"), 0o644)
}

// createKeyFile links the new file into place, so that of two processes that
// make a key at once, both end up with the same one.
func createKeyFile(path string, bits int) ([]byte, error) {
	key, err := GenerateKeySized(bits)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	draft := filepath.Join(filepath.Dir(path), ".new-"+rand.Text())
	defer os.Remove(draft)
	if err := atomicfile.WriteSynced(draft, key.PEM(), 0o400); err != nil {
		return nil, err
	}
	if err := os.Link(draft, path); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	return os.ReadFile(path)
}

// Public returns the key's public half.
func (k *PrivateKey) Public() *PublicKey { return k.public }

// PEM returns the key as Salt stores it. A weak key has no stored form and gives nil.
func (k *PrivateKey) PEM() []byte {
	if k.rsa == nil {
		return nil
	}
	return pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(k.rsa)})
}

// PEM returns the key as it travels: with no newline at the end.
func (k *PublicKey) PEM() string {
	der, _ := x509.MarshalPKIXPublicKey(k.rsa) // It fails only for other types of key.
	return strings.TrimSpace(string(pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: der})))
}

// Equal reports whether both are the same key.
func (k *PublicKey) Equal(other *PublicKey) bool { return other != nil && k.rsa.Equal(other.rsa) }

// CleanKey trims a PEM key and normalises its line ends, so that keys compare as text.
func CleanKey(text string) string {
	text = strings.TrimSpace(text)
	if strings.ContainsRune(text, '\r') {
		text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	}
	return text
}
