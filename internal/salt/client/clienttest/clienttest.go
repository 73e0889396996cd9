// Package clienttest is a scripted master, for testing how clients meet the
// timings and failures that a real one shows only by chance. It also sends jobs
// to a running daemon, at a fraction of the cost of the `salt` command.
package clienttest

import (
	"cmp"
	"slices"
	"sync"
	"testing"
	"time"

	"brine/internal/py/value"
	"brine/internal/salt/bus"
	"brine/internal/salt/client"
	"brine/internal/wait"
	"brine/internal/wire/pack"
	"brine/internal/wire/transport"
)

// Master has a real request port and bus, and does only what its script says.
type Master struct {
	Requests *transport.RequestServer
	Bus      *bus.Server

	t    testing.TB
	jids client.JIDs

	mu    sync.Mutex
	loads []*value.Map
}

// Request is one clear request. A script that does not answer it leaves its caller waiting.
type Request struct {
	Load *value.Map
	// JID is the caller's choice, or else a new one.
	JID string

	master  *Master
	request *transport.Request
}

// Start runs script for each request, on the goroutine of its connection, until the test ends.
func Start(t testing.TB, script func(Request)) *Master {
	m := &Master{t: t}
	var err error
	if m.Bus, err = bus.Serve(bus.Endpoint{Network: "tcp", Pub: "127.0.0.1:0", Pull: "127.0.0.1:0"}, bus.ServerOptions{}); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(m.Bus.Close)
	m.Requests, err = transport.ServeRequests(transport.Binding{Address: "127.0.0.1:0"}, func(request *transport.Request) {
		envelope, _ := pack.DecodeMap(request.Body)
		load := envelope.Map("load")
		m.mu.Lock()
		m.loads = append(m.loads, load)
		m.mu.Unlock()
		script(Request{Load: load, JID: cmp.Or(load.Text("jid"), m.jids.Next()), master: m, request: request})
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(m.Requests.Close)
	return m
}

// Options lead a client to this master.
func (m *Master) Options() client.Options {
	return client.Options{Master: transport.Endpoint{Address: m.Requests.Addr().String()}, Bus: m.Bus.Endpoint()}
}

// Loads returns the requests so far.
func (m *Master) Loads() []*value.Map {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.loads)
}

// Reply answers the request with any value.
func (r Request) Reply(reply any) {
	packed, err := pack.Encode(reply)
	if err != nil {
		r.master.t.Error(err)
	}
	r.request.Reply(packed)
}

// Accept answers a publish, naming the minions that are to return.
func (r Request) Accept(minions ...string) {
	r.Reply(value.NewMap("enc", "clear", "load", value.NewMap("jid", r.JID, "minions", minions)))
}

// Refuse answers with one of Salt's exceptions.
func (r Request) Refuse(name string) {
	r.Reply(value.NewMap("error", value.NewMap("name", name, "message", "No.")))
}

// Return fires a minion's return for the request's job, once someone listens.
func (r Request) Return(minion string, result any, retcode int) {
	for r.master.Bus.Listeners() == 0 {
		if wait.For(r.master.t.Context(), time.Millisecond) != nil {
			return
		}
	}
	data := value.NewMap("id", minion, "jid", r.JID, "return", result, "retcode", retcode)
	if err := r.master.Bus.Fire("salt/job/"+r.JID+"/ret/"+minion, data); err != nil {
		r.master.t.Error(err)
	}
}
