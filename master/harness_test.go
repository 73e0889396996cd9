package master_test

import (
	"bytes"
	"context"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"brine/internal/control"
	"brine/internal/py/saltyaml"
	"brine/internal/py/value"
	"brine/internal/salt/bus"
	"brine/internal/salt/realsalt"
	"brine/internal/salt/realsalt/salttest"
	"brine/internal/salt/saltconf"
	"brine/internal/salt/saltlog"
	"brine/internal/wire/crypt"
	"brine/internal/wire/pack"
	"brine/internal/wire/transport"
	"brine/master"
)

var (
	M        = value.NewMap
	weakKeys = sync.OnceValue(crypt.NewWeakKeys)
	// masterKey spares each test the making of one.
	masterKey = sync.OnceValue(func() *crypt.PrivateKey { return must(crypt.GenerateKey()) })
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func same(t testing.TB, what string, got, want any) {
	t.Helper()
	if !value.Equal(got, want) {
		t.Errorf("%s:\n got %s\nwant %s", what, value.Repr(value.From(got)), value.Repr(value.From(want)))
	}
}

func yaml(text string) *value.Map {
	parsed, _ := must(saltyaml.Parse("test", text)).(*value.Map)
	return parsed
}

func patient(t testing.TB) context.Context {
	ctx, cancel := context.WithTimeout(context.Background(), salttest.Patience)
	t.Cleanup(cancel)
	return ctx
}

// site is a master, ours or Salt's, as its minions and clients see it.
type site struct {
	realsalt.Root
	kind                 transport.Kind
	requests, publishing string

	// The rest is only for a master in this process.
	config  *value.Map
	master  *master.Master
	control control.Client
	log     *lockedBuffer
	level   slog.Level
}

type lockedBuffer struct {
	mu sync.Mutex
	bytes.Buffer
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.Buffer.Write(p)
}

func (b *lockedBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.Buffer.String()
}

func siteOf(m *salttest.Master) *site {
	return &site{Root: m.Root, kind: transport.Kind(m.Config.Text("transport")), requests: m.RetAddress(), publishing: m.PublishAddress()}
}

// newSite prepares a master for this process. In options, $ROOT stands for its folder.
func newSite(t testing.TB, options string) *site {
	s := &site{Root: realsalt.Root{Dir: salttest.TempDir(t)}, log: new(lockedBuffer), level: slog.LevelWarn}
	s.control = control.Client(filepath.Join(s.Dir, "control"))
	s.config = realsalt.MasterConfig(s.Root, 0, 0).Set(control.Option, string(s.control))
	s.config.Update(yaml(strings.ReplaceAll(options, "$ROOT", s.Dir)))
	s.kind = transport.Kind(s.config.Text("transport"))
	salttest.WriteTree(t, s.PKIDir(), map[string]string{"master.pem": string(masterKey().PEM())})
	return s
}

func (s *site) options() *saltconf.Config {
	config := saltconf.FromMap(saltconf.Master, "master", s.config)
	config.Ignore("log_file", "log_level", "log_level_logfile")
	return config
}

func (s *site) try(quirks ...string) (err error) {
	log := slog.New(saltlog.NewHandler(s.log, "test", s.level))
	s.master, err = master.Start(master.Options{Config: s.options(), Quirks: quirks, Log: log})
	return err
}

func (s *site) start(t testing.TB, quirks ...string) *site {
	t.Helper()
	check(t, s.try(quirks...))
	t.Cleanup(s.master.Close)
	s.requests, s.publishing = s.master.RequestAddr().String(), s.master.PublishAddr().String()
	return s
}

func start(t testing.TB, options string, quirks ...string) *site {
	t.Helper()
	return newSite(t, options).start(t, quirks...)
}

func (s *site) requester() *transport.Requester {
	return transport.NewRequester(transport.Endpoint{Kind: s.kind, Address: s.requests})
}

func exchange(ctx context.Context, line *transport.Requester, envelope any) (any, error) {
	reply, err := line.Request(ctx, must(pack.Encode(envelope)))
	if err != nil {
		return nil, err
	}
	return pack.Decode(reply)
}

func clearEnvelope(load *value.Map) *value.Map { return M("enc", "clear", "load", load, "version", 3) }

func (s *site) send(t testing.TB, envelope any) any {
	t.Helper()
	line := s.requester()
	defer line.Close()
	reply, err := exchange(patient(t), line, envelope)
	check(t, err)
	return reply
}

func (s *site) clear(t testing.TB, load *value.Map) *value.Map {
	t.Helper()
	return asMap(s.send(t, clearEnvelope(load)))
}

func asMap(v any) *value.Map {
	m, _ := v.(*value.Map)
	return m
}

func (s *site) rootKey() string {
	return string(must(os.ReadFile(filepath.Join(s.CacheDir(), ".root_key"))))
}

// job is a publish of test.ping to all, by root, but for the pairs given.
func (s *site) job(pairs ...any) *value.Map {
	return M("cmd", "publish", "tgt", "*", "tgt_type", "glob", "fun", "test.ping", "arg", []any{},
		"ret", "", "jid", "", "key", s.rootKey(), "user", "root").Update(M(pairs...))
}

func (s *site) publish(t testing.TB, pairs ...any) *value.Map {
	t.Helper()
	return s.clear(t, s.job(pairs...)).Map("load")
}

func (s *site) wheel(t testing.TB, function string, pairs ...any) any {
	t.Helper()
	reply := s.clear(t, M("cmd", "wheel", "fun", function, "key", s.rootKey()).Update(M(pairs...)))
	if !reply.Map("data").Bool("success") {
		t.Fatalf("%s: %v", function, reply)
	}
	return reply.Map("data").Get("return")
}

func (s *site) runner(t testing.TB, function string, pairs ...any) any {
	t.Helper()
	events := s.listen(t)
	defer events.Close()
	started := s.clear(t, M("cmd", "runner", "fun", function, "key", s.rootKey(), "kwarg", M(pairs...)))
	return events.await(t, started.Text("tag")+"/ret").Get("return")
}

// events is a listener on the bus.
type events struct {
	*bus.Listener
	site *site
}

// listen returns once the bus is known to be sending.
func (s *site) listen(t testing.TB) events {
	t.Helper()
	listener, err := bus.Listen(patient(t), bus.InDir(s.SockDir()))
	check(t, err)
	t.Cleanup(listener.Close)
	context.AfterFunc(patient(t), listener.Close)
	e := events{listener, s}
	e.drain(t)
	return e
}

func (e events) await(t testing.TB, tag string) *value.Map {
	t.Helper()
	for {
		event, err := e.Next()
		if err != nil {
			t.Fatalf("waiting for %s: %v", tag, err)
		}
		if event.Tag == tag {
			return event.Data
		}
	}
}

// drain returns the events fired so far. It knows that it has all when a marker of its own comes back.
func (e events) drain(t testing.TB) (fired []bus.Event) {
	t.Helper()
	marker := "marker/" + crypt.NewNonce()
	ctx, stop := context.WithCancel(patient(t))
	defer stop()
	go func() {
		for ctx.Err() == nil {
			_ = bus.FireOnce(ctx, bus.InDir(e.site.SockDir()), bus.Prefixed, marker, M())
			time.Sleep(100 * time.Millisecond)
		}
	}()
	for {
		event, err := e.Next()
		check(t, err)
		if event.Tag == marker {
			return fired
		}
		if !strings.HasPrefix(event.Tag, "marker/") {
			fired = append(fired, event)
		}
	}
}

// tags returns the tags fired so far that hold part.
func (e events) tags(t testing.TB, part string) []string {
	t.Helper()
	tags := []string{}
	for _, event := range e.drain(t) {
		if strings.Contains(event.Tag, part) {
			tags = append(tags, event.Tag)
		}
	}
	return tags
}

// gate is the other end of the external pillar brine_gate. It holds up the ids that start with "slow".
type gate struct{ held chan net.Conn }

func openGate(t testing.TB, path string) gate {
	listener := must(net.Listen("unix", path))
	t.Cleanup(func() { listener.Close() })
	g := gate{make(chan net.Conn, 100)}
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			id := make([]byte, 100)
			if _, _ = conn.Read(id); bytes.HasPrefix(id, []byte("slow")) {
				g.held <- conn
			} else {
				conn.Close()
			}
		}
	}()
	return g
}
