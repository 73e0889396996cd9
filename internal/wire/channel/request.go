package channel

import (
	"context"
	"crypto/aes"
	"errors"
	"fmt"
	"time"

	"brine/internal/py/value"
	"brine/internal/wait"
	"brine/internal/wire/crypt"
	"brine/internal/wire/pack"
)

// Send makes a sealed request and returns the master's answer. It adds id and
// tok where the command takes them, and leaves fields, which may be nil, as they
// are. If the master does not know our key, it signs in and asks once more.
func (c *Conn) Send(ctx context.Context, cmd string, fields *value.Map, patience Patience) (any, error) {
	return c.ask(ctx, cmd, fields, patience, openReply)
}

// replyOpener reads an answer. It returns errStale for one that a new sign-in may cure.
type replyOpener func(s *Session, creds *credentials, answer any, nonce string) (any, error)

var errStale = errors.New("the master does not know our key")

func (c *Conn) ask(ctx context.Context, cmd string, fields *value.Map, patience Patience, open replyOpener) (any, error) {
	for repeats, pause := 0, patience.Pause; ; repeats, pause = repeats+1, 2*pause {
		reply, err := c.askOnce(ctx, cmd, fields, patience, open)
		if !Garbled(err) || repeats >= patience.Repeats || wait.For(ctx, pause) != nil {
			return reply, err
		}
	}
}

func (c *Conn) askOnce(ctx context.Context, cmd string, fields *value.Map, patience Patience, open replyOpener) (any, error) {
	s := c.session
	creds, err := s.credentials(ctx)
	for again := false; err == nil; again = true {
		var answer, reply any
		var nonce string
		if answer, nonce, err = c.sendSealed(ctx, creds, cmd, fields, patience); err != nil {
			break
		}
		switch reply, err = open(s, creds, answer, nonce); {
		case err == nil:
			return reply, nil
		case errors.Is(err, crypt.ErrWrongKey):
			return s.openAfterRotation(ctx, creds, cmd, answer, nonce, open)
		case !errors.Is(err, errStale):
			return nil, s.undecodable("the reply to "+cmd, err)
		case again:
			return nil, fmt.Errorf("%w, even after a new sign-in", answered(cmd, answer))
		}
		creds, err = s.renew(ctx, creds)
	}
	return nil, err
}

// openAfterRotation reads a reply that is not under the request's key. The
// master served that request, so sending it again would serve it twice.
func (s *Session) openAfterRotation(ctx context.Context, stale *credentials, cmd string, answer any, nonce string, open replyOpener) (any, error) {
	creds, err := s.renew(ctx, stale)
	if err != nil {
		return nil, err
	}
	reply, err := open(s, creds, answer, nonce)
	if err != nil {
		return nil, s.undecodable("the reply to "+cmd, err)
	}
	return reply, nil
}

func openReply(_ *Session, creds *credentials, answer any, nonce string) (any, error) {
	// Anything shorter, or in words, is the master's "bad load" or its like.
	const smallestSeal = 4 * aes.BlockSize
	sealed, _ := answer.(string)
	if len(sealed) < smallestSeal || inWords(sealed) {
		return nil, errStale
	}
	return creds.request.Open([]byte(sealed), nonce)
}

func (c *Conn) sendSealed(ctx context.Context, creds *credentials, cmd string, fields *value.Map, patience Patience) (answer any, nonce string, err error) {
	s := c.session
	if creds.dialect >= V2 {
		nonce = crypt.NewNonce()
	}
	load, err := s.load(creds.dialect, cmd, fields, nonce)
	if err != nil {
		return nil, "", err
	}
	sealed, err := creds.request.Seal(load, "")
	if err != nil {
		return nil, "", err
	}
	answer, err = c.exchange(ctx, Request{Command: cmd, Path: PathOf(fields)}, s.envelope(creds.dialect, sealed), patience)
	return answer, nonce, err
}

func (s *Session) envelope(dialect Dialect, sealed []byte) *value.Map {
	envelope := value.NewMapSized(6).Set("enc", "aes").Set("load", string(sealed))
	if dialect == V0 {
		return envelope
	}
	envelope.Set("version", int(dialect))
	if dialect >= V3 {
		envelope.Set("id", s.identity.ID)
	}
	return envelope.Set("enc_algo", string(s.options.Cipher)).Set("sig_algo", string(s.options.Signing))
}

// senderFields says which commands name their sender, and which prove it. Before
// V3 a master may fail a request for a field too many.
func senderFields(dialect Dialect, cmd string) (id, tok bool) {
	switch cmd {
	case "_minion_event", "_master_tops", "_ext_nodes", "_mine", "_mine_get", "_mine_delete", "_mine_flush",
		"_file_recv", "minion_pub", "minion_publish", "minion_runner", "pub_ret", "revoke_auth", "_register_resources":
		return true, true
	case "_return", "_pillar":
		return true, dialect >= V3
	}
	return dialect >= V3, dialect >= V3
}

func (s *Session) load(dialect Dialect, cmd string, fields *value.Map, nonce string) (*value.Map, error) {
	const added = 6
	load := value.NewMapSized(fields.Len()+added).Set("cmd", cmd)
	withID, withTok := senderFields(dialect, cmd)
	if withID {
		load.Set("id", s.identity.ID)
	}
	load.Update(fields)
	if dialect >= V3 {
		load.Set("ts", time.Now().Unix())
	}
	if s.options.SignRequests && cmd == "_return" {
		if err := s.sign(dialect, load); err != nil {
			return nil, err
		}
	}
	if nonce != "" {
		load.Set("nonce", nonce)
	}
	if !withTok {
		return load, nil
	}
	tok, err := s.identity.Key.Tok()
	return load.Set("tok", tok), err
}

func (s *Session) sign(dialect Dialect, load *value.Map) error {
	packed, err := pack.Encode(load)
	if err != nil {
		return err
	}
	signing := s.options.Signing
	if dialect < V3 {
		// These masters verify a return with SHA-1, whatever signing_algorithm says.
		signing = crypt.PKCS1SHA1
	}
	signature, err := s.identity.Key.Sign(signing, packed)
	load.Set("sig", string(signature))
	return err
}

// Ping reports whether a worker of the master answers. It needs no sign-in.
func (s *Session) Ping(ctx context.Context, timeout time.Duration) error {
	conn := s.Conn()
	defer conn.Close()
	_, err := conn.exchange(ctx, Request{Command: "ping"}, clearEnvelope(value.NewMap("cmd", "ping")), Patience{Timeout: timeout})
	return err
}
