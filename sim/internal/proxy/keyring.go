package proxy

import (
	"cmp"
	"slices"
	"sync"

	"brine/internal/wire/crypt"
)

// A minion's job processes go on using the key that they were forked with, so a few old ones are kept.
const (
	keptSharedKeys  = 16
	keptSessionKeys = 4
)

// keyring holds the keys that minions were given through this proxy. A minion
// has no others, whatever the master's release and however it stores them, and
// a message's HMAC says for certain which one it is under.
type keyring struct {
	privateKey func(id string) *crypt.PrivateKey

	mu sync.RWMutex
	// The newest keys come first. The slices are replaced, never changed.
	shared   []*crypt.Key
	sessions map[string][]*crypt.Key
	// signature is the master's over the newest shared key, and saves decrypting that for each minion.
	signature string
}

func newKeyring(privateKey func(string) *crypt.PrivateKey) *keyring {
	return &keyring{privateKey: privateKey, sessions: map[string][]*crypt.Key{}}
}

// signIn is what it takes to read the reply to one.
type signIn struct {
	id     string
	cipher crypt.Cipher
}

// readSignIn returns nil for any other request.
func readSignIn(envelope []byte) *signIn {
	load := field(envelope, "load")
	if string(text(load, "cmd")) != "_auth" {
		return nil
	}
	return &signIn{string(text(load, "id")), crypt.Cipher(text(load, "enc_algo"))}
}

// learn takes the keys from a reply before the minion has it, and so before it can use them.
func (k *keyring) learn(request *signIn, reply []byte) {
	// From version 2 the result is packed and signed. Before, it is the reply itself.
	if signed := text(reply, "load"); signed != nil {
		reply = signed
	}
	hidden, signature := text(reply, "aes"), string(text(reply, "sig"))
	if k.privateKey == nil || hidden == nil {
		return
	}
	k.mu.RLock()
	known := signature != "" && signature == k.signature
	k.mu.RUnlock()
	var shared *crypt.Key
	if !known {
		shared = k.reveal(request, hidden)
	}
	session := k.reveal(request, text(reply, "session"))

	k.mu.Lock()
	defer k.mu.Unlock()
	if shared != nil {
		k.shared, k.signature = withNewest(shared, k.shared, keptSharedKeys), signature
	}
	if session != nil {
		k.sessions[request.id] = withNewest(session, k.sessions[request.id], keptSessionKeys)
	}
}

func (k *keyring) reveal(request *signIn, hidden []byte) *crypt.Key {
	if hidden == nil {
		return nil
	}
	private := k.privateKey(request.id)
	if private == nil {
		return nil
	}
	// Masters before 3006 use SHA-1 whatever the minion asks for.
	for _, cipher := range slices.Compact([]crypt.Cipher{cmp.Or(request.cipher, crypt.OAEPSHA1), crypt.OAEPSHA1}) {
		if secret, err := private.Decrypt(cipher, hidden); err == nil {
			key, _ := crypt.ParseKey(string(secret))
			return key
		}
	}
	return nil
}

func withNewest(key *crypt.Key, older []*crypt.Key, most int) []*crypt.Key {
	keys := []*crypt.Key{key}
	for _, old := range older {
		if len(keys) < most && old.Secret() != key.Secret() {
			keys = append(keys, old)
		}
	}
	return keys
}

// open returns the packed load, or nil. The sender is "" where the envelope names none.
func (k *keyring) open(sender string, sealed []byte) []byte {
	k.mu.RLock()
	candidates := [...][]*crypt.Key{k.sessions[sender], k.shared}
	k.mu.RUnlock()
	for _, keys := range candidates {
		for _, key := range keys {
			if load, err := key.OpenPacked(sealed, ""); err == nil {
				return load
			}
		}
	}
	return nil
}
