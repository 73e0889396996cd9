package master_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"brine/internal/py/value"
	"brine/internal/salt/realsalt/salttest"
	"brine/internal/wire/crypt"
	"brine/internal/wire/pack"
	"brine/internal/wire/transport"
)

// puppet is a minion that sends exactly what a test tells it to, in any dialect.
type puppet struct {
	site            *site
	id              string
	version         int
	pem, tok        string
	decrypt         func(hidden []byte) ([]byte, error)
	shared, session *crypt.Key
	line            *transport.Requester
}

func (s *site) puppet(t testing.TB, id string, version int) *puppet {
	p := &puppet{site: s, id: id, version: version, line: s.requester()}
	t.Cleanup(p.line.Close)
	return p.withKeyOf(id)
}

func (p *puppet) withKeyOf(id string) *puppet {
	key := weakKeys().For(id)
	p.pem, p.tok = key.Public().PEM(), must(key.Tok())
	p.decrypt = func(hidden []byte) ([]byte, error) { return key.Decrypt("", hidden) }
	return p
}

// join returns a version 3 minion that has signed in.
func (s *site) join(t testing.TB, id string) *puppet {
	t.Helper()
	return s.puppet(t, id, 3).join(t)
}

func (p *puppet) join(t testing.TB) *puppet {
	t.Helper()
	if result := p.signIn(t); p.shared == nil {
		t.Fatalf("%s was not accepted: %v", p.id, result)
	}
	return p
}

func (p *puppet) versioned(envelope *value.Map) *value.Map {
	if p.version > 0 {
		envelope.Set("version", p.version)
	}
	return envelope
}

func (p *puppet) signInEnvelope() *value.Map {
	return p.versioned(M("enc", "clear", "load", M("cmd", "_auth", "id", p.id, "pub", p.pem, "nonce", crypt.NewNonce())))
}

// signIn returns the master's result, unwrapped.
func (p *puppet) signIn(t testing.TB) any {
	t.Helper()
	reply, err := exchange(patient(t), p.line, p.signInEnvelope())
	check(t, err)
	return p.takeWelcome(reply)
}

func (p *puppet) takeWelcome(reply any) any {
	if load, ok := asMap(reply).Lookup("load"); ok {
		reply = load
		if packed, ok := load.(string); ok {
			reply = must(pack.Decode([]byte(packed)))
		}
	}
	for field, key := range map[string]**crypt.Key{"aes": &p.shared, "session": &p.session} {
		if hidden := asMap(reply).Text(field); hidden != "" {
			*key = must(crypt.ParseKey(string(must(p.decrypt([]byte(hidden))))))
		}
	}
	return reply
}

func (p *puppet) requestKey() *crypt.Key {
	if p.version >= 3 {
		return p.session
	}
	return p.shared
}

// envelope seals a request. The pairs may override the id and tok.
func (p *puppet) envelope(cmd string, pairs ...any) (envelope *value.Map, nonce string) {
	load := M("cmd", cmd, "id", p.id, "tok", p.tok)
	if p.version >= 2 {
		load.Set("nonce", crypt.NewNonce())
	}
	envelope = p.versioned(M("enc", "aes"))
	if p.version >= 3 {
		load.Set("ts", time.Now().Unix())
		envelope.Set("id", p.id)
	}
	if load.Update(M(pairs...)); load.Get("tok") == nil {
		load.Delete("tok")
	}
	return envelope.Set("load", string(must(p.requestKey().Seal(load, "")))), load.Text("nonce")
}

// try returns the opened reply, or what the master said in the clear.
func (p *puppet) try(ctx context.Context, cmd string, pairs ...any) (any, error) {
	envelope, nonce := p.envelope(cmd, pairs...)
	reply, err := exchange(ctx, p.line, envelope)
	if err != nil || reply == "bad load" {
		return reply, err
	}
	if sealed, ok := reply.(string); ok {
		return p.requestKey().Open([]byte(sealed), nonce)
	}
	secret, err := p.decrypt([]byte(asMap(reply).Text("key")))
	if err != nil {
		return nil, fmt.Errorf("the pillar is for another key: %w", err)
	}
	pillar, err := must(crypt.ParseKey(string(secret))).Open([]byte(asMap(reply).Text("pillar")), "")
	if err != nil || p.version < 2 {
		return pillar, err
	}
	return must(pack.DecodeMap([]byte(asMap(pillar).Text("data")))).Get("pillar"), nil
}

func (p *puppet) ask(t testing.TB, cmd string, pairs ...any) any {
	t.Helper()
	reply, err := p.try(patient(t), cmd, pairs...)
	check(t, err)
	return reply
}

func (p *puppet) pillar(t testing.TB, grains *value.Map, pairs ...any) any {
	t.Helper()
	return p.ask(t, "_pillar", append([]any{"grains", grains, "saltenv", nil, "pillarenv", nil, "ver", "2"}, pairs...)...)
}

func answer(jid string, result any) []any {
	return []any{"jid", jid, "fun", "test.ping", "fun_args", []any{}, "return", result, "retcode", 0, "success", true}
}

// feed is a puppet's subscription to publishes.
type feed struct {
	*transport.Subscription
	puppet *puppet
}

func (p *puppet) registration() *value.Map {
	return M("enc", "aes", "load", string(must(p.shared.Seal(M("id", p.id, "tok", p.tok), ""))))
}

// subscribe returns once the master has the subscription. Only ZeroMQ
// acknowledges one, so on TCP it publishes pings until one arrives.
func (p *puppet) subscribe(t testing.TB) feed {
	t.Helper()
	options := transport.SubscribeOptions{
		ID: p.id, Filtering: p.site.config.Bool("zmq_filtering"), Registration: must(pack.Encode(p.registration())),
	}
	subscription, err := transport.Subscribe(patient(t), transport.Endpoint{Kind: p.site.kind, Address: p.site.publishing}, options)
	check(t, err)
	context.AfterFunc(patient(t), subscription.Close)
	if p.site.kind == transport.TCP {
		received := make(chan error, 1)
		go func() {
			_, err := subscription.Receive()
			received <- err
		}()
		salttest.Eventually(t, "a job aimed at "+p.id, func() bool {
			p.site.publish(t, "tgt", p.id)
			return len(received) > 0
		})
		check(t, <-received)
	}
	return feed{subscription, p}
}

func (f feed) open() (*value.Map, error) {
	message, err := f.Receive()
	if err != nil {
		return nil, err
	}
	job, err := f.puppet.shared.Open([]byte(must(pack.DecodeMap(message)).Text("load")), "")
	return asMap(job), err
}

func (f feed) next(t testing.TB) *value.Map {
	t.Helper()
	job, err := f.open()
	check(t, err)
	return job
}
