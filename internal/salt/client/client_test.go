package client_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"brine/internal/py/value"
	"brine/internal/salt/client"
	"brine/internal/salt/client/clienttest"
)

// brief is for waits that a test means to run out. No outcome may depend on beating one.
const brief = 20 * time.Millisecond

func connect(t *testing.T, options client.Options) *client.Client {
	local := client.New(options)
	t.Cleanup(local.Close)
	return local
}

func ignore(client.Return) {}

func TestErrorsSayWhetherAnythingRan(t *testing.T) {
	for _, test := range []struct {
		reply      any
		nothingRan bool
	}{
		{"", true},
		{"bad load", true},
		{value.NewMap("error", value.NewMap("name", "AuthorizationError", "message", "No.")), true},
		{value.NewMap("error", "Master failed to assign jid"), true},
		{value.NewMap("load", value.NewMap("jid", nil, "minions", []any{})), true},
		{"Some exception handling minion payload", false},
		{nil, false},
		{value.NewMap(), false},
	} {
		master := clienttest.Start(t, func(r clienttest.Request) { r.Reply(test.reply) })
		_, err := connect(t, master.Options()).Publish(patient(t), client.Job{Target: "*", Function: "f", Resends: 2})
		if client.NothingRan(err) != test.nothingRan || errors.Is(err, client.ErrUnknown) == test.nothingRan || len(master.Loads()) != 1 {
			t.Errorf("%v gave %v after %d requests", test.reply, err, len(master.Loads()))
		}
	}
}

// dropping makes a master that hangs up on its first requests, and passes the rest to then.
func dropping(t *testing.T, count int32, then func(clienttest.Request)) (*clienttest.Master, *client.Client) {
	var seen atomic.Int32
	var last atomic.Pointer[net.Conn]
	master := clienttest.Start(t, func(r clienttest.Request) {
		if seen.Add(1) <= count {
			_ = (*last.Load()).Close()
			return
		}
		then(r)
	})
	options := master.Options()
	options.Master.Dial = func(_ context.Context, network, address string) (net.Conn, error) {
		conn, err := net.Dial(network, address)
		last.Store(&conn)
		return conn, err
	}
	return master, connect(t, options)
}

func TestResendsFollowThePolicy(t *testing.T) {
	accept := func(r clienttest.Request) { r.Accept("a") }
	master, local := dropping(t, 1, accept)
	if _, err := local.Publish(patient(t), client.Job{}); !errors.Is(err, client.ErrUnknown) || len(master.Loads()) != 1 {
		t.Errorf("without resends: %v after %d requests", err, len(master.Loads()))
	}

	master, local = dropping(t, 2, accept)
	published, err := local.Publish(patient(t), client.Job{JID: "1", Resends: 2})
	if loads := master.Loads(); err != nil || published.JID != "1" || len(loads) != 3 || !value.Equal(loads[0], loads[2]) {
		t.Errorf("with resends: %v after %v", err, loads)
	}

	_, local = dropping(t, 1, func(r clienttest.Request) { r.Refuse("AuthenticationError") })
	if _, err := local.Publish(patient(t), client.Job{JID: "1", Resends: 2}); client.NothingRan(err) || !errors.Is(err, client.ErrUnknown) {
		t.Errorf("a refusal of the second copy was taken for one of the first: %v", err)
	}

	master.Requests.Close()
	if _, err := connect(t, master.Options()).Publish(patient(t), client.Job{Resends: 1}); !errors.Is(err, client.ErrUnreachable) {
		t.Errorf("with no master: %v", err)
	}
}

func TestConcurrentCallersGetReturnsThatOvertookTheirReplies(t *testing.T) {
	const callers = 300
	var arrived sync.WaitGroup
	arrived.Add(callers)
	master := clienttest.Start(t, func(r clienttest.Request) {
		r.Return("a", r.Load.List("arg")[0], 0)
		r.Return("a", "a duplicate", 0)
		arrived.Done()
		arrived.Wait()
		r.Accept("a", "b")
		r.Return("b", r.Load.List("arg")[0], 0)
	})
	local := connect(t, master.Options())
	var calls sync.WaitGroup
	for i := range int64(callers) {
		calls.Go(func() {
			var got []any
			job := client.Job{Args: []any{i}, Timeout: time.Hour}
			_, err := local.Run(patient(t), job, func(r client.Return) { got = append(got, r.Value) })
			if err != nil || !slices.Equal(got, []any{i, i}) {
				t.Errorf("caller %d got %v, %v", i, got, err)
			}
		})
	}
	calls.Wait()
	if master.Bus.Listeners() != 1 {
		t.Errorf("%d listeners", master.Bus.Listeners())
	}
}

func TestWaitEnds(t *testing.T) {
	for name, test := range map[string]struct {
		inquiry   func(clienttest.Request)
		job       client.Job
		inquiries int
		doubt     bool
	}{
		"no answer":      {inquiry: func(r clienttest.Request) { r.Accept("a") }, inquiries: 1},
		"not running":    {inquiry: func(r clienttest.Request) { r.Return("a", value.NewMap(), 0); r.Accept("a") }, inquiries: 1},
		"nonsense":       {inquiry: func(r clienttest.Request) { r.Return("a", "what?", 1); r.Accept("a") }, inquiries: 1},
		"cannot ask":     {inquiry: func(r clienttest.Request) { r.Refuse("PublishError") }, inquiries: 3, doubt: true},
		"master is mute": {inquiry: func(clienttest.Request) {}, job: client.Job{MaxWait: 10 * brief}, doubt: true},
	} {
		master := clienttest.Start(t, func(r clienttest.Request) {
			if r.Load.Text("fun") == "saltutil.find_job" {
				test.inquiry(r)
			} else {
				r.Accept("a")
			}
		})
		test.job.Timeout, test.job.GatherTimeout = brief, brief
		outcome, err := connect(t, master.Options()).Run(patient(t), test.job, ignore)
		if err != nil || !slices.Equal(outcome.Silent, []string{"a"}) || (outcome.Doubt != nil) != test.doubt {
			t.Errorf("%s: %+v, %v", name, outcome, err)
		}
		if asked := len(master.Loads()) - 1; test.inquiries > 0 && asked != test.inquiries {
			t.Errorf("%s: asked %d times", name, asked)
		}
	}
}

func TestWaitGoesOnWhileAMinionIsAtWork(t *testing.T) {
	var job atomic.Pointer[clienttest.Request]
	var inquiries atomic.Int32
	master := clienttest.Start(t, func(r clienttest.Request) {
		switch {
		case job.CompareAndSwap(nil, &r):
			r.Return("quick", "done", 0)
		case !value.Equal(r.Load.Get("tgt"), []any{"slow"}) || r.Load.List("arg")[0] != job.Load().JID:
			t.Errorf("asked %v", r.Load)
		case inquiries.Add(1) == 1:
			r.Return("slow", value.NewMap("pid", 1), 0)
		default:
			job.Load().Return("slow", "done", 0)
		}
		r.Accept("quick", "slow")
	})
	outcome, err := connect(t, master.Options()).Run(patient(t), client.Job{Timeout: 2 * time.Second, GatherTimeout: 2 * time.Second}, ignore)
	if err != nil || len(outcome.Silent) > 0 {
		t.Errorf("%+v, %v", outcome, err)
	}
}

func TestLostBusCastsDoubtOnSilence(t *testing.T) {
	master := clienttest.Start(t, func(r clienttest.Request) { r.Accept("a") })
	local := connect(t, master.Options())
	running, err := local.Start(patient(t), client.Job{Timeout: brief, GatherTimeout: brief})
	must(t, err)
	master.Bus.Close()
	for err == nil { // Once the loss is noticed, nothing is published that could not be heard.
		_, err = local.Run(patient(t), client.Job{MaxWait: brief}, ignore)
	}
	if outcome, waitErr := running.Wait(patient(t), ignore); !client.NothingRan(err) || waitErr != nil || outcome.Doubt == nil {
		t.Errorf("%+v, %v; a new job gave %v", outcome, waitErr, err)
	}
}

func TestBatchKeepsItsSizeAndAccountsForEveryMinion(t *testing.T) {
	ids := []string{"a", "b", "c", "d", "e"}
	master := clienttest.Start(t, func(r clienttest.Request) {
		targets := ids
		if r.Load.Text("fun") != "test.ping" {
			targets = r.Load.Strings("tgt")
		}
		for _, id := range targets {
			r.Return(id, true, map[bool]int{true: 1}[id == "b" && r.Load.Text("fun") == "fail"])
		}
		r.Accept(targets...)
	})
	local := connect(t, master.Options())
	for _, test := range []struct {
		function          string
		batch             client.Batch
		most              int
		returned, skipped string
	}{
		{"pass", client.Batch{Size: "2"}, 2, "[a b c d e]", "[]"},
		{"pass", client.Batch{Size: "79%", Wait: time.Millisecond}, 3, "[a b c d e]", "[]"},
		{"fail", client.Batch{Size: "1%", FailHard: true}, 1, "[a b]", "[c d e]"},
	} {
		var returned []string
		started, most := 0, 0
		test.batch.Starting = func(minions []string, _ string) {
			started += len(minions)
			most = max(most, started-len(returned))
		}
		job := client.Job{Function: test.function, Timeout: time.Hour}
		outcome, err := local.RunBatch(patient(t), job, test.batch, func(r client.Return) { returned = append(returned, r.Minion) })
		slices.Sort(returned)
		if err != nil || most != test.most || fmt.Sprint(returned) != test.returned || fmt.Sprint(outcome.Skipped) != test.skipped {
			t.Errorf("size %s: %d at once, %v returned, %+v, %v", test.batch.Size, most, returned, outcome, err)
		}
	}
	for _, size := range []string{"", "0", "-1", "x%", "NaN%", "1.5"} {
		if err := (client.Batch{Size: size}).Validate(); !errors.Is(err, client.ErrInvalid) {
			t.Errorf("size %q: %v", size, err)
		}
	}
}

func TestJIDsRise(t *testing.T) {
	var jids client.JIDs
	for last, i := "", 0; i < 10_000; i++ {
		next := jids.Next()
		if next <= last || len(next) != 20 {
			t.Fatalf("%s follows %s", next, last)
		}
		last = next
	}
}
