package trust

import (
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/base64"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"brine/internal/host/atomicfile"
	"brine/internal/wire/crypt"
	"brine/master/internal/keys"
)

const (
	sessionSecretBytes = 32
	// keyStringBytes is an AES-192 key and an HMAC-SHA256 key.
	keyStringBytes = 24 + 32
)

// member is an accepted minion, with all that is costly to work out about it.
type member struct {
	fingerprint [sha256.Size]byte
	public      *crypt.PublicKey
	session     *crypt.Key
	provenTok   atomic.Pointer[string]
}

// owns checks a request's tok, which is the same in every request of a minion.
func (m *member) owns(tok string) bool {
	if known := m.provenTok.Load(); known != nil && subtle.ConstantTimeCompare([]byte(*known), []byte(tok)) == 1 {
		return true
	}
	if m.public.VerifyTok([]byte(tok)) != nil {
		return false
	}
	m.provenTok.Store(&tok)
	return true
}

// members caches the accepted keys. Each use costs one stat, so that a key
// whose file has gone or changed stops working at once.
//
// A session key is derived from a secret, the id and the minion's public key.
// So a sign-in writes nothing, sessions outlive a restart as Salt's do, and
// whoever held an id before cannot read the replies to its next holder.
type members struct {
	store *keys.Store

	mu     sync.RWMutex
	secret []byte
	known  map[string]entry
}

type entry struct {
	*member
	file fs.FileInfo // nil if the file was too fresh for its time to prove anything
}

func newMembers(store *keys.Store) *members {
	return &members{store: store, known: map[string]entry{}}
}

func (m *members) find(id string) (*member, error) {
	file, err := m.store.Stat(keys.Accepted, id)
	if err != nil {
		return nil, fmt.Errorf("no key is accepted for %q", id)
	}
	m.mu.RLock()
	cached := m.known[id]
	m.mu.RUnlock()
	if cached.file != nil && os.SameFile(cached.file, file) && cached.file.ModTime().Equal(file.ModTime()) {
		return cached.member, nil
	}
	if !keys.Settled(file) {
		file = nil
	}
	pem, err := m.store.Read(keys.Accepted, id)
	if err != nil {
		return nil, err
	}
	return m.remember(id, crypt.CleanKey(pem), file)
}

func (m *members) remember(id, pem string, file fs.FileInfo) (*member, error) {
	fingerprint := sha256.Sum256([]byte(pem))
	m.mu.Lock()
	defer m.mu.Unlock()
	found := m.known[id].member
	if found == nil || found.fingerprint != fingerprint {
		public, err := crypt.ParsePublicKey(pem)
		if err != nil {
			return nil, fmt.Errorf("the accepted key of %q: %w", id, err)
		}
		derived, err := hkdf.Expand(sha256.New, m.secret, string(fingerprint[:])+id, keyStringBytes)
		if err != nil {
			return nil, err
		}
		session, err := crypt.ParseKey(base64.StdEncoding.EncodeToString(derived))
		if err != nil {
			return nil, err
		}
		found = &member{fingerprint: fingerprint, public: public, session: session}
	}
	m.known[id] = entry{found, file}
	return found, nil
}

// ForgetDeparted frees what is cached about minions whose keys are no longer accepted.
func (a *Authority) ForgetDeparted() error {
	accepted, err := a.config.Keys.AcceptedIDs()
	if err != nil {
		return err
	}
	m := a.members
	m.mu.Lock()
	defer m.mu.Unlock()
	kept := make(map[string]entry, len(m.known))
	for _, id := range accepted {
		if cached, ok := m.known[id]; ok {
			kept[id] = cached
		}
	}
	m.known = kept
	return nil
}

// RenewSessions changes every session key if their secret is missing or too
// old. Each minion then signs in again when its next request is refused.
func (a *Authority) RenewSessions() error {
	path := filepath.Join(a.config.SessionDir, ".secret")
	secret, _ := os.ReadFile(path)
	file, err := os.Stat(path)
	life := a.config.SessionLife
	if err != nil || len(secret) != sessionSecretBytes || life > 0 && a.config.Now().Sub(file.ModTime()) > life {
		secret = make([]byte, sessionSecretBytes)
		_, _ = rand.Read(secret) // It never fails.
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return err
		}
		if err := atomicfile.Write(path, secret, 0o600); err != nil {
			return err
		}
		if err := os.Chtimes(path, a.config.Now(), a.config.Now()); err != nil {
			return err
		}
	}
	m := a.members
	m.mu.Lock()
	defer m.mu.Unlock()
	if subtle.ConstantTimeCompare(m.secret, secret) == 0 {
		m.secret = secret
		clear(m.known)
	}
	return nil
}
