package trust

import (
	"encoding/base64"
	"errors"
	"fmt"

	"brine/internal/py/value"
	"brine/internal/wire/crypt"
	"brine/internal/wire/pack"
	"brine/master/internal/keys"
)

// SignIn answers an _auth request in the dialect of its version. The event,
// which may be nil, is what Salt fires as salt/auth.
func (a *Authority) SignIn(load *value.Map, version int) (reply, event *value.Map, err error) {
	id, pem := load.Text("id"), crypt.CleanKey(load.Text("pub"))
	cipher, signing := crypt.Cipher(load.Text("enc_algo")), crypt.Signing(load.Text("sig_algo"))
	if _, err := cipher.Hash(); err != nil {
		return inClear(value.NewMap("ret", "bad enc algo")), nil, nil //nolint:nilerr // Salt has a reply for this.
	}
	if _, err := signing.Hash(); err != nil {
		return inClear(value.NewMap("ret", "bad sig algo")), nil, nil //nolint:nilerr // Salt has a reply for this.
	}
	state, err := a.admit(id, pem)
	if err != nil {
		return nil, nil, err
	}
	result := value.NewMap("ret", state == keys.Pending)
	if state == keys.Accepted {
		if result, err = a.acceptedReply(id, pem, load.Text("token"), cipher, signing, version); err != nil {
			return nil, nil, err
		}
	}
	if state != "" {
		event = value.NewMap("result", state == keys.Accepted || state == keys.Pending, "act", state.Act(), "id", id, "pub", pem)
	}
	switch {
	case version >= signedReplies:
		reply, err = a.signed(result.Set("nonce", load.Get("nonce")), signing)
	case state == keys.Accepted:
		reply = result
	default:
		reply = inClear(result)
	}
	return reply, event, err
}

// admit returns an empty state for a request that is not even recorded.
func (a *Authority) admit(id, pem string) (keys.State, error) {
	log := a.config.Log
	if !keys.ValidID(id) {
		log.Warn("Refused a sign-in with an invalid id", "id", fmt.Sprintf("%.300s", id))
		return "", nil
	}
	if _, err := crypt.ParsePublicKey(pem); err != nil || len(pem) > longestPEM {
		log.Warn("Refused a sign-in with an invalid public key", "id", id)
		return "", nil //nolint:nilerr // The minion is at fault, and is told so.
	}
	if a.config.OpenMode {
		return keys.Accepted, a.config.Keys.Replace(id, pem)
	}
	state, err := a.config.Keys.Admit(id, pem, a.config.Policy)
	if state == keys.Denied {
		log.Error("Denied a sign-in: the id is known under another key", "id", id)
	} else {
		log.Info("Sign-in", "id", id, "act", state.Act())
	}
	return state, err
}

// longestPEM is well above the largest key, and bounds what a stranger can store.
const longestPEM = 8 << 10

func (a *Authority) acceptedReply(id, pem, token string, cipher crypt.Cipher, signing crypt.Signing, version int) (*value.Map, error) {
	member, err := a.members.remember(id, pem, nil)
	if err != nil {
		return nil, err
	}
	shared := a.shared.Load()
	result := value.NewMap("enc", "pub", "pub_key", a.publicPEM, "publish_port", a.config.PublishPort)
	if pubSig, ok := a.pubSigs[signing]; ok {
		result.Set("pub_sig", pubSig)
	}
	hide := func(field, secret string) {
		hidden, failed := member.public.Encrypt(cipher, []byte(secret))
		result.Set(field, string(hidden))
		err = errors.Join(err, failed)
	}
	if token != "" {
		// A minion that pinned another master's key gets no token back, and says so itself.
		if plain, failed := a.config.Key.Decrypt(cipher, []byte(token)); failed == nil {
			hide("token", string(plain))
		}
	}
	hide("aes", shared.Secret())
	if version >= sessionKeys {
		hide("session", member.session.Secret())
	}
	return result.Set("sig", shared.signature), err
}

func (a *Authority) signed(result *value.Map, signing crypt.Signing) (*value.Map, error) {
	packed, err := pack.Encode(result)
	if err != nil {
		return nil, err
	}
	signature, err := a.config.Key.Sign(signing, packed)
	return inClear(string(packed)).Set("sig", string(signature)), err
}

func inClear(load any) *value.Map { return value.NewMap("enc", "clear", "load", load) }

func (a *Authority) signPublicKey() error {
	if a.config.SigningKey == nil {
		return nil
	}
	a.pubSigs = map[crypt.Signing]string{}
	for _, signing := range []crypt.Signing{"", crypt.PKCS1SHA1, crypt.PKCS1SHA224} {
		signature, err := a.config.SigningKey.Sign(signing, []byte(a.publicPEM))
		if err != nil {
			return err
		}
		a.pubSigs[signing] = base64.StdEncoding.EncodeToString(signature) + "\n"
	}
	return nil
}
