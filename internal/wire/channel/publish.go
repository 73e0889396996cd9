package channel

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"brine/internal/py/value"
	"brine/internal/wire/crypt"
	"brine/internal/wire/pack"
	"brine/internal/wire/transport"
)

// ErrReplayed is a publish whose serial number is not above the last one's.
var ErrReplayed = errors.New("a publish came twice or out of order")

// Publish is a decoded job, which the minions of one process may share.
type Publish struct {
	// Load is the job. Read only.
	Load *value.Map
	// Size is its packed length.
	Size int

	derived sync.Map
}

// Derive returns what compute makes of the publish, working it out once for each key.
func Derive[T any](publish *Publish, key any, compute func(load *value.Map) T) T {
	known, ok := publish.derived.Load(key)
	if !ok {
		known, _ = publish.derived.LoadOrStore(key, sync.OnceValue(func() T { return compute(publish.Load) }))
	}
	return known.(func() T)()
}

// Subscribe connects to the publish port, signing in first if it never has.
// Pass what the subscription receives to Open.
func (s *Session) Subscribe(ctx context.Context) (*transport.Subscription, error) {
	creds, err := s.credentials(ctx)
	if err != nil {
		return nil, err
	}
	s.reading.Store(creds)
	options := transport.SubscribeOptions{ID: s.identity.ID, Filtering: s.options.Filtering}
	if s.options.Transport == transport.TCP {
		if options.Registration, err = s.registration(creds); err != nil {
			return nil, err
		}
	}
	port := s.address.PublishPort
	if port == 0 {
		port = creds.publishPort
	}
	subscription, err := transport.Subscribe(ctx, s.endpoint(port), options)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNoAnswer, err)
	}
	return subscription, nil
}

func (s *Session) registration(creds *credentials) ([]byte, error) {
	tok, err := s.identity.Key.Tok()
	if err != nil {
		return nil, err
	}
	sealed, err := creds.shared.Seal(value.NewMap("id", s.identity.ID, "tok", tok), "")
	if err != nil {
		return nil, err
	}
	envelope := value.NewMap("enc", "aes", "load", string(sealed))
	if creds.dialect != V0 {
		envelope.Set("version", int(creds.dialect))
	}
	return pack.Encode(envelope)
}

// OpenAtOnce is Open for the usual case. It never waits, and returns nil where Open has more to do.
func (s *Session) OpenAtOnce(message []byte) *Publish {
	creds := s.current.Load()
	if publish, err := s.open(creds, message); err == nil && s.advance(creds, publish) {
		return publish
	}
	return nil
}

// PassOver counts a publish as read if OpenAtOnce would return it and it is not wanted. Otherwise it leaves it unread.
func (s *Session) PassOver(message []byte, wanted func(*Publish) bool) bool {
	creds := s.current.Load()
	publish, err := s.open(creds, message)
	return err == nil && !wanted(publish) && s.advance(creds, publish)
}

// Open decodes a publish. Nothing else tells a minion that the shared key has
// changed, so one that is under another key makes it sign in again.
func (s *Session) Open(ctx context.Context, message []byte) (*Publish, error) {
	creds := s.current.Load()
	publish, err := s.open(creds, message)
	// Publishes come in order, so the first under the new key is the end of the old one.
	if old := s.reading.Load(); errors.Is(err, crypt.ErrWrongKey) && s.options.FinishOldKey && old != creds {
		if late, oldErr := s.open(old, message); oldErr == nil {
			creds, publish, err = old, late, nil
		}
	}
	if errors.Is(err, crypt.ErrWrongKey) {
		if creds, err = s.renew(ctx, creds); err != nil {
			return nil, &SignInError{err}
		}
		publish, err = s.open(creds, message)
	}
	if err != nil {
		return nil, s.undecodable("a publish", err)
	}
	if !s.advance(creds, publish) {
		return nil, ErrReplayed
	}
	return publish, nil
}

// advance notes a publish that creds opened, and says whether it is new.
func (s *Session) advance(creds *credentials, publish *Publish) bool {
	s.reading.Store(creds)
	return s.serial.advance(creds.shared, publish)
}

// SignInError is Open's error for a publish that may yet open, once a sign-in succeeds.
type SignInError struct{ Err error }

func (e *SignInError) Error() string { return "signing in again: " + e.Err.Error() }
func (e *SignInError) Unwrap() error { return e.Err }

func (s *Session) open(creds *credentials, message []byte) (*Publish, error) {
	var signer *crypt.PublicKey
	if s.options.VerifyPublishes {
		signer = creds.master
	}
	return s.options.Shared.publish(creds.shared, signer, message)
}

func openPublish(key *crypt.Key, signer *crypt.PublicKey, message []byte) (*Publish, error) {
	envelope, err := pack.DecodeMap(message)
	if err != nil {
		return nil, err
	}
	if envelope.Text("enc") != "aes" {
		return nil, errors.New("it is not encrypted")
	}
	sealed := []byte(envelope.Text("load"))
	packed, err := key.OpenPacked(sealed, "")
	if err != nil {
		return nil, err
	}
	if signer != nil {
		if err := signer.Verify(crypt.Signing(envelope.Text("sig_algo")), sealed, []byte(envelope.Text("sig"))); err != nil {
			return nil, fmt.Errorf("sign_pub_messages is on: %w", err)
		}
	}
	load, err := pack.DecodeMap(packed)
	if err != nil {
		return nil, err
	}
	return &Publish{Load: load, Size: len(packed)}, nil
}

// lastSerial follows the numbers of the publishes under one shared key.
type lastSerial struct {
	mu     sync.Mutex
	secret string
	number int64
}

func (l *lastSerial) advance(key *crypt.Key, publish *Publish) bool {
	number, numbered := publish.Load.Int("serial")
	if !numbered {
		return true
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.secret == key.Secret() && number <= l.number {
		return false
	}
	l.secret, l.number = key.Secret(), number
	return true
}
