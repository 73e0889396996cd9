// Package channel is a minion's encrypted line to one master: sign-in, sealed
// requests, pillar, files and publishes, in every dialect from Salt 2016.3 on.
//
// It offers the newest dialect and infers the master's from the answer.
package channel

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
	"sync/atomic"

	"brine/internal/py/value"
	"brine/internal/wire/crypt"
	"brine/internal/wire/transport"
)

// Dialect is the version of Salt's request protocol.
type Dialect int

// The dialects. Salt never sends version 1.
const (
	V0 Dialect = 0 // Up to 3004.0.
	V2 Dialect = 2 // Nonces, and signed sign-in and pillar replies.
	V3 Dialect = 3 // A session key for each minion.
)

// Why an exchange with the master failed.
var (
	// ErrNoAnswer is a time-out or a lost link: the master may have acted on the request.
	ErrNoAnswer = errors.New("no answer from the master")
	// ErrUndecodable is a message that came, and did not decode or verify.
	ErrUndecodable = errors.New("a message from the master did not decode")
	// ErrRefused is a request that the master answered and did not serve.
	ErrRefused = errors.New("the master refused the request")

	// ErrTooLarge is a request that no master would read, and that was not sent.
	ErrTooLarge = errors.New("the request is too large")

	ErrPending   = errors.New("the master has not accepted this minion's key yet")
	ErrRejected  = errors.New("the master rejected this minion's key, or knows the id under another key")
	ErrFull      = errors.New("the master has reached its max_minions")
	ErrUntrusted = errors.New("the master is not the one that this minion trusts")
)

// errUnreadable marks a refusal that is down to damage on the way.
var errUnreadable = errors.New("one side could not read the other")

// Garbled reports whether a request or its reply arrived and could not be read. That says
// nothing of whether the master served the request, and another copy may get through.
func Garbled(err error) bool { return errors.Is(err, ErrUndecodable) || errors.Is(err, errUnreadable) }

// answered is the error for an answer that is not the data that was due.
func answered(request string, answer any) error {
	err := fmt.Errorf("%w: it answered %s with %.80s", ErrRefused, request, value.Repr(answer))
	// A master says "bad load" of a request that it cannot read.
	if text, _ := answer.(string); text == "bad load" || !inWords(text) {
		return fmt.Errorf("%w: %w", err, errUnreadable)
	}
	return err
}

func inWords(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r > '~' })
}

// Options are Salt's settings for the line, and can serve many sessions.
type Options struct {
	Transport transport.Kind
	// Dial may be nil, for the real network, and TLS for none.
	Dial transport.Dial
	TLS  *tls.Config
	// Filtering is Salt's zmq_filtering.
	Filtering bool
	// Cipher and Signing must be named: they go on the wire.
	Cipher  crypt.Cipher
	Signing crypt.Signing
	// SignRequests is Salt's minion_sign_messages, and VerifyPublishes its sign_pub_messages.
	SignRequests    bool
	VerifyPublishes bool
	// FinishOldKey opens the publishes that were on their way when a sign-in brought a new
	// shared key. Salt loses them, and signs in again for each.
	FinishOldKey bool
	// Shared must not be nil.
	Shared *Shared
}

// Identity is who a minion is and whom it trusts. It can serve several masters.
type Identity struct {
	ID    string
	Key   *crypt.PrivateKey
	Trust *Trust
	// AutosignGrains go with each sign-in. They may be nil.
	AutosignGrains *value.Map
}

// Address is where a master listens.
type Address struct {
	Host    string
	RetPort int
	// PublishPort, unless 0, overrides the port that the master names.
	PublishPort int
}

// At returns the address with the host, and the port if there is one, of a text such as "salt:4506".
func (a Address) At(text string) (Address, error) {
	a.Host = strings.Trim(text, "[]")
	if host, port, err := net.SplitHostPort(text); err == nil {
		a.Host = host
		a.RetPort, _ = strconv.Atoi(port)
	}
	if a.Host == "" || strings.ContainsAny(a.Host, " ,/") || a.RetPort < 1 || a.RetPort > 65535 {
		return a, fmt.Errorf("%q is not one host, with a port from 1 to 65535", text)
	}
	return a, nil
}

// Owner guides and hears what a session does by itself.
type Owner interface {
	// SignInPatience is asked before each sign-in.
	SignInPatience() Patience
	// SignedIn is called for each sign-in that the master answered: with nil, or why it failed.
	SignedIn(err error)
	// Undecodable is called for each message that did not decode or verify.
	Undecodable(err error)
}

// Session is one minion's standing with one master. It is safe for concurrent use.
type Session struct {
	identity *Identity
	address  Address
	options  *Options
	owner    Owner

	signingIn chan struct{} // Held during a sign-in.
	current   atomic.Pointer[credentials]
	// reading is what opened the last publish, or was current at the subscription.
	reading atomic.Pointer[credentials]
	serial  lastSerial
}

// credentials are what one sign-in gave.
type credentials struct {
	dialect     Dialect
	master      *crypt.PublicKey
	shared      *crypt.Key
	request     *crypt.Key // The session key in V3, and else the shared key.
	publishPort int
}

// NewSession prepares a session, and sends nothing.
func NewSession(identity *Identity, address Address, options *Options, owner Owner) *Session {
	return &Session{identity: identity, address: address, options: options, owner: owner, signingIn: make(chan struct{}, 1)}
}

// Dialect is that of the last sign-in, and V3 before the first.
func (s *Session) Dialect() Dialect {
	if creds := s.current.Load(); creds != nil {
		return creds.dialect
	}
	return V3
}

// SharedSecret is the key that the last sign-in gave for reading publishes, or "".
func (s *Session) SharedSecret() string {
	if creds := s.current.Load(); creds != nil {
		return creds.shared.Secret()
	}
	return ""
}

// SignIn makes one attempt to sign in, on a connection of its own.
func (s *Session) SignIn(ctx context.Context) error {
	_, err := s.renew(ctx, s.current.Load())
	return err
}

// renew signs in, unless another caller has replaced stale in the meantime.
func (s *Session) renew(ctx context.Context, stale *credentials) (*credentials, error) {
	select {
	case s.signingIn <- struct{}{}:
		defer func() { <-s.signingIn }()
	case <-ctx.Done():
		return nil, fmt.Errorf("%w: %w", ErrNoAnswer, ctx.Err())
	}
	if creds := s.current.Load(); creds != stale {
		return creds, nil
	}
	creds, err := s.signIn(ctx)
	if err == nil {
		s.current.Store(creds)
	}
	if !errors.Is(err, ErrNoAnswer) && !errors.Is(err, ErrUndecodable) {
		s.owner.SignedIn(err)
	}
	return creds, err
}

func (s *Session) credentials(ctx context.Context) (*credentials, error) {
	if creds := s.current.Load(); creds != nil {
		return creds, nil
	}
	return s.renew(ctx, nil)
}

// undecodable tells the owner of a damaged message and returns the error for it.
func (s *Session) undecodable(what string, cause error) error {
	err := fmt.Errorf("%w: %s: %w", ErrUndecodable, what, cause)
	s.owner.Undecodable(err)
	return err
}
