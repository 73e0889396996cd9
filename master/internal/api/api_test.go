package api

import (
	"bufio"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"brine/internal/py/saltyaml"
	"brine/internal/py/value"
	"brine/internal/salt/apiclient"
	"brine/internal/salt/bus"
	"brine/internal/salt/client"
	"brine/internal/salt/client/clienttest"
	"brine/internal/salt/realsalt/salttest"
	"brine/internal/salt/saltconf"
)

const (
	plain = "rest_cherrypy: {port: 0, host: 127.0.0.1, disable_ssl: true}\n"
	ping  = `{"client": "local", "tgt": "*", "fun": "test.ping"}`
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func configOf(t testing.TB, text string) *saltconf.Config {
	options, err := saltyaml.Parse("test", text)
	must(t, err)
	defaults := value.NewMap("netapi_enable_clients", []string{"local", "local_async", "local_batch", "runner"}, "timeout", 600)
	return saltconf.FromMap(saltconf.Master, "master", defaults.Update(options.(*value.Map)))
}

// scripted is our API in front of a scripted master, for which any token is good.
type scripted struct {
	master *clienttest.Master
	server *Server
	url    string
}

func startScripted(t testing.TB, text string, quirks Quirks, publish func(clienttest.Request)) scripted {
	master := clienttest.Start(t, func(r clienttest.Request) {
		if strings.HasSuffix(r.Load.Text("cmd"), "_token") {
			r.Reply(value.NewMap("token", "t", "expire", float64(time.Now().Add(time.Hour).Unix())))
			return
		}
		publish(r)
	})
	config := configOf(t, text)
	server := New(config, Options{Quirks: quirks})
	must(t, config.Err())
	must(t, server.Start(master.Requests.Addr(), master.Bus.Endpoint()))
	t.Cleanup(server.Close)
	return scripted{master, server, "http://" + server.Addrs()[0].String()}
}

func answerPing(r clienttest.Request) {
	r.Accept("a")
	if r.Load.Text("fun") == "test.ping" {
		r.Return("a", true, 0)
	}
}

// ask sends "METHOD /path" as JSON with a token, unless headers say otherwise.
func (s scripted) ask(t testing.TB, line, body string, headers ...string) (int, string) {
	method, path, _ := strings.Cut(line, " ")
	request, err := http.NewRequestWithContext(t.Context(), method, s.url+path, strings.NewReader(body))
	must(t, err)
	headers = append([]string{"Content-Type", jsonType, tokenHeader, "t"}, headers...)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	answer, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(answer)
}

func (s scripted) want(t testing.TB, status int, text, line, body string, headers ...string) {
	t.Helper()
	if got, answer := s.ask(t, line, body, headers...); got != status || !strings.Contains(answer, text) {
		t.Errorf("%s %.80s: got %d %s; want %d with %q", line, body, got, answer, status, text)
	}
}

func TestBadRequestsRunNothing(t *testing.T) {
	s := startScripted(t, "rest_cherrypy: {port: 0, host: 127.0.0.1, disable_ssl: true, max_request_body_size: 500}", Quirks{}, answerPing)
	with := func(fields string) string { return strings.TrimSuffix(ping, "}") + ", " + fields + "}" }
	s.want(t, 401, "Log in", "POST /", ping, tokenHeader, "")
	s.want(t, 401, "No authentication", "POST /run", ping)
	s.want(t, 401, "No authentication", "POST /run", with(`"token": "", "key": "root's", "user": "root"`))
	s.want(t, 401, "No authentication", "POST /run", with(`"eauth": null`))
	s.want(t, 401, "Log in", "GET /events", "", tokenHeader, "")
	s.want(t, 401, "Log in", "POST /hook/x", "", tokenHeader, "")
	s.want(t, 400, "Invalid JSON", "POST /", "{")
	s.want(t, 400, "Invalid YAML", "POST /", "[", "Content-Type", yamlType)
	s.want(t, 400, "Lowstates", "POST /", "[]")
	s.want(t, 400, "Lowstates", "POST /", "["+ping+", 7]")
	s.want(t, 400, "Invalid client", "POST /", "["+ping+`, {"client": "ssh"}]`)
	s.want(t, 400, "Client disabled", "GET /keys", "")
	s.want(t, 400, "tgt", "POST /", `{"client": "local", "fun": "test.ping"}`)
	s.want(t, 400, "timeout", "POST /", with(`"timeout": "soon"`))
	s.want(t, 400, "kwarg", "POST /", with(`"kwarg": [1]`))
	s.want(t, 400, "batch size", "POST /", with(`"client": "local_batch", "batch": 0`))
	s.want(t, 400, "no query", "GET /events?token=t", "")
	s.want(t, 404, "not found", "GET /login/x", "")
	s.want(t, 405, "GET, POST", "PUT /", ping)
	s.want(t, 406, "Content type", "POST /", ping, "Content-Type", "image/png")
	s.want(t, 406, "answers only", "POST /", ping, "Accept", "text/html")
	s.want(t, 413, "500 bytes", "POST /", with(`"arg": "`+strings.Repeat("x", 500)+`"`))
	if loads := s.master.Loads(); len(loads) > 0 {
		t.Errorf("the master was sent %v", loads)
	}
}

func TestFormsAndYAMLMakeTheSamePublish(t *testing.T) {
	s := startScripted(t, plain, Quirks{}, answerPing)
	s.want(t, 200, "return:\n- a: true\n", "POST /", "client=local&tgt=*&fun=test.ping&arg=1&arg=a;b+50%&kwarg={k: v}&metadata=m&id=peer",
		"Content-Type", formType, "Accept", "application/json;q=0.1, application/x-yaml")
	s.want(t, 200, `{"return":[{"a":true}]}`, "POST /", "- {client: local, tgt: '*', fun: test.ping, arg: [1, a;b 50%], kwarg: {k: v}, metadata: m}",
		"Content-Type", "text/yaml")
	for _, load := range s.master.Loads() {
		if got := fmt.Sprint(load.Get("arg"), load.Get("kwargs")); got != "[1 a;b 50% {'k': 'v', '__kwarg__': True}] {'metadata': 'm', 'token': 't'}" {
			t.Errorf("got %s", got)
		}
	}
}

func TestSilentMinionsAreNamed(t *testing.T) {
	s := startScripted(t, plain+"timeout: 0.01\ngather_job_timeout: 0.01", Quirks{}, func(r clienttest.Request) { r.Accept("mute") })
	s.want(t, 200, `[{"mute":"Minion did not return. [No response]`, "POST /", ping)
	s.want(t, 200, `[{"mute":"Minion did not return. [Not connected]`, "POST /", strings.Replace(ping, "local", "local_batch", 1))
}

func TestResendsKeepTheirJID(t *testing.T) {
	for _, quirks := range []Quirks{{}, {ResendWithoutJID: true}} {
		s := startScripted(t, plain+"publish_timeout: 0.5", quirks, func(clienttest.Request) {})
		var status int
		var answer string
		var loads []*value.Map
		salttest.Eventually(t, "a call whose three attempts all arrive", func() bool {
			before := len(s.master.Loads())
			status, answer = s.ask(t, "POST /minions", ping)
			loads = s.master.Loads()[before:]
			return len(loads) == 3
		})
		jid := loads[0].Text("jid")
		if status != 504 || (jid == "") != quirks.ResendWithoutJID || loads[2].Text("jid") != jid || !strings.Contains(answer, jid) {
			t.Errorf("%+v: got %d %s after %v", quirks, status, answer, loads)
		}
	}
}

func TestOnlyTheLateListenerMissesAnEarlyReturn(t *testing.T) {
	early := func(r clienttest.Request) {
		r.Return("a", true, 0)
		r.Accept("a")
	}
	startScripted(t, plain, Quirks{}, early).want(t, 200, `[{"a":true}]`, "POST /", ping)
	late := startScripted(t, plain+"gather_job_timeout: 0.1", Quirks{ListenLate: true}, early)
	listener, err := bus.Listen(t.Context(), late.master.Bus.Endpoint()) // The script fires only once someone listens.
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	late.want(t, 200, `{"return":[{}]}`, "POST /", ping)
}

func TestFullAPISaysSoAndServesTheRest(t *testing.T) {
	const callers = 400
	arrived := make(chan clienttest.Request, callers+1)
	s := startScripted(t, plain+fmt.Sprint("publish_timeout: 600\nbrine_api_max_requests: ", callers), Quirks{},
		func(r clienttest.Request) { arrived <- r })
	var calls sync.WaitGroup
	for i := range callers {
		calls.Go(func() {
			s.want(t, 200, fmt.Sprintf(`[{"a":%d}]`, i), "POST /", fmt.Sprintf(`{"client": "local", "tgt": "a", "fun": "f", "arg": %d}`, i))
		})
	}
	salttest.Eventually(t, "every call at the master", func() bool { return len(arrived) == callers })
	s.want(t, 503, "overloaded", "POST /", ping)
	for range callers {
		r := <-arrived
		r.Return("a", r.Load.List("arg")[0], 0)
		r.Accept("a")
	}
	calls.Wait()
	if len(arrived) > 0 {
		t.Error("the refused call was published")
	}
}

func TestHalfSentBodiesHaveABoundAndGiveTheirRoomBack(t *testing.T) {
	s := startScripted(t, plain, Quirks{}, answerPing)
	bodies := &s.server.servers[0].Handler.(*handler).intake
	// Others' bodies leave room for just two more.
	others := bodies.room() - 2*int64(len(ping))
	bodies.held.Add(others)
	stalled, err := net.Dial("tcp", s.server.Addrs()[0].String())
	must(t, err)
	defer stalled.Close()
	_, err = io.WriteString(stalled, "POST /run HTTP/1.1\r\nHost: brine\r\nContent-Length: 1000\r\n\r\n"+ping+" ")
	must(t, err)
	salttest.Eventually(t, "the half to arrive", func() bool { return bodies.held.Load() > others+int64(len(ping)) })
	s.want(t, 503, "overloaded", "POST /", ping)
	must(t, stalled.Close())
	salttest.Eventually(t, "the room to come back", func() bool { return bodies.held.Load() == others })
	s.want(t, 200, `{"a":true}`, "POST /", ping)
}

func TestFailuresSayWhatRan(t *testing.T) {
	waiting := make(chan struct{})
	s := startScripted(t, plain, Quirks{}, func(r clienttest.Request) {
		switch r.Load.Text("fun") {
		case "forbidden":
			r.Refuse("AuthorizationError")
		case "endless":
			r.Accept("a")
			close(waiting)
		default:
			answerPing(r)
		}
	})
	s.want(t, 401, `"completed":[{"a":true}]`, "POST /", "["+ping+","+strings.Replace(ping, "test.ping", "forbidden", 1)+"]")

	elsewhere := startScripted(t, plain+fmt.Sprint("brine_api_master_address: 127.0.0.1:", salttest.Port(t)), Quirks{}, answerPing)
	elsewhere.want(t, 503, "cannot reach the master", "POST /", ping)

	go func() { <-waiting; s.server.stop(io.EOF) }()
	s.want(t, 504, `"jid":"2`, "POST /", strings.Replace(ping, "test.ping", "endless", 1))
}

func TestSectionOptions(t *testing.T) {
	start := func(options string) scripted {
		return startScripted(t, "rest_cherrypy: {port: 0, host: 127.0.0.1, disable_ssl: true, "+options+"}", Quirks{}, answerPing)
	}
	start("authorized_ips: [127.0.0.2]").want(t, 403, "Bad IP", "GET /", "", "Remote-Addr", "127.0.0.2")
	start("enable_sessions: false").want(t, 404, "", "GET /jobs", "")

	s := start("root_prefix: /salt/, webhook_url: /in, webhook_disable_auth: true")
	s.want(t, 200, "Welcome", "GET /salt", "")
	s.want(t, 404, "", "GET /salty", "")
	s.want(t, 200, "success", "POST /salt/in/x", "{}", tokenHeader, "")

	s = start("api_acl: {users: {near: [127.0.0.1], '*': [127.0.0.2]}}")
	s.want(t, 200, "token", "POST /login", `{"eauth": "e", "username": "near"}`)
	s.want(t, 401, "api_acl", "POST /login", `{"eauth": "e", "username": "far"}`)
	s.want(t, 401, "api_acl", "POST /run", `{"eauth": "e", "username": "far", "client": "runner", "fun": "f"}`)

	s = startScripted(t, "rest_tornado: {port: 0, address: 127.0.0.1, disable_ssl: true}\nnetapi_enable_clients:", Quirks{}, answerPing)
	s.want(t, 200, `[{"a":true}]`, "POST /", ping)
}

func TestBadSectionsStopTheStart(t *testing.T) {
	for text, want := range map[string]string{
		"rest_cherrypy: {disable_ssl: true}":                              "port",
		"rest_cherrypy: {port: 1}":                                        "disable_ssl",
		"rest_tornado: {port: 1, ssl_crt: /no/such/file}":                 "/no/such/file",
		"rest_cherrypy: {port: 1, disable_ssl: true, api_acl: {a: b}}":    "api_acl",
		"rest_cherrypy: {port: 1, disable_ssl: true, webhook_url: login}": "webhook_url",
		"rest_cherrypy: 8000":                                             "rest_cherrypy",
		"brine_api_master_address: nowhere":                               "host:port",
	} {
		config := configOf(t, text)
		if New(config, Options{}); !strings.Contains(fmt.Sprint(config.Err()), want) {
			t.Errorf("%s: got %v", text, config.Err())
		}
	}
}

func TestTLS(t *testing.T) {
	donor := httptest.NewTLSServer(nil) // Only for its certificate for 127.0.0.1.
	donor.Close()
	certificate, key := writePair(t, donor.TLS.Certificates[0])
	s := startScripted(t, fmt.Sprintf("rest_cherrypy: {port: 0, host: 127.0.0.1, ssl_crt: %q, ssl_key: %q}", certificate, key), Quirks{}, answerPing)
	s.want(t, 400, "HTTPS", "POST /", ping)
	caller, err := apiclient.New(apiclient.Options{URL: strings.Replace(s.url, "http", "https", 1), CAFile: certificate})
	must(t, err)
	if returns, _, err := caller.Local(t.Context(), client.Job{Target: "a", Function: "test.ping"}); err != nil || returns.Get("a") != true {
		t.Errorf("got %v, %v", returns, err)
	}
}

func writePair(t *testing.T, pair tls.Certificate) (certificate, key string) {
	private, err := x509.MarshalPKCS8PrivateKey(pair.PrivateKey)
	must(t, err)
	certificate, key = filepath.Join(t.TempDir(), "crt"), filepath.Join(t.TempDir(), "key")
	must(t, os.WriteFile(certificate, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: pair.Certificate[0]}), 0o600))
	must(t, os.WriteFile(key, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private}), 0o600))
	return certificate, key
}

func TestTagCannotForgeAnEvent(t *testing.T) {
	s := startScripted(t, plain, Quirks{}, answerPing)
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, s.url+"/events", nil)
	must(t, err)
	request.AddCookie(&http.Cookie{Name: cookieName, Value: "t"})
	response, err := http.DefaultClient.Do(request)
	must(t, err)
	defer response.Body.Close()
	salttest.Eventually(t, "the stream's listener", func() bool { return s.master.Bus.Listeners() == 1 })
	must(t, s.master.Bus.Fire("a\ndata: forged", nil))
	lines := bufio.NewScanner(response.Body)
	for _, want := range []string{"retry: 400", "tag: a data: forged", `data: {"tag":"a\ndata: forged"`} {
		if !lines.Scan() || !strings.HasPrefix(lines.Text(), want) {
			t.Errorf("got %q; want %q", lines.Text(), want)
		}
	}
}

// FuzzBody checks that no body breaks the reading of its commands.
func FuzzBody(f *testing.F) {
	f.Add(ping)
	f.Add("client=runner&fun=f&arg=%zz%41&kwarg={a: 1}&token=t&timeout=1e999")
	f.Add("- {client: local_batch, tgt: [1], fun: f, arg: {a: b}, eauth: e, batch: 1e9%}")
	h := newHandler(New(configOf(f, "{}"), Options{}), settings{enabled: clientNames()})
	f.Fuzz(func(t *testing.T, body string) {
		for _, mediaType := range []string{jsonType, yamlType, formType, "text/plain"} {
			x := &exchange{writer: httptest.NewRecorder(), request: httptest.NewRequest(http.MethodPost, "/", nil), raw: []byte(body)}
			x.request.Header.Set("Content-Type", mediaType)
			commands, err := x.commands()
			if err == nil {
				_, err = h.prepare(x, commands[0])
			}
			if err != nil && failureOf(err).status >= 500 {
				t.Errorf("%s %q is not blamed on its sender: %v", mediaType, body, err)
			}
		}
	})
}
