package channel

import (
	"context"
	"errors"
	"fmt"

	"brine/internal/py/value"
	"brine/internal/wire/crypt"
	"brine/internal/wire/pack"
)

// challenge is what a sign-in reply has to echo.
type challenge struct {
	nonce string
	token string // Empty until a master's key is pinned.
}

// signInReply is a reply with its two forms made one.
type signInReply struct {
	result            *value.Map
	signed, signature string // Empty in V0.
}

func (s *Session) signIn(ctx context.Context) (*credentials, error) {
	load, sent, err := s.signInLoad()
	if err != nil {
		return nil, err
	}
	conn := s.Conn()
	defer conn.Close()
	answer, err := conn.exchange(ctx, Request{Command: "_auth"}, clearEnvelope(load), s.owner.SignInPatience())
	if err != nil {
		return nil, err
	}
	reply, err := s.unwrapSignIn(answer, sent)
	if err != nil {
		return nil, err
	}
	if verdict, refused := reply.result.Lookup("ret"); refused {
		return nil, refusal(verdict)
	}
	return s.accept(reply, sent)
}

func clearEnvelope(load *value.Map) *value.Map {
	return value.NewMap("enc", "clear", "load", load, "version", int(V3))
}

func (s *Session) signInLoad() (*value.Map, challenge, error) {
	sent := challenge{nonce: crypt.NewNonce()}
	load := value.NewMap("cmd", "_auth", "id", s.identity.ID, "nonce", sent.nonce,
		"enc_algo", string(s.options.Cipher), "sig_algo", string(s.options.Signing))
	if grains := s.identity.AutosignGrains; grains != nil {
		load.Set("autosign_grains", grains)
	}
	if pinned := s.identity.Trust.pinnedKey(); pinned != nil {
		sent.token = crypt.NewKey().Secret()
		hidden, err := pinned.Encrypt(s.options.Cipher, []byte(sent.token))
		if err != nil {
			return nil, sent, err
		}
		load.Set("token", string(hidden))
	}
	return load.Set("pub", s.identity.Key.Public().PEM()), sent, nil
}

func (s *Session) unwrapSignIn(answer any, sent challenge) (signInReply, error) {
	envelope, ok := answer.(*value.Map)
	if !ok {
		return signInReply{}, answered("a sign-in", answer)
	}
	switch load := envelope.Get("load").(type) {
	case nil:
		return signInReply{result: envelope}, nil
	case *value.Map:
		return signInReply{result: load}, nil
	}
	reply := signInReply{signed: envelope.Text("load"), signature: envelope.Text("sig")}
	var err error
	if reply.result, err = pack.DecodeMap([]byte(reply.signed)); err != nil {
		return reply, s.undecodable("the reply to a sign-in", err)
	}
	if reply.result.Text("nonce") != sent.nonce {
		return reply, s.undecodable("the reply to a sign-in", crypt.ErrNonce)
	}
	// A refusal names no key, so only a pinned one can vouch for it.
	if pinned := s.identity.Trust.pinnedKey(); pinned != nil && reply.result.Has("ret") {
		return reply, s.verifySignIn(reply, pinned)
	}
	return reply, nil
}

func (s *Session) verifySignIn(reply signInReply, master *crypt.PublicKey) error {
	if reply.signed == "" {
		return nil
	}
	if err := master.Verify(s.options.Signing, []byte(reply.signed), []byte(reply.signature)); err != nil {
		return fmt.Errorf("%w: its reply to a sign-in: %w", ErrUntrusted, err)
	}
	return nil
}

func refusal(verdict any) error {
	switch verdict {
	case true:
		return ErrPending
	case false:
		return ErrRejected
	case "full":
		return ErrFull
	}
	return answered("a sign-in", verdict)
}

func (s *Session) accept(reply signInReply, sent challenge) (*credentials, error) {
	result := reply.result
	master, err := s.options.Shared.masterKey(result.Text("pub_key"))
	if err != nil {
		return nil, s.undecodable("the master's key", err)
	}
	trust := s.identity.Trust
	if err := errors.Join(trust.check(master, result, s.options.Signing), s.verifySignIn(reply, master)); err != nil {
		return nil, err
	}
	if sent.token != "" && master.Equal(trust.pinnedKey()) {
		if token, err := s.decrypt(result.Text("token")); err != nil || token != sent.token {
			return nil, fmt.Errorf("%w: it could not decrypt this minion's token", ErrUntrusted)
		}
	}
	creds, err := s.readKeys(reply, master)
	if err != nil {
		return nil, s.undecodable("the keys in the reply to a sign-in", err)
	}
	return creds, trust.pin(master)
}

func (s *Session) readKeys(reply signInReply, master *crypt.PublicKey) (*credentials, error) {
	result := reply.result
	secret, err := s.decrypt(result.Text("aes"))
	if err != nil {
		return nil, err
	}
	shared, err := s.options.Shared.sharedKey(master, secret, result.Text("sig"))
	if err != nil {
		return nil, err
	}
	creds := &credentials{master: master, shared: shared, request: shared}
	// A master passes its option on as it was written, which may be in quotes.
	if _, err := fmt.Sscan(value.Str(result.Get("publish_port")), &creds.publishPort); err != nil {
		return nil, fmt.Errorf("publish_port: %w", err)
	}
	switch {
	case result.Has("session"):
		creds.dialect = V3
		creds.request, err = s.decryptKey(result.Text("session"))
	case reply.signed != "":
		creds.dialect = V2
	}
	return creds, err
}

func (s *Session) decrypt(hidden string) (string, error) {
	plain, err := s.identity.Key.Decrypt(s.options.Cipher, []byte(hidden))
	return string(plain), err
}

func (s *Session) decryptKey(hidden string) (*crypt.Key, error) {
	secret, err := s.decrypt(hidden)
	if err != nil {
		return nil, err
	}
	return crypt.ParseKey(secret)
}
