package trust

import (
	"errors"
	"fmt"
	"time"

	"brine/internal/py/value"
	"brine/internal/wire/crypt"
	"brine/internal/wire/pack"
)

// Request is a minion's sealed request, opened.
type Request struct {
	// Load has lost its nonce and tok.
	Load *value.Map
	// ID is that of an accepted minion. Before version 3 it may be empty, and
	// unless Proven it is only the claim of someone who holds the shared key.
	ID     string
	Proven bool
	Nonce  string

	authority *Authority
	envelope  *value.Map
	version   int
	key       *crypt.Key
}

// Open checks an "aes" envelope. On any error the answer is Salt's "bad load",
// which makes a minion sign in again.
func (a *Authority) Open(envelope *value.Map, version int) (*Request, error) {
	r := &Request{authority: a, envelope: envelope, version: version, key: a.shared.Load().Key}
	var sender *member
	var err error
	if version >= sessionKeys {
		if sender, err = a.members.find(envelope.Text("id")); err != nil {
			return nil, err
		}
		r.key = sender.session
	}
	opened, err := r.key.Open([]byte(envelope.Text("load")), "")
	if err != nil {
		return nil, err
	}
	if r.Load, _ = opened.(*value.Map); r.Load == nil {
		return nil, errors.New("the load is not a map")
	}
	r.ID = r.Load.Text("id")
	if version >= sessionKeys {
		err = r.checkVersion3()
	} else if r.Load.Has("id") {
		sender, err = a.members.find(r.ID)
	}
	if err != nil {
		return nil, err
	}
	if version >= sessionKeys || sender != nil && r.Load.Has("tok") {
		if r.Proven = sender.owns(r.Load.Text("tok")); !r.Proven {
			return nil, fmt.Errorf("the token is not that of %q", r.ID)
		}
	}
	if version >= signedReplies {
		r.Nonce = r.Load.Text("nonce")
	}
	r.Load.Delete("nonce")
	r.Load.Delete("tok")
	return r, nil
}

func (r *Request) checkVersion3() error {
	if claimed := r.envelope.Text("id"); r.ID != claimed {
		return fmt.Errorf("%q sent a load in the name of %.300q", claimed, r.ID)
	}
	config := r.authority.config
	sent, _ := r.Load.Int("ts")
	if age := config.Now().Sub(time.Unix(sent, 0)); config.RequestLife > 0 && age > config.RequestLife {
		return fmt.Errorf("the request of %q is %s old, beyond request_server_ttl", r.ID, age.Round(time.Second))
	}
	return nil
}

// Seal returns the body of the reply to r.
func (r *Request) Seal(reply any) (any, error) {
	sealed, err := r.key.Seal(reply, r.Nonce)
	return string(sealed), err
}

// SealPillar returns a reply that only the holder of the minion's private key
// can read, provided that the key is still accepted.
func (r *Request) SealPillar(pillar *value.Map) (any, error) {
	member, err := r.authority.members.find(r.ID)
	if err != nil {
		return nil, err
	}
	key := crypt.NewKey()
	hidden, err := member.public.Encrypt(crypt.Cipher(r.envelope.Text("enc_algo")), []byte(key.Secret()))
	if err != nil {
		return nil, err
	}
	content := pillar
	if r.version >= signedReplies {
		data, err := pack.Encode(value.NewMap("key", string(hidden), "pillar", pillar, "nonce", r.Nonce))
		if err != nil {
			return nil, err
		}
		signature, err := r.authority.config.Key.Sign(crypt.Signing(r.envelope.Text("sig_algo")), data)
		if err != nil {
			return nil, err
		}
		content = value.NewMap("data", string(data), "sig", string(signature))
	}
	sealed, err := key.Seal(content, "")
	return value.NewMap("key", string(hidden), "pillar", string(sealed)), err
}
