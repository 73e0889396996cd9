package channel

import (
	"sync"

	"brine/internal/wire/crypt"
)

// What Shared remembers at most. A miss costs only the work of doing it again.
const (
	maxSharedKeys      = 64
	maxSharedPublishes = 256
	maxSharedBytes     = 32 << 20
)

// Shared holds what the minions of one process would each work out alike:
// masters' keys, and recent publishes. The zero Shared is ready for use.
type Shared struct {
	mu        sync.Mutex
	masters   map[string]*crypt.PublicKey
	keys      map[signedKey]*crypt.Key
	publishes map[publishKey]func() (*Publish, error)
	order     []publishKey
	bytes     int
}

type signedKey struct {
	master            *crypt.PublicKey
	secret, signature string
}

// publishKey holds the whole message, so that one minion's damaged copy is
// never mistaken for the others' sound ones.
type publishKey struct {
	key     *crypt.Key
	signer  *crypt.PublicKey // nil unless the signature has to verify
	message string
}

func (s *Shared) masterKey(text string) (*crypt.PublicKey, error) {
	return remember(&s.mu, &s.masters, text, func() (*crypt.PublicKey, error) { return crypt.ParsePublicKey(text) })
}

// sharedKey returns the key, once the master's signature has vouched for it.
func (s *Shared) sharedKey(master *crypt.PublicKey, secret, signature string) (*crypt.Key, error) {
	return remember(&s.mu, &s.keys, signedKey{master, secret, signature}, func() (*crypt.Key, error) {
		if err := master.VerifyKeyString(secret, []byte(signature)); err != nil {
			return nil, err
		}
		return crypt.ParseKey(secret)
	})
}

func remember[K comparable, V any](mu *sync.Mutex, known *map[K]V, key K, compute func() (V, error)) (V, error) {
	mu.Lock()
	defer mu.Unlock()
	if v, ok := (*known)[key]; ok {
		return v, nil
	}
	v, err := compute()
	if err != nil {
		return v, err
	}
	if *known == nil || len(*known) >= maxSharedKeys {
		*known = map[K]V{}
	}
	(*known)[key] = v
	return v, nil
}

// publish opens a message once for all who got the very same bytes.
func (s *Shared) publish(key *crypt.Key, signer *crypt.PublicKey, message []byte) (*Publish, error) {
	s.mu.Lock()
	open := s.publishes[publishKey{key, signer, string(message)}]
	if open == nil {
		open = sync.OnceValues(func() (*Publish, error) { return openPublish(key, signer, message) })
		s.keep(publishKey{key, signer, string(message)}, open)
	}
	s.mu.Unlock()
	return open()
}

func (s *Shared) keep(id publishKey, open func() (*Publish, error)) {
	if s.publishes == nil {
		s.publishes = map[publishKey]func() (*Publish, error){}
	}
	s.publishes[id], s.order, s.bytes = open, append(s.order, id), s.bytes+len(id.message)
	for len(s.order) > maxSharedPublishes || (s.bytes > maxSharedBytes && len(s.order) > 1) {
		s.bytes -= len(s.order[0].message)
		delete(s.publishes, s.order[0])
		s.order[0], s.order = publishKey{}, s.order[1:]
	}
}
