package client_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"brine/internal/py/value"
	"brine/internal/salt/apiclient"
	"brine/internal/salt/bus"
	"brine/internal/salt/client"
	"brine/internal/salt/realsalt/salttest"
	"brine/internal/salt/saltconf"
)

// site is a real master with salt-api and the minion "web". Its tests cover the
// transports, the bus and both clients, which so share the cost of starting it.
type site struct {
	master  *salttest.Master
	options client.Options
	local   *client.Client
	api     *apiclient.Client
	framing bus.Framing
}

// The acceptance tests take these clients over ZeroMQ and to CherryPy, so this one takes the other of each.
func TestSaltMasterServesOurClients(t *testing.T) {
	checkServes(t, salttest.LTS, "tcp", "tornado", bus.Bare)
}

func checkServes(t *testing.T, release, transport, api string, framing bus.Framing) {
	t.Parallel()
	s := startSite(t, release, transport, api)
	s.framing = framing
	t.Run("run", s.run)
	t.Run("refusals", s.refusals)
	t.Run("runner and wheel", s.runnerAndWheel)
	t.Run("bus", s.bus)
	t.Run("api", s.throughAPI)
	if api == "cherrypy" {
		t.Run("api keys", s.keys)
	}
}

func startSite(t *testing.T, release, transport, api string) *site {
	master := salttest.NewMaster(t, release, salttest.MasterOptions{API: api, Config: value.NewMap(
		"transport", transport, "worker_threads", 2, "rotate_aes_key", release != salttest.Latest,
		"nodegroups", value.NewMap("front", "L@web"))})
	master.Start(t)
	master.NewMinion(t, release, "web", nil).Start(t)
	config, err := saltconf.Load(master.ConfigDir(), saltconf.Master)
	must(t, err)
	s := &site{master: master, options: client.FromConfig(config)}
	must(t, config.Err())
	s.options.RequestTimeout, s.options.Timeout = salttest.Patience, salttest.Patience
	s.local = client.New(s.options)
	t.Cleanup(s.local.Close)
	s.api, err = apiclient.New(apiclient.Options{
		URL: master.API.URL, Eauth: master.API.Eauth, Username: master.API.Username, Password: master.API.Password})
	must(t, err)
	salttest.Eventually(t, "the minion's answer", func() bool {
		time.Sleep(500 * time.Millisecond)
		outcome, err := s.local.Run(t.Context(), client.Job{Target: "web", Function: "test.ping", MaxWait: 3 * time.Second}, func(client.Return) {})
		return err == nil && len(outcome.Silent) == 0
	})
	return s
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func patient(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), salttest.Patience)
	t.Cleanup(cancel)
	return ctx
}

func (s *site) run(t *testing.T) {
	login := client.Credentials{Eauth: s.master.API.Eauth, Username: s.master.API.Username, Password: s.master.API.Password}
	token, err := s.local.MakeToken(patient(t), login)
	must(t, err)
	for name, job := range map[string]client.Job{
		"root key":   {Target: "w*"},
		"chosen jid": {Target: []string{"web"}, TargetType: "list", JID: new(client.JIDs).Next()},
		"eauth":      {Target: "front", TargetType: "nodegroup", Credentials: login},
		"token":      {Target: "web", Credentials: client.Credentials{Token: token.Text("token")}},
	} {
		job.Function, job.Args, job.Kwargs = "test.arg", []any{1, "two"}, value.NewMap("three", 3)
		job.Metadata = value.NewMap("mark", name)
		var got []client.Return
		outcome, err := s.local.Run(patient(t), job, func(r client.Return) { got = append(got, r) })
		if err != nil || len(got) != 1 || len(outcome.Silent) > 0 || (job.JID != "" && outcome.JID != job.JID) {
			t.Fatalf("%s: %+v, %v, %v", name, outcome, got, err)
		}
		three, _ := value.Traverse(got[0].Value, "kwargs:three", ":")
		args, _ := value.Traverse(got[0].Value, "args", ":")
		if !value.Equal(args, []any{int64(1), "two"}) || three != int64(3) || got[0].Data.Map("metadata").Text("mark") != name {
			t.Errorf("%s: %v", name, got[0].Data)
		}
	}
}

func (s *site) refusals(t *testing.T) {
	for _, wrong := range []client.Credentials{{Key: "wrong"}, {Token: "abc123"}, {Eauth: s.master.API.Eauth, Username: "x", Password: "y"}} {
		_, err := s.local.Publish(patient(t), client.Job{Target: "web", Function: "test.ping", Credentials: wrong})
		if refusal, ok := errors.AsType[*client.Refusal](err); !ok || !refusal.Denied() {
			t.Errorf("wrong credentials gave %v", err)
		}
	}
	if _, err := s.local.LookUpToken(patient(t), "abc123"); !client.NothingRan(err) {
		t.Errorf("an unknown token gave %v", err)
	}
	if _, err := s.local.Publish(patient(t), client.Job{Target: "nobody", Function: "test.ping"}); !errors.Is(err, client.ErrNoMinions) {
		t.Errorf("no match gave %v", err)
	}
}

func (s *site) runnerAndWheel(t *testing.T) {
	result, err := s.local.Runner(patient(t), client.Call{Function: "test.arg", Args: []any{"a"}, Kwargs: value.NewMap("b", 2)})
	if want := value.NewMap("args", []any{"a"}, "kwargs", value.NewMap("b", 2)); err != nil || !result.Success || !value.Equal(result.Value, want) {
		t.Errorf("runner: %v, %v", result.Data, err)
	}
	for _, call := range []client.Call{{Kwargs: value.NewMap("match", "web")}, {Args: []any{"web"}}} {
		call.Function = "key.finger"
		result, err = s.local.Wheel(patient(t), call)
		if _, found := value.Traverse(result.Value, "minions:web", ":"); err != nil || !result.Success || !found {
			t.Errorf("wheel: %v, %v", result.Data, err)
		}
	}
}

func await(t *testing.T, source bus.Source, tag string) bus.Event {
	t.Helper()
	defer context.AfterFunc(patient(t), source.Close)()
	for {
		event, err := source.Next()
		must(t, err)
		if event.Tag == tag {
			return event
		}
	}
}

func (s *site) bus(t *testing.T) {
	listener, err := bus.Listen(patient(t), s.options.Bus)
	must(t, err)
	defer listener.Close()
	must(t, bus.FireOnce(patient(t), s.options.Bus, s.framing, "test/fired", value.NewMap("n", 1)))
	if event := await(t, listener, "test/fired"); event.Data.Get("n") != int64(1) || event.Trimmed {
		t.Errorf("fired: %+v", event)
	}
	large := client.Job{Target: "web", Function: "test.echo", Args: []any{strings.Repeat("x", 600<<10)}}
	published, err := s.local.Publish(patient(t), large)
	must(t, err)
	if event := await(t, listener, "salt/job/"+published.JID+"/ret/web"); !event.Trimmed || event.Data.Text("return") != bus.TrimMark {
		t.Errorf("a large return was not marked: %.200s", event.Data)
	}
}

func (s *site) throughAPI(t *testing.T) {
	stream, err := s.api.Events(patient(t))
	must(t, err)
	defer stream.Close()
	job := client.Job{Target: "web", Function: "test.echo", Args: []any{"hello"}, Metadata: value.NewMap("mark", 7), Timeout: time.Minute}
	want := value.NewMap("web", "hello")
	// rest_tornado can miss a return, and then answers with an empty map.
	salttest.Eventually(t, "a synchronous answer", func() bool {
		returns, _, err := s.api.Local(patient(t), job)
		must(t, err)
		return value.Equal(returns, want)
	})
	published, _, err := s.api.PostMinions(patient(t), job)
	must(t, err)
	if event := await(t, stream, "salt/job/"+published.JID+"/ret/web"); event.Data.Map("metadata").Get("mark") != int64(7) {
		t.Errorf("event: %v", event.Data)
	}
	salttest.Eventually(t, "the return in the job cache", func() bool {
		returns, _, err := s.api.Job(patient(t), published.JID)
		must(t, err)
		return value.Equal(returns, want)
	})
	job.Target = "nobody"
	if _, answer, err := s.api.LocalAsync(patient(t), job); !errors.Is(err, client.ErrNoMinions) {
		t.Errorf("no match gave %s, %v", answer.Body, err)
	}
}

func (s *site) keys(t *testing.T) {
	made, _, err := s.api.Wheel(patient(t), client.Call{Function: "key.gen"})
	must(t, err)
	salttest.WriteTree(t, s.master.PKIDir(), map[string]string{"minions_pre/new": made.(*value.Map).Text("pub")})
	accepted := func() bool {
		keys, err := s.api.Keys(patient(t))
		must(t, err)
		return slices.Contains(keys.Accepted, "new")
	}
	must(t, s.api.AcceptKeys(patient(t), []string{"new"}))
	if !accepted() {
		t.Fatal("not accepted")
	}
	rotates := s.master.Config.Bool("rotate_aes_key")
	err = s.api.DeleteKeys(patient(t), []string{"new"}, false)
	if errors.Is(err, apiclient.ErrWouldRotate) != rotates || accepted() != rotates {
		t.Errorf("with rotate_aes_key %v, deleting gave %v", rotates, err)
	}
}
