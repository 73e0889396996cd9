package promise

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"brine/internal/py/value"
	"brine/internal/salt/client"
	"brine/internal/wait"
	"brine/internal/wire/channel"
	"brine/internal/wire/crypt"
	"brine/internal/wire/transport"
	"brine/sim/internal/deploy"
	"brine/sim/internal/fleet/swarm"
)

func keyNeeds(*roster) deploy.Needs { return deploy.Need(deploy.HoldGuests, deploy.RotateKey) }

// guest is a minion that only signs in.
type guest struct {
	id  string
	key *crypt.PrivateKey
}

// How a sign-in can end.
const accepted, pending, turnedAway = "accepted", "pending", "turned away"

// keys takes keys through their states. Deleting a key changes the one that all minions share.
func keys(e *exercise) {
	var kept, rejected, left guest
	for _, g := range []*guest{&kept, &rejected, &left} {
		// The master may hold the user's secrets, so the id, from which the key follows, is one that nobody can guess.
		g.id = deploy.GuestPrefix + e.mark() + "-" + strings.ToLower(rand.Text())
		g.key = swarm.WeakKey(g.id)
		e.signIn(*g, "whose key is new", pending, "pend")
	}
	e.signIn(left, "whose key is pending", pending, "pend")
	e.changeKey("accept", kept)
	e.changeKey("reject", rejected)
	e.listed(value.NewMap("minions", []string{kept.id}, "minions_pre", []string{left.id}, "minions_rejected", []string{rejected.id}), kept, rejected, left)
	e.signIn(rejected, "whose key was rejected", turnedAway, "reject")
	e.signIn(guest{kept.id, left.key}, "with another key than the accepted one", turnedAway, "denied")
	// Rejecting a key changes the shared one too, which this step gives the master time for.
	e.missed(kept.id)
	session := e.signIn(kept, "whose key was accepted", accepted, "accept")
	e.reads(session, "that was accepted", true)
	e.changeKey("delete", kept, "delete") // The other key that was offered under its id goes too.
	e.reads(session, "whose key was deleted", false)
	e.signIn(kept, "whose key was deleted", pending, "pend")
	e.witness(on(e.everyone, ""))
}

// missed expects a caller to give up on a minion that is accepted and not there, and to say so.
func (e *exercise) missed(absent string) {
	present := e.everyone[len(e.everyone)-1]
	job := on([]string{present, absent}, "test.ping").Job
	job.Timeout = callerTimeout
	want := value.NewMap("answered", []string{present}, "named", []string{absent}, "exit status tells of a failure", true)
	e.ask(about("absence-hidden", "what the salt command says of a job for %s and for %s, which is not there", present, absent).under(honestAnswer), want, func(ctx context.Context) (any, error) {
		given, err := e.command(ctx, job)
		answered, named := []string{}, []string{}
		for id, result := range given.results.Named() {
			if result == true {
				answered = append(answered, id)
			} else if strings.Contains(value.Str(result), "did not return") {
				named = append(named, id)
			}
		}
		return value.NewMap("answered", answered, "named", named, "exit status tells of a failure", given.exit != 0), err
	})
}

// told lists the acts in the events with that tag about one id.
func (e *exercise) told(tag, id string) (acts []string) {
	for _, heard := range e.bus.On(tag + " " + id) {
		// Before 3008, the event of a rejected sign-in has no act. From 3008, that of a key has it in the past tense.
		act := cmp.Or(heard.Data.Text("act"), "reject")
		acts = append(acts, strings.NewReplacer("accepted", "accept", "rejected", "reject").Replace(act))
	}
	return acts
}

// announced expects what do does to bring one more event with that tag for each act.
func (e *exercise) announced(tag, id string, acts []string, do func()) {
	want := append(e.told(tag, id), acts...)
	do()
	e.eventually(about("key-event", "the list of acts in the %s events about %s", tag, id).under(rightEvents), want, func() any { return e.told(tag, id) })
}

func (e *exercise) signIn(g guest, who, want, act string) *channel.Session {
	session := e.master.Guest(g.id, g.key)
	e.announced("salt/auth", g.id, []string{act}, func() {
		e.ask(about("wrong-answer", "the answer to a minion %s", who), want, func(ctx context.Context) (any, error) {
			switch err := session.SignIn(ctx); {
			case errors.Is(err, channel.ErrPending):
				return pending, nil
			case errors.Is(err, channel.ErrRejected):
				return turnedAway, nil
			default:
				return accepted, err
			}
		})
	})
	if told := e.bus.On("salt/auth " + g.id); !e.stopped() {
		data := told[len(told)-1].Data
		e.expect(about("key-event", "the salt/auth event about a minion %s", who).under(rightEvents),
			value.NewMap("result", want != turnedAway, "pub", strings.TrimSpace(g.key.Public().PEM())), pick(data, "result").Set("pub", strings.TrimSpace(data.Text("pub"))))
	}
	return session
}

func (e *exercise) changeKey(act string, g guest, moreActs ...string) {
	var result client.Result
	e.announced("salt/key", g.id, append(moreActs, act), func() {
		e.ask(about("call-failed", "whether key.%s succeeded", act), true, func(ctx context.Context) (_ any, err error) {
			result, err = e.master.Client.Wheel(ctx, client.Call{Function: "key." + act, Kwargs: value.NewMap("match", g.id)})
			return result.Success, err
		})
	})
	e.once("salt/wheel/"+result.JID+"/new", value.NewMap("jid", result.JID, "fun", "wheel.key."+act))
	e.once("salt/wheel/"+result.JID+"/ret", value.NewMap("jid", result.JID, "fun", "wheel.key."+act, "success", true, "return", result.Value))
}

func (e *exercise) listed(want *value.Map, guests ...guest) {
	e.ask(about("wrong-state", "where key.list_all has one key that was accepted, one rejected and one left alone"), want, func(ctx context.Context) (any, error) {
		result, err := e.master.Client.Wheel(ctx, client.Call{Function: "key.list_all"})
		all, _ := result.Value.(*value.Map)
		found := value.NewMap()
		for _, state := range want.Names() {
			found.Set(state, slices.DeleteFunc(all.Strings(state), func(id string) bool {
				return !slices.ContainsFunc(guests, func(g guest) bool { return g.id == id })
			}))
		}
		return found, err
	})
}

// reads listens in on the publish port with the key that a session has.
func (e *exercise) reads(session *channel.Session, who string, want bool) {
	if e.stopped() {
		return
	}
	ctx, cancel := context.WithCancel(e.ctx)
	defer cancel()
	subscription, err := transport.Subscribe(ctx, e.master.Endpoint(e.master.Address.Publish()), transport.SubscribeOptions{})
	if e.must(err); err != nil {
		return
	}
	defer subscription.Close()
	var readable atomic.Value
	go func() {
		for message, err := subscription.Receive(); err == nil; message, err = subscription.Receive() {
			readable.Store(session.OpenAtOnce(message) != nil)
		}
	}()
	// Even on TCP, a compound target goes to every subscriber.
	job := client.Job{Target: "L@" + e.everyone[len(e.everyone)-1], TargetType: "compound", Function: "test.true"}
	e.eventually(about("not-revoked", "whether a minion %s can read jobs", who), want, e.poll(func(ctx context.Context) (any, error) {
		_, err := e.master.Client.Publish(ctx, job)
		return readable.Load(), cmp.Or(err, wait.For(ctx, time.Second/2))
	}))
}
