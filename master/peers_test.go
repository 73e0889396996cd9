package master_test

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"strings"
	"testing"
	"time"

	"brine/internal/py/value"
	"brine/internal/salt/apiclient"
	"brine/internal/salt/bus"
	"brine/internal/salt/realsalt/salttest"
	"brine/internal/wire/netconn"
	"brine/internal/wire/pack"
	"brine/internal/wire/transport"
	"brine/internal/wire/zmtp"
)

// withAPI gives a site an API that lets in the users of eauthOptions, and returns its address.
func (s *site) withAPI(t testing.TB) string {
	port := salttest.Port(t)
	s.config.Set("rest_cherrypy", M("host", "127.0.0.1", "port", port, "disable_ssl", true))
	s.config.Set("netapi_enable_clients", []any{"local_async", "runner", "wheel"})
	return fmt.Sprint("127.0.0.1:", port)
}

// door is one port or socket of a master.
type door struct {
	name, network, address string
	// talks are what sound peers could send, byte for byte.
	talks []string
	// listensOnly marks a door that never looks at what it is sent.
	listensOnly bool
}

func zeroMQGreeting(socketType string) string {
	ready := "\x05READY\x0bSocket-Type\x00\x00\x00\x03" + socketType
	return "\xff" + strings.Repeat("\x00", 8) + "\x7f\x03\x00NULL" + strings.Repeat("\x00", 48) + "\x04" + string(rune(len(ready))) + ready
}

func tcpFrame(body any) string { return string(must(pack.Encode(M("head", M(), "body", body)))) }

// requestTalk is a connection that sends count copies of a request.
func (s *site) requestTalk(envelope *value.Map, count int) string {
	if s.kind == transport.TCP {
		return strings.Repeat(tcpFrame(envelope), count)
	}
	return zeroMQGreeting("REQ") + strings.Repeat(string(zmtp.Encode(nil, must(pack.Encode(envelope)))), count)
}

func (s *site) doors(api, token string, web *puppet) []door {
	subscription := zeroMQGreeting("SUB") + string(zmtp.Encode([]byte{zmtp.Subscribe}))
	if s.kind == transport.TCP {
		subscription = tcpFrame(web.registration())
	}
	body := `{"eauth": "sharedsecret", "username": "admin", "password": "open sesame"}`
	headers := fmt.Sprintf(" HTTP/1.1\r\nHost: brine\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n", len(body))
	events := bus.InDir(s.SockDir())
	return []door{
		{name: "requests", network: "tcp", address: s.requests, talks: []string{s.requestTalk(web.signInEnvelope(), 1)}},
		{name: "publishes", network: "tcp", address: s.publishing, talks: []string{subscription}},
		{name: "listening", network: "unix", address: events.Pub, talks: []string{"unread"}, listensOnly: true},
		{name: "firing", network: "unix", address: events.Pull, talks: []string{tcpFrame("tag\n\n\x80")}},
		{name: "control", network: "unix", address: string(s.control), talks: []string{`{"do": "nothing"}`}},
		{name: "API", network: "tcp", address: api, talks: []string{
			"POST /login" + headers + body, "GET /" + headers + body,
			"GET /events HTTP/1.1\r\nHost: brine\r\nX-Auth-Token: " + token + "\r\n\r\n",
		}},
	}
}

// say sends text, and then neither reads nor hangs up until the test ends.
func (d door) say(t *testing.T, text string) net.Conn {
	conn := must(net.Dial(d.network, d.address))
	t.Cleanup(func() { conn.Close() })
	check(t, conn.SetDeadline(time.Now().Add(salttest.Patience)))
	if _, err := io.WriteString(conn, text); err != nil && !netconn.Departed(err) {
		t.Fatalf("%s took no more bytes: %v", d.name, err)
	}
	return conn
}

// sendGarbage sends noise, and sound talk with one byte changed.
func (d door) sendGarbage(t *testing.T) {
	source := rand.NewChaCha8([32]byte{})
	noise, random := make([]byte, 4096), rand.New(source)
	for range 5 {
		must(source.Read(noise))
		d.say(t, string(noise))
		for _, talk := range d.talks {
			damaged := []byte(talk)
			damaged[random.IntN(len(damaged))] ^= 0xff
			d.say(t, string(damaged))
		}
	}
	// No protocol of the master starts with these bytes.
	if conn := d.say(t, strings.Repeat("\xc1", 100)+"\r\n\r\n"); !d.listensOnly {
		if _, err := io.Copy(io.Discard, conn); err != nil && !netconn.Departed(err) {
			t.Errorf("%s kept a peer that sent garbage: %v", d.name, err)
		}
	}
}

// stopHalfway leaves peers at each stage of a talk, and at its last byte more of them than the master has workers or places.
func (d door) stopHalfway(t *testing.T) {
	for _, talk := range d.talks {
		for eighth := range 8 {
			d.say(t, talk[:len(talk)*eighth/8])
			d.say(t, talk[:len(talk)-1])
		}
	}
}

func (d door) neverRead(t *testing.T) {
	for _, talk := range d.talks {
		d.say(t, talk)
	}
}

// customers are sound clients, which connected before any bad peer.
type customers struct {
	*site
	web    *puppet
	jobs   feed
	events events
	api    *apiclient.Client
}

// areServed takes a job through the API, the bus and both ports, and lets a new minion in.
func (c customers) areServed(t *testing.T, newcomer, argument string) {
	t.Helper()
	_, err := c.api.Do(patient(t), "POST", "/minions", M("tgt", "web", "fun", "test.echo", "arg", []any{argument}))
	check(t, err)
	job := c.jobs.next(t)
	for job.Get("fun") == "test.ping" {
		job = c.jobs.next(t) // One of subscribe's own.
	}
	same(t, "the job is whole", value.Equal(job.Get("arg"), []any{argument}), true)
	c.web.ask(t, "_return", answer(job.Text("jid"), newcomer)...)
	same(t, "its return", c.events.await(t, "salt/job/"+job.Text("jid")+"/ret/web").Get("return"), newcomer)
	same(t, "a newcomer's request", c.join(t, newcomer).ask(t, "_file_envs"), []string{"base"})
	c.listen(t).Close()
	check(t, c.control.ResetClock(patient(t)))
}

func TestBadPeersAtEveryDoorLeaveOthersServed(t *testing.T) {
	for _, kind := range []string{"zeromq", "tcp"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			s := newSite(t, eauthOptions+"worker_threads: 2\nbrine_api_max_requests: 8\ntransport: "+kind)
			s.config.Set("token_expire", 3600)
			api := s.withAPI(t)
			c := customers{site: s.start(t), web: s.join(t, "web"), events: s.listen(t)}
			c.jobs = c.web.subscribe(t)
			c.api = must(apiclient.New(apiclient.Options{URL: "http://" + api, Eauth: "sharedsecret", Username: "admin", Password: "open sesame"}))
			doors := s.doors(api, s.clear(t, login("admin").Set("cmd", "mk_token")).Text("token"), c.web)
			for name, misbehave := range map[string]func(door, *testing.T){"garbage": door.sendGarbage, "halfway": door.stopHalfway, "deaf": door.neverRead} {
				for _, d := range doors {
					misbehave(d, t)
				}
				c.areServed(t, "after-"+name, "")
			}

			// Replies, jobs and events pile up beyond the kernel's buffers.
			const count = 12
			large := strings.Repeat("x", 512<<10)
			doors[0].say(t, s.requestTalk(clearEnvelope(M("cmd", "ping", "echo", large)), count))
			for range count {
				c.areServed(t, "late", large)
			}
			s.master.Close() // It must not wait for any of them.
			if log := s.log.String(); strings.Contains(log, "panic") || !strings.Contains(log, "cut off a peer") {
				t.Errorf("the log holds:\n%.5000s", log)
			}
		})
	}
}
