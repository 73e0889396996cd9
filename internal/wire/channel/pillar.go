package channel

import (
	"context"
	"errors"
	"fmt"

	"brine/internal/py/value"
	"brine/internal/wire/pack"
)

// Pillar has the master compile a pillar, on a connection of its own. The fields
// are those of Salt's _pillar request, such as grains and saltenv.
func (s *Session) Pillar(ctx context.Context, fields *value.Map, patience Patience) (*value.Map, error) {
	conn := s.Conn()
	defer conn.Close()
	reply, err := conn.ask(ctx, "_pillar", fields, patience, openPillar)
	if err != nil {
		return nil, err
	}
	pillar, ok := reply.(*value.Map)
	if !ok {
		return nil, fmt.Errorf("%w: it sent %.80s for a pillar", ErrRefused, value.Repr(reply))
	}
	return pillar, nil
}

// openPillar reads a reply that is sealed under a key of its own, which only we can decrypt.
func openPillar(s *Session, creds *credentials, answer any, nonce string) (any, error) {
	reply, _ := answer.(*value.Map)
	if !reply.Has("key") {
		return nil, errStale
	}
	key, err := s.decryptKey(reply.Text("key"))
	if err != nil {
		return nil, err
	}
	opened, err := key.Open([]byte(reply.Text("pillar")), "")
	if err != nil {
		// Not wrapped: a new sign-in would not change this key.
		return nil, errors.New(err.Error())
	}
	if creds.dialect == V0 {
		return opened, nil
	}
	signed, _ := opened.(*value.Map)
	packed := []byte(signed.Text("data"))
	if err := creds.master.Verify(s.options.Signing, packed, []byte(signed.Text("sig"))); err != nil {
		return nil, err
	}
	data, err := pack.DecodeMap(packed)
	if err != nil {
		return nil, err
	}
	if data.Text("key") != reply.Text("key") || data.Text("nonce") != nonce {
		return nil, errors.New("it answers another request")
	}
	return data.Get("pillar"), nil
}
