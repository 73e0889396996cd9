// Package trust is the master's side of Salt's secure channel, in all three
// dialects: it signs minions in, opens their requests and seals what they receive.
package trust

import (
	"errors"
	"log/slog"
	"os"
	"sync/atomic"
	"time"

	"brine/internal/py/value"
	"brine/internal/wire/crypt"
	"brine/internal/wire/pack"
	"brine/master/internal/keys"
)

// The versions of the protocol that changed something.
const (
	// signedReplies brought nonces, and signatures on sign-in and pillar replies.
	signedReplies = 2
	// sessionKeys brought a key for each minion, and proof of identity in every request.
	sessionKeys = 3
)

// Config is what an Authority needs.
type Config struct {
	Key *crypt.PrivateKey
	// SigningKey, if set, vouches for Key in sign-in replies (master_sign_pubkey).
	SigningKey *crypt.PrivateKey
	Keys       *keys.Store
	Policy     keys.Policy
	// OpenMode accepts any key for any id.
	OpenMode    bool
	PublishPort int
	// SignPublishes names the algorithm that signs publishes, or is empty for none.
	SignPublishes crypt.Signing
	// SessionDir keeps the secrets that outlive a restart.
	SessionDir string
	// SessionLife is the age at which session keys change (0 is never).
	SessionLife time.Duration
	// RequestLife is the age at which a version 3 request is refused (0 is never).
	RequestLife time.Duration
	Now         func() time.Time
	Log         *slog.Logger
}

// Authority holds the master's secrets. It is safe for concurrent use.
type Authority struct {
	config    Config
	publicPEM string
	// pubSigs holds the pub_sig for each signing algorithm.
	pubSigs map[crypt.Signing]string
	shared  atomic.Pointer[sharedKey]
	members *members
}

// sharedKey is the key of publishes, with what lives exactly as long as it does.
type sharedKey struct {
	*crypt.Key
	signature string
	serial    atomic.Int64
	lineage   []*crypt.Key
}

// New returns an authority with a fresh shared key.
func New(config Config) (*Authority, error) {
	a := &Authority{config: config, publicPEM: config.Key.Public().PEM(), members: newMembers(config.Keys)}
	if err := os.MkdirAll(config.SessionDir, 0o700); err != nil {
		return nil, err
	}
	return a, errors.Join(a.signPublicKey(), a.Rotate(), a.RenewSessions())
}

// Rotate replaces the shared key. Minions find out when they cannot read a publish.
func (a *Authority) Rotate() error {
	key := crypt.NewKey()
	signature, err := a.config.Key.SignKeyString(key.Secret())
	if err == nil {
		a.shared.Store(&sharedKey{Key: key, signature: string(signature), lineage: a.extendLineage(key)})
	}
	return err
}

// SealPublish numbers a job and returns its packed envelope. Minions drop a job
// whose number is not above the last, so envelopes must go out in the order of the calls.
func (a *Authority) SealPublish(job *value.Map) ([]byte, error) {
	shared := a.shared.Load()
	sealed, err := shared.Seal(job.Copy().Set("serial", shared.serial.Add(1)), "")
	if err != nil {
		return nil, err
	}
	envelope := value.NewMap("enc", "aes", "load", string(sealed))
	if signing := a.config.SignPublishes; signing != "" {
		signature, err := a.config.Key.Sign(signing, sealed)
		if err != nil {
			return nil, err
		}
		envelope.Set("sig_algo", string(signing)).Set("sig", string(signature))
	}
	return pack.Encode(envelope)
}
