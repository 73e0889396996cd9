package crypt

import (
	"errors"
	"strings"
	"testing"

	"brine/internal/py/value"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func bothKinds() map[string]*PrivateKey {
	return map[string]*PrivateKey{"strong": must(GenerateKey()), "weak": NewWeakKeys().For("web-1")}
}

func TestPrivateOperationsAgreeWithThePublicKey(t *testing.T) {
	for name, key := range bothKinds() {
		public := must(ParsePublicKey(strings.ReplaceAll(key.Public().PEM(), "\n", "\r\n") + "\n"))
		if public.rsa.N.BitLen() != KeyBits {
			t.Errorf("%s: %d bits", name, public.rsa.N.BitLen())
		}
		for _, cipher := range []Cipher{"", OAEPSHA224} {
			hidden := must(public.Encrypt(cipher, []byte("\x00\x01secret")))
			if got := must(key.Decrypt(cipher, hidden)); string(got) != "\x00\x01secret" {
				t.Errorf("%s %s: decrypted %q", name, cipher, got)
			}
			hidden[9]++
			if _, err := key.Decrypt(cipher, hidden); err == nil {
				t.Errorf("%s %s: decrypted a damaged message", name, cipher)
			}
		}
		for _, signing := range []Signing{"", PKCS1SHA224} {
			signature := must(key.Sign(signing, []byte("a")))
			if public.Verify(signing, []byte("a"), signature) != nil || public.Verify(signing, []byte("b"), signature) == nil {
				t.Errorf("%s %s: the signature is not of exactly its message", name, signing)
			}
		}
		if tok := []byte(must(key.Tok())); public.VerifyTok(tok) != nil || public.VerifyKeyString("k", tok) == nil {
			t.Errorf("%s: the tok is not of exactly its message", name)
		}
	}
}

func TestOpenRefusesTheWrongKeyNonceOrBytes(t *testing.T) {
	key, nonce, load := NewKey(), NewNonce(), value.NewMap("a", "\xff")
	sealed := must(key.Seal(load, nonce))
	if got := must(must(ParseKey(key.Secret())).Open(sealed, nonce)); !value.Equal(got, load) {
		t.Errorf("opened %v", got)
	}
	if _, err := NewKey().Open(sealed, nonce); !errors.Is(err, ErrWrongKey) {
		t.Errorf("another key: %v", err)
	}
	if _, err := key.Open(sealed, NewNonce()); !errors.Is(err, ErrNonce) {
		t.Errorf("another nonce: %v", err)
	}
	for n := range sealed {
		if _, err := key.Open(sealed[:n], nonce); !errors.Is(err, ErrWrongKey) {
			t.Errorf("cut to %d bytes: %v", n, err)
		}
	}
}

func TestAKeyIsMadeOnceAndKept(t *testing.T) {
	dir := t.TempDir()
	first, second := must(LoadOrCreateKey(dir, "minion", KeyBits)), must(LoadOrCreateKey(dir, "minion", KeyBits))
	if !first.Public().Equal(second.Public()) {
		t.Error("the second call made another key")
	}
}

func FuzzParsePublicKey(f *testing.F) {
	f.Add(NewWeakKeys().For("a").Public().PEM())
	f.Fuzz(func(t *testing.T, text string) {
		if key, err := ParsePublicKey(text); err == nil && !key.Equal(must(ParsePublicKey(key.PEM()))) {
			t.Error("the key changed on its way through PEM")
		}
	})
}

func BenchmarkDecrypt(b *testing.B) {
	for name, key := range bothKinds() {
		hidden := must(key.Public().Encrypt("", []byte("secret")))
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				must(key.Decrypt("", hidden))
			}
		})
	}
}
