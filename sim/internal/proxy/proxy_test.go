package proxy

import (
	"context"
	"errors"
	"net"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"brine/internal/py/value"
	"brine/internal/salt/realsalt/salttest"
	"brine/internal/wire/pack"
	"brine/internal/wire/sendqueue"
	"brine/internal/wire/transport"
	"brine/internal/wire/zmtp"
)

func TestMessagesOfAnySizePassUnchanged(t *testing.T) {
	eachTransport(t, func(t *testing.T, r *rig) {
		requester := r.requester(t)
		received, _ := r.subscribe(t)
		for i, size := range []int{0, 200, 1024, 70_000, 3 << 20} {
			body := clearRequest("ping", "fill", strings.Repeat("\xff", size))
			wantEcho(t, requester, body)
			r.publisher.Broadcast(body)
			if got := received.await(t, i+1)[i]; got != string(body) {
				t.Errorf("a job of %d bytes arrived as %d", len(body), len(got))
			}
		}
	})
}

func TestOnlyTheReplyToAPublishIsHeldUntilTheFaultHeals(t *testing.T) {
	eachTransport(t, func(t *testing.T, r *rig) {
		var seen diary[Subject]
		var held diary[time.Duration]
		rule := only(Publish, Reply, Action{Delay: time.Hour}, &seen)
		rule.Held = func(_ *Message, took time.Duration) { held.add(took) }
		heal := r.Apply(rule)
		requester, answered := r.requester(t), make(chan struct{})
		go func() {
			defer close(answered)
			wantEcho(t, requester, clearRequest("publish", "kwargs", value.NewMap("metadata", value.NewMap("brine", "run:7"))))
		}()
		if token := seen.await(t, 1)[0].Metadata.Text("brine"); token != "run:7" {
			t.Errorf("the reply is said to be for %q", token)
		}
		other := requester // On TCP even the same connection goes on.
		if r.kind == transport.ZeroMQ {
			other = r.requester(t)
		}
		wantEcho(t, other, clearRequest("mk_token"))
		select {
		case <-answered:
			t.Fatal("the reply was not held")
		default:
		}
		must(t, heal())
		<-answered
		if took := held.all(); len(took) != 1 || took[0] <= 0 || took[0] >= time.Hour {
			t.Errorf("held for %v", took)
		}
	})
}

func TestDelaysOfSeveralRulesAddUp(t *testing.T) {
	eachTransport(t, func(t *testing.T, r *rig) {
		const delay = 40 * time.Millisecond
		r.Apply(first(Request, Action{Delay: delay}))
		r.Apply(first(Request, Action{Delay: delay}))
		began := time.Now()
		wantEcho(t, r.requester(t), clearRequest("ping"))
		if took := time.Since(began); took < 2*delay {
			t.Errorf("took only %v", took)
		}
	})
}

func TestAHeldRequestArrivesAfterItsSenderGaveUp(t *testing.T) {
	eachTransport(t, func(t *testing.T, r *rig) {
		var seen diary[Subject]
		heal := r.Apply(only(Publish, Request, Action{Delay: time.Hour}, &seen))
		requester := r.requester(t)
		go func() { _, _ = requester.Request(patient(t), clearRequest("publish")) }()
		seen.await(t, 1)
		requester.Close()
		must(t, heal())
		r.served.await(t, 1)
		salttest.Eventually(t, "the connection to end", func() bool { return len(r.Connections()) == 0 })
	})
}

func TestJobsKeepTheirOrderBehindAHeldOne(t *testing.T) {
	eachTransport(t, func(t *testing.T, r *rig) {
		received, _ := r.subscribe(t)
		var seen diary[Subject]
		r.Apply(only(Publish, Job, Action{}, &seen))
		heal := r.Apply(first(Job, Action{Delay: time.Hour}))
		var want []string
		for n := range 20 {
			want = append(want, string(clearRequest("job", "n", n)))
			r.publisher.Broadcast([]byte(want[n]))
		}
		seen.await(t, len(want))
		if r.kind == transport.ZeroMQ {
			if minion := seen.all()[0].Minion; minion != "web-0" {
				t.Errorf("the subscriber is said to be %q", minion)
			}
		}
		if early := received.all(); len(early) > 0 {
			t.Fatalf("overtook the held job: %q", early)
		}
		must(t, heal())
		if got := received.await(t, len(want)); !slices.Equal(got, want) {
			t.Errorf("got %q", got)
		}
	})
}

func TestAPingIsAnsweredWhileAJobIsHeld(t *testing.T) {
	r := newRig(t, transport.ZeroMQ)
	socket, err := net.Dial("tcp", r.servers[1].Addr().String())
	must(t, err)
	defer socket.Close()
	outbox := sendqueue.New(socket, sendqueue.Limits{})
	peer, err := zmtp.Open(patient(t), socket, outbox, zmtp.Options{Role: zmtp.Sub, MaxMessage: 1024})
	must(t, err)
	must(t, outbox.Send(zmtp.Encode([]byte{zmtp.Subscribe})))
	salttest.Eventually(t, "the subscription", func() bool { return len(r.publisher.Subscribers()) == 1 })
	var seen diary[Subject]
	r.Apply(only(Publish, Job, Action{Delay: time.Hour}, &seen))
	r.publisher.Broadcast(clearRequest("job"))
	seen.await(t, 1)
	must(t, peer.Confirm(patient(t)))
}

func TestJobsHeldForASubscriberThatLeavesAreReported(t *testing.T) {
	eachTransport(t, func(t *testing.T, r *rig) {
		_, subscription := r.subscribe(t)
		var seen, stranded diary[Subject]
		r.Apply(only(Publish, Job, Action{}, &seen))
		rule := first(Job, Action{Delay: time.Hour})
		rule.Stranded = func(m *Message) { stranded.add(m.Subject()) }
		r.Apply(rule)
		for range 3 {
			r.publisher.Broadcast(clearRequest("job"))
		}
		seen.await(t, 3)
		subscription.Close()
		stranded.await(t, 3)
		salttest.Eventually(t, "the room to be given back", func() bool { return r.held.Load() == 0 })
	})
}

func TestHoldingIsBoundedAndLosesNothing(t *testing.T) {
	eachTransport(t, func(t *testing.T, r *rig) {
		const jobs, size = 50, 10_000
		r.options.MaxHeld = 5 * size
		received, _ := r.subscribe(t)
		heal := r.Apply(first(Job, Action{Delay: time.Hour}))
		for range jobs {
			r.publisher.Broadcast(clearRequest("job", "fill", strings.Repeat("x", size)))
		}
		rule := r.active.Load().rules[0]
		salttest.Eventually(t, "the bound to be reached", rule.overflowed.Load)
		if held := r.held.Load(); held > 7*size {
			t.Errorf("holds %d bytes", held)
		}
		if err := heal(); !errors.Is(err, ErrOverflow) {
			t.Errorf("healing gave %v", err)
		}
		if got := received.await(t, jobs); len(got[jobs-1]) < size {
			t.Errorf("the last job is %q", got[jobs-1])
		}
	})
}

func TestACutSpoilsOneMessageOnly(t *testing.T) {
	eachTransport(t, func(t *testing.T, r *rig) {
		requester, body := r.requester(t), clearRequest("publish", "fill", strings.Repeat("x", 100))
		received, _ := r.subscribe(t)
		r.Apply(first(Request, Action{Cut: 0.5}))
		r.Apply(first(Job, Action{Cut: 0.5}))
		reply, err := requester.Request(patient(t), body)
		must(t, err)
		if inner, ok := pack.RawString(reply); ok {
			reply = inner
		}
		half := string(body[:len(body)/2])
		if string(reply) != half {
			t.Errorf("the master got %q", reply)
		}
		wantEcho(t, requester, body)
		r.publisher.Broadcast(body)
		r.publisher.Broadcast(body)
		if got := received.await(t, 2); got[0] != half || got[1] != string(body) {
			t.Errorf("the subscriber got %q", got)
		}
	})
}

func TestADroppedJobLeavesTheNextAlone(t *testing.T) {
	eachTransport(t, func(t *testing.T, r *rig) {
		received, _ := r.subscribe(t)
		r.Apply(first(Job, Action{Drop: true}))
		r.publisher.Broadcast(clearRequest("one"))
		r.publisher.Broadcast(clearRequest("two"))
		if got := received.await(t, 1)[0]; got != string(clearRequest("two")) {
			t.Errorf("got %q", got)
		}
	})
}

func TestADuplicateIsServedTwiceAndAnsweredOnce(t *testing.T) {
	eachTransport(t, func(t *testing.T, r *rig) {
		r.Apply(first(Request, Action{Duplicate: true}))
		requester, one, two := r.requester(t), clearRequest("one"), clearRequest("two")
		wantEcho(t, requester, one)
		wantEcho(t, requester, two)
		if got := r.served.all(); !slices.Equal(got, []string{string(one), string(one), string(two)}) {
			t.Errorf("served %q", got)
		}
	})
}

func TestAResetEndsBothEnds(t *testing.T) {
	eachTransport(t, func(t *testing.T, r *rig) {
		r.Apply(first(Reply, Action{Reset: true}))
		requester := r.requester(t)
		if _, err := requester.Request(patient(t), clearRequest("one")); err == nil || errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("the request ended with %v", err)
		}
		wantEcho(t, requester, clearRequest("two"))
		received, _ := r.subscribe(t)
		for _, c := range r.Connections() {
			if c.Subscription() {
				c.Reset()
			}
		}
		if end := received.await(t, 1)[0]; !strings.Contains(end, "reset") {
			t.Errorf("the subscription ended with %q", end)
		}
		salttest.Eventually(t, "the master to notice", func() bool { return len(r.publisher.Subscribers()) == 0 })
	})
}

func TestAStallStopsEverythingAndThenDeliversIt(t *testing.T) {
	eachTransport(t, func(t *testing.T, r *rig) {
		old := r.requester(t)
		wantEcho(t, old, clearRequest("before"))
		received, _ := r.subscribe(t)
		var caught diary[Connection]
		var unread diary[Direction]
		heal := r.Stall(Stall{Caught: caught.add, Unread: func(m *Message) { unread.add(m.Direction) }})
		var calls sync.WaitGroup
		for _, requester := range []*transport.Requester{old, r.requester(t)} {
			calls.Go(func() { wantEcho(t, requester, clearRequest("during")) })
		}
		r.publisher.Broadcast(clearRequest("job"))
		caught.await(t, 3)
		unread.await(t, 2)
		if len(r.served.all()) > 1 || len(received.all()) > 0 {
			t.Errorf("got through: %q, %q", r.served.all(), received.all())
		}
		heal()
		calls.Wait()
		if got := received.await(t, 1)[0]; got != string(clearRequest("job")) {
			t.Errorf("got %q", got)
		}
	})
}

func TestAStallSilencesHeartbeats(t *testing.T) {
	r := newRig(t, transport.ZeroMQ)
	socket, err := net.Dial("tcp", r.servers[1].Addr().String())
	must(t, err)
	defer socket.Close()
	conn, err := zmtp.Open(patient(t), socket, sendqueue.New(socket, sendqueue.Limits{}), zmtp.Options{Role: zmtp.Sub, MaxMessage: 1 << 10})
	must(t, err)
	defer r.Stall(Stall{})()
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	if err := conn.Confirm(ctx); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("a ping ended with %v", err)
	}
}

func TestAStallOfJobsLetsRequestsPass(t *testing.T) {
	eachTransport(t, func(t *testing.T, r *rig) {
		defer r.Stall(Stall{JobsOnly: true})()
		wantEcho(t, r.requester(t), clearRequest("ping"))
	})
}

func TestAMasterThatIsDownLooksDown(t *testing.T) {
	eachTransport(t, func(t *testing.T, r *rig) {
		r.server.Close()
		if _, err := r.requester(t).Request(patient(t), clearRequest("ping")); err == nil || errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("the request ended with %v", err)
		}
	})
}

func FuzzSubject(f *testing.F) {
	f.Add(clearRequest("publish", "jid", "1", "kwargs", value.NewMap("metadata", value.NewMap("a", 1))))
	f.Add(clearRequest("_auth", "id", "web"))
	f.Add([]byte("\x04\x1a\x05READY\x08Identity\x00\x00\x00\x03web"))
	f.Fuzz(func(t *testing.T, data []byte) {
		keys := newKeyring(nil)
		if keys.describeRequest(data).Kind == "" || keys.describeJob(data, "").JID != "" {
			t.Error("a request has no kind, or a job was read without a key")
		}
		keys.learn(&signIn{}, data)
		readSignIn(data)
		c := &connection{proxy: &Proxy{keys: keys}}
		c.fromSubscriber(transport.Piece{Raw: data})
	})
}

func TestAForgottenConnectionPassesNothingAndOnlyKeepaliveEndsIt(t *testing.T) {
	r := newRig(t, transport.ZeroMQ)
	endpoint := r.endpoint(r.servers[1].Addr())
	endpoint.Dial = (&net.Dialer{KeepAliveConfig: net.KeepAliveConfig{Enable: true, Idle: time.Second, Interval: time.Second, Count: 1}}).DialContext
	subscription, err := transport.Subscribe(patient(t), endpoint, transport.SubscribeOptions{})
	must(t, err)
	defer subscription.Close()
	for _, want := range []bool{true, false} {
		if forgotten, err := r.Connections()[0].Forget(); err != nil || forgotten != want {
			t.Fatalf("got %v, %v; want %v", forgotten, err, want)
		}
	}
	r.publisher.Broadcast(clearRequest("job"))
	if body, err := subscription.Receive(); !errors.Is(err, syscall.ETIMEDOUT) {
		t.Errorf("got %q, %v", body, err)
	}
	wantEcho(t, r.requester(t), clearRequest("on a new connection"))
	if left := len(r.publisher.Subscribers()); left != 1 {
		t.Errorf("the master has %d subscribers, so it heard of the end", left)
	}
}
