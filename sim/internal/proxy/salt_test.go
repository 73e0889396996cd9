//go:build long

package proxy

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"brine/internal/py/value"
	"brine/internal/salt/client"
	"brine/internal/salt/realsalt/salttest"
	"brine/internal/salt/saltconf"
	"brine/internal/wire/crypt"
	"brine/internal/wire/transport"
)

type sighting struct {
	Subject
	direction Direction
}

func TestSaltThroughTheProxy(t *testing.T) {
	t.Run("version 3", func(t *testing.T) { checkSaltThroughTheProxy(t, salttest.Latest, transport.ZeroMQ) })
	t.Run("version 2 over TCP", func(t *testing.T) { checkSaltThroughTheProxy(t, salttest.LTS, transport.TCP) })
	t.Run("version 1", func(t *testing.T) { checkSaltThroughTheProxy(t, salttest.Python2, transport.ZeroMQ) })
}

// checkSaltThroughTheProxy puts a real minion behind the proxy.
func checkSaltThroughTheProxy(t *testing.T, release string, kind transport.Kind) {
	master, p, seen := startBehindProxy(t, release, kind)
	t.Run("kinds", func(t *testing.T) { testKinds(t, master, seen, kind) })
	t.Run("delay", func(t *testing.T) {
		stopDelaying := p.Apply(Rule{Decide: func(*Message) Action { return Action{Delay: 100 * time.Millisecond} }})
		var copied diary[Subject]
		stopCopying := p.Apply(only(Return, Request, Action{Duplicate: true}, &copied))
		if answer := call(t, master, "test.echo", "late"); answer != "late" || len(copied.all()) == 0 {
			t.Errorf("got %v, with %d returns copied", answer, len(copied.all()))
		}
		if err := errors.Join(stopCopying(), stopDelaying()); err != nil {
			t.Error(err)
		}
	})
}

func startBehindProxy(t *testing.T, release string, kind transport.Kind) (*salttest.Master, *Proxy, *diary[sighting]) {
	const front = "127.0.0.2"
	master := salttest.StartMaster(t, release, salttest.MasterOptions{
		Config: value.NewMap("transport", string(kind), "worker_threads", 2), Files: map[string]string{"motd": "hello"},
	})
	minion := master.NewMinion(t, release, "web", value.NewMap("master", front))
	p, err := Start(Options{
		Transport: kind,
		Request:   Port{fmt.Sprintf("%s:%d", front, master.RetPort), master.RetAddress()},
		Publish:   Port{fmt.Sprintf("%s:%d", front, master.PublishPort), master.PublishAddress()},
		PrivateKey: func(string) *crypt.PrivateKey {
			pem, _ := os.ReadFile(filepath.Join(minion.PKIDir(), "minion.pem"))
			key, _ := crypt.ParsePrivateKey(pem)
			return key
		},
	})
	must(t, err)
	t.Cleanup(p.Close)
	seen := &diary[sighting]{}
	p.Apply(Rule{Decide: func(m *Message) Action {
		seen.add(sighting{m.Subject(), m.Direction})
		return Action{}
	}})
	minion.Start(t)
	minion.Await(t, "the minion's start event", func() bool {
		return slices.ContainsFunc(seen.all(), func(s sighting) bool { return s.Kind == Event })
	})
	return master, p, seen
}

// call repeats a job until the minion, which may not have subscribed yet, answers.
func call(t *testing.T, master *salttest.Master, function string, args ...any) (answer any) {
	local := client.New(client.FromConfig(saltconf.FromMap(saltconf.Master, "", master.Config)))
	defer local.Close()
	job := client.Job{Target: "web", Function: function, Args: args, Metadata: value.NewMap("brine", "token")}
	salttest.Eventually(t, "an answer to "+function, func() bool {
		outcome, err := local.Run(t.Context(), job, func(r client.Return) { answer = r.Value })
		must(t, err)
		return len(outcome.Silent) == 0
	})
	return answer
}

func testKinds(t *testing.T, master *salttest.Master, seen *diary[sighting], over transport.Kind) {
	if answer := call(t, master, "cp.get_file_str", "salt://motd"); answer != "hello" {
		t.Fatalf("got %v", answer)
	}
	call(t, master, "mine.get", "*", "test.ping")
	find := func(kind Kind, direction Direction) (found sighting) {
		salttest.Eventually(t, fmt.Sprintf("a %s %s", kind, direction), func() bool {
			all := seen.all()
			i := slices.IndexFunc(all, func(s sighting) bool { return s.Kind == kind && s.direction == direction })
			if i >= 0 {
				found = all[i]
			}
			return i >= 0
		})
		return found
	}
	for _, kind := range []Kind{SignIn, Pillar, Event, File, Return, Mine} {
		// Before version 3 nothing on a connection that fetches files names its owner.
		if request := find(kind, Request); request.Minion != "web" && kind != File {
			t.Errorf("the %s request is said to come from %q", kind, request.Minion)
		}
		find(kind, Reply)
	}
	job, returned := find(Publish, Job), find(Return, Request)
	// libzmq's subscribers do not say who they are.
	if (over == transport.TCP && job.Minion != "web") || len(job.JID) != 20 || returned.JID != job.JID || job.Metadata.Text("brine") != "token" || returned.Metadata.Text("brine") != "token" {
		t.Errorf("the job is %+v and its return %+v", job, returned)
	}
	if slices.ContainsFunc(seen.all(), func(s sighting) bool { return s.Kind == Unreadable }) {
		t.Errorf("some requests could not be read: %+v", seen.all())
	}
}
