package master_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"brine/internal/control"
	"brine/internal/salt/realsalt/salttest"
	"brine/internal/wire/pack"
)

// moment is how long a test watches for something that must not happen.
const moment = 300 * time.Millisecond

func briefly(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(context.Background(), moment)
	t.Cleanup(cancel)
	return ctx
}

func gatedSite(t *testing.T, options string, quirks ...string) (*site, gate) {
	s := newSite(t, options+"\nworker_threads: 2\next_pillar: [brine_gate: $ROOT/gate]")
	salttest.WriteTree(t, filepath.Join(s.Dir, "files"), map[string]string{"motd": "hello"})
	return s.start(t, quirks...), openGate(t, filepath.Join(s.Dir, "gate"))
}

// holdPillar starts a render and returns what lets it end.
func holdPillar(t *testing.T, g gate, slow *puppet) (release func()) {
	done := make(chan error)
	go func() {
		_, err := slow.try(patient(t), "_pillar", "grains", M())
		done <- err
	}()
	held := <-g.held
	return func() {
		held.Close()
		check(t, <-done)
	}
}

func TestSlowPillarsHoldUpNothing(t *testing.T) {
	for _, kind := range []string{"zeromq", "tcp"} {
		t.Run(kind, func(t *testing.T) {
			s, g := gatedSite(t, "transport: "+kind)
			for i := range 10 {
				defer holdPillar(t, g, s.join(t, fmt.Sprint("slow", i)))()
			}
			web := s.join(t, "web")
			same(t, "a file", asMap(web.ask(t, "_serve_file", "path", "motd", "saltenv", "base", "loc", 0)).Get("data"), "hello")
			same(t, "a return", web.ask(t, "_return", answer(s.publish(t).Text("jid"), true)...), nil)
			same(t, "another pillar", web.pillar(t, M()), M())
		})
	}
}

func TestRoundRobinDealsToTheBusyWorker(t *testing.T) {
	s, g := gatedSite(t, "", "round-robin-dispatch")
	web := s.join(t, "web")
	defer holdPillar(t, g, s.join(t, "slow"))()
	web.ask(t, "_file_envs")
	if _, err := web.try(briefly(t), "_file_envs"); err == nil {
		t.Error("the request whose turn fell on the busy worker was answered")
	}
	web.ask(t, "_file_envs")
}

func jidsUnderABadClock(t *testing.T, quirks ...string) (jids []string) {
	s := start(t, "", quirks...)
	s.join(t, "web")
	check(t, s.control.FreezeClock(patient(t)))
	jids = append(jids, s.publish(t).Text("jid"), s.publish(t).Text("jid"))
	check(t, s.control.StepClock(patient(t), -time.Hour))
	return append(jids, s.publish(t).Text("jid"))
}

func TestJIDsRiseWhileTheClockStallsOrStepsBack(t *testing.T) {
	if jids := jidsUnderABadClock(t); len(jids[0]) != 20 || jids[0] >= jids[1] || jids[1] >= jids[2] {
		t.Errorf("jids: %q", jids)
	}
	if jids := jidsUnderABadClock(t, "timestamp-jids"); jids[0] != jids[1] || jids[1] <= jids[2] {
		t.Errorf("jids with the quirk: %q", jids)
	}
}

func TestAChosenJIDIsPublishedOnce(t *testing.T) {
	const jid = "20260101000000000001"
	s := start(t, "")
	jobs := s.join(t, "web").subscribe(t)
	s.join(t, "db")
	var copies sync.WaitGroup
	for range 5 {
		copies.Go(func() {
			same(t, "the reply to a copy", s.publish(t, "jid", jid, "tgt", "web"), M("jid", jid, "minions", []string{"web"}, "missing", []string{}))
		})
	}
	copies.Wait()
	s.publish(t, "jid", jid, "tgt", "db")
	refused := s.clear(t, s.job("jid", jid, "fun", "test.version"))
	same(t, "another job under the jid", refused.Map("error").Get("message"), "the jid "+jid+" belongs to another job")
	s.publish(t, "tgt", "w*")
	for i, target := range []string{"web", "db", "w*"} {
		job := jobs.next(t)
		same(t, "a publish", []any{job.Get("tgt"), job.Get("serial")}, []any{target, i + 1})
	}

	s.master.Close()
	events := s.start(t).listen(t)
	same(t, "a copy after a restart", s.publish(t, "jid", jid, "tgt", "web").Get("jid"), jid)
	same(t, "its events", events.tags(t, "salt/job"), []string{})
}

// publishAndHangUp returns the functions that a minion sees after one caller gave up on a paused master and another did not.
func publishAndHangUp(t *testing.T, quirks ...string) (functions []string) {
	s := start(t, "worker_threads: 1\ntransport: tcp", quirks...)
	s.join(t, "web")
	events := s.listen(t)
	same(t, "workers paused", must(s.control.PauseWorkers(patient(t), control.All)), 1)
	conn := must(net.Dial("tcp", s.requests))
	defer conn.Close()
	must(conn.Write(must(pack.Encode(M("head", M("mid", 1), "body", clearEnvelope(s.job("fun", "test.abandoned")))))))
	// The master closes its end only once it has queued the request and seen ours close.
	check(t, conn.(*net.TCPConn).CloseWrite())
	must(io.ReadAll(conn))
	same(t, "workers resumed", must(s.control.ResumeWorkers(patient(t), control.All)), 1)
	s.publish(t)
	for _, event := range events.drain(t) {
		if strings.HasSuffix(event.Tag, "/new") {
			functions = append(functions, event.Data.Text("fun"))
		}
	}
	return functions
}

func TestAPublishWhoseCallerHasGoneIsNotSent(t *testing.T) {
	same(t, "published", publishAndHangUp(t), []string{"test.ping"})
	same(t, "published with the quirk", publishAndHangUp(t, "publish-for-gone-callers"), []string{"test.abandoned", "test.ping"})
}

func TestAResentReturnFiresOnce(t *testing.T) {
	for _, c := range []struct {
		options string
		quirks  []string
		events  int
	}{{"", nil, 1}, {"job_cache: false", nil, 1}, {"", []string{"fire-every-return"}, 3}} {
		s := start(t, c.options, c.quirks...)
		web, events := s.join(t, "web"), s.listen(t)
		for _, jid := range []string{s.publish(t).Text("jid"), "20260101000000000001", "req"} {
			envelope, _ := web.envelope("_return", answer(jid, true)...)
			for range 3 {
				s.send(t, envelope)
			}
			same(t, fmt.Sprint("events for ", jid, " with ", c), len(events.tags(t, "/ret/web")), c.events)
		}
	}
}

func TestAReturnThatCannotBeStoredIsFiredButNotAcknowledged(t *testing.T) {
	const jid = "20260101000000000001"
	s := start(t, "")
	web, events := s.join(t, "web"), s.listen(t)
	cache := filepath.Join(s.CacheDir(), "jobs")
	check(t, os.Remove(cache))
	check(t, os.WriteFile(cache, nil, 0o600))
	ctx, giveUp := context.WithCancel(patient(t))
	acknowledged := make(chan bool)
	go func() {
		_, err := web.try(ctx, "_return", answer(jid, 1)...)
		acknowledged <- err == nil
	}()
	events.await(t, "salt/job/"+jid+"/ret/web")
	time.AfterFunc(moment, giveUp)
	same(t, "acknowledged", <-acknowledged, false)

	check(t, os.Remove(cache))
	web.ask(t, "_return", answer(jid, 1)...)
	same(t, "events of the resend", events.tags(t, "/ret/web"), []string{})
	same(t, "the cache", s.runner(t, "jobs.lookup_jid", "jid", jid), M("web", 1))
}

// floodPastADeafSubscriber returns how many of count large publishes were answered within each one's patience.
func floodPastADeafSubscriber(t *testing.T, count int, patience time.Duration, quirks ...string) int {
	s := start(t, "sign_pub_messages: false", quirks...)
	web := s.join(t, "web")
	web.subscribe(t)
	healthy, line := web.subscribe(t), s.requester()
	defer line.Close()
	for sent := range count {
		ctx, cancel := context.WithTimeout(context.Background(), patience)
		defer cancel()
		if _, err := exchange(ctx, line, clearEnvelope(s.job("arg", []any{strings.Repeat("x", 512<<10)}))); err != nil {
			return sent
		}
		healthy.next(t)
	}
	return count
}

func TestASlowSubscriberDelaysNobody(t *testing.T) {
	const count = 32 // 16 MiB, well beyond the kernel's buffers.
	same(t, "publishes answered", floodPastADeafSubscriber(t, count, salttest.Patience), count)
	if floodPastADeafSubscriber(t, count, time.Second, "wait-for-slow-subscribers") == count {
		t.Error("with the quirk, no publish waited")
	}
}

func TestAKilledWorkerLosesItsRequestAndIsReplaced(t *testing.T) {
	s, g := gatedSite(t, "", "round-robin-dispatch")
	web, slow := s.join(t, "web"), s.join(t, "slow")
	ctx, giveUp := context.WithCancel(patient(t))
	answered := make(chan bool)
	go func() {
		_, err := slow.try(ctx, "_pillar", "grains", M())
		answered <- err == nil
	}()
	held := <-g.held
	same(t, "workers killed", must(s.control.KillWorkers(patient(t), control.All)), 2)
	held.Close()
	web.ask(t, "_file_envs")
	web.ask(t, "_file_envs")
	time.AfterFunc(moment, giveUp)
	same(t, "answered", <-answered, false)
}

func TestPausedWorkersAreLeftOut(t *testing.T) {
	s := start(t, "worker_threads: 3")
	web := s.join(t, "web")
	same(t, "paused", must(s.control.PauseWorkers(patient(t), 3)), 3)
	if _, err := web.try(briefly(t), "_file_envs"); err == nil {
		t.Error("a master without workers answered")
	}
	same(t, "resumed", must(s.control.ResumeWorkers(patient(t), 1)), 1)
	for range 10 {
		web.ask(t, "_file_envs")
	}
	if _, err := s.control.KillWorkers(patient(t), -1); err == nil {
		t.Error("a negative count was obeyed")
	}
}

func TestLeakingQuirksLeak(t *testing.T) {
	const requests, size = 40, 256 << 10
	usage := func() (descriptors, heap int) {
		var memory runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&memory)
		return len(must(os.ReadDir("/dev/fd"))), int(memory.HeapAlloc)
	}
	for _, quirks := range [][]string{nil, {"keep-dead-connections"}, {"keep-every-request"}} {
		s := start(t, "", quirks...)
		descriptorsBefore, heapBefore := usage()
		for range requests {
			s.clear(t, M("cmd", "get_token", "padding", strings.Repeat("x", size)))
		}
		descriptors, heap := usage()
		leaks := []string{}
		if descriptors-descriptorsBefore > requests/2 {
			leaks = append(leaks, "keep-dead-connections")
		}
		if heap-heapBefore > requests*size/2 {
			leaks = append(leaks, "keep-every-request")
		}
		same(t, "leaks", leaks, quirks)
		s.master.Close()
	}
}

func TestASignInStormLosesNobody(t *testing.T) {
	const size = 100
	s := start(t, "")
	var fleet sync.WaitGroup
	for i := range size {
		fleet.Go(func() { s.join(t, fmt.Sprint("web", i)) })
	}
	fleet.Wait()
	same(t, "minions targeted", len(s.publish(t).List("minions")), size)
}

func TestFilteringSendsAJobOnlyToItsTargets(t *testing.T) {
	s := start(t, "zmq_filtering: true")
	web, db := s.join(t, "web"), s.join(t, "db")
	db.pillar(t, M("role", "db"))
	jobs := web.subscribe(t)
	s.publish(t, "tgt", "db")
	s.publish(t, "tgt", "w*")
	s.publish(t, "tgt", "role:db", "tgt_type", "grain")
	same(t, "jobs seen", []any{jobs.next(t).Get("tgt"), jobs.next(t).Get("tgt")}, []string{"w*", "role:db"})
}

func TestATCPMinionMayRegisterUnderAFormerKey(t *testing.T) {
	s := start(t, "transport: tcp")
	web := s.join(t, "web")
	s.master.Close()
	s.start(t)
	jobs := web.subscribe(t)
	jobs.puppet = s.join(t, "web")
	s.publish(t, "tgt", "web")
	same(t, "the target of a job", jobs.next(t).Get("tgt"), "web")
}
