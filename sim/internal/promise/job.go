package promise

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"brine/internal/py/saltyaml"
	"brine/internal/py/value"
	"brine/internal/salt/bus"
	"brine/internal/salt/client"
	"brine/sim/internal/observe"
)

// markKey is the key of a job's metadata that tells its returns from any others.
const markKey = "brine_step"

// ownTags starts the tags of the events that exercises have minions fire.
const ownTags = "brine/promises/"

// topicsOf files a job's events under its jid, and a return under its mark too. Others go by their tag.
func topicsOf(fired bus.Event) []string {
	switch parts := strings.Split(fired.Tag, "/"); {
	case len(parts) == 5 && parts[1] == "job" && parts[3] == "ret":
		return []string{"ret " + parts[2], "mark " + fired.Data.Map("metadata").Text(markKey)}
	case len(parts) == 4 && parts[1] == "job" && parts[3] == "new":
		return []string{"new " + parts[2], "new"}
	case fired.Tag == "salt/auth" || fired.Tag == "salt/key":
		return []string{fired.Tag + " " + fired.Data.Text("id")}
	}
	return []string{fired.Tag}
}

// step is a job with all that is known of how it must go.
type step struct {
	client.Job
	via caller
	// user is whose credentials the job has, if not the caller's own.
	user string
	// targets must run it, and no other member may.
	targets []string
	// result gives a minion's return, unless it is nil. The retcode is one of Salt's own choosing if it is anyFailure.
	result  func(minion string) any
	retcode int
}

const anyFailure = -1

// on is a step for a list of minions, by brine's own client.
func on(targets []string, function string, args ...any) step {
	return step{Job: client.Job{Target: targets, TargetType: "list", Function: function, Args: args}, targets: targets}
}

func (s step) giving(result any) step {
	s.result = func(string) any { return result }
	return s
}

func (s step) with(keywords ...any) step {
	s.Kwargs = value.NewMap(keywords...)
	return s
}

func (s step) by(via caller) step {
	s.via = via
	return s
}

func (s step) String() string {
	return fmt.Sprintf("%s for %s %.60s through %s", s.Function, s.TargetType, value.Str(value.From(s.Target)), s.via)
}

// ran is a step that has been taken.
type ran struct {
	step
	mark, jid string
	// results are the first of each minion.
	results *value.Map
}

// job takes a step, and holds each stage of it to its promise.
func (e *exercise) job(s step) *ran {
	r := &ran{step: s, mark: e.mark(), results: value.NewMap()}
	r.Metadata, r.Timeout, r.targets = value.NewMap(markKey, r.mark), e.patience, e.members(s.targets)
	var given answer
	e.ask(about("call-failed", "the answer to %s", r).under(rightResult), "an answer", func(ctx context.Context) (_ any, err error) {
		given, err = e.call(ctx, r.step)
		return "an answer", err
	})
	// A target that is not a plain list is what the step is about.
	lost := about("no-return", "the list of those whose return for %s is not on the bus", r).under(noLostReturn)
	if e.check == rightTargets {
		lost.check, lost.cause = rightTargets, "left-out"
	}
	if given.published != nil {
		e.expect(about("expected-others", "the list of minions that the master expects for %s", r).under(rightTargets), r.targets, e.members(given.published.Minions))
	}
	e.eventually(lost, []string{}, func() any { return absent(r.targets, e.bus.On("mark "+r.mark)) })
	for _, heard := range e.bus.On("mark " + r.mark) {
		if id := heard.Data.Text("id"); e.member[id] && !r.results.Has(id) {
			r.jid = cmp.Or(r.jid, heard.Data.Text("jid"))
			r.results.Set(id, heard.Data.Get("return"))
			e.examineReturn(r, id, heard)
		}
	}
	e.examineAnswer(r, given)
	e.examineNew(r)
	e.afterwards = append(e.afterwards, func() { e.count(r) })
	e.count(r)
	return r
}

// absent lists the targets that none of the events is from.
func absent(targets []string, events []observe.Heard) []string {
	heard := map[string]bool{}
	for _, each := range events {
		heard[each.Data.Text("id")] = true
	}
	return slices.DeleteFunc(append([]string{}, targets...), func(id string) bool { return heard[id] })
}

func (r *ran) arguments() []any { return append([]any{}, saltyaml.JoinArgs(r.Args, r.Kwargs)...) }

func (e *exercise) examineReturn(r *ran, id string, heard observe.Heard) {
	data, jid := heard.Data, heard.Data.Text("jid")
	if _, targeted := slices.BinarySearch(r.targets, id); !targeted {
		return // That is for count to say.
	}
	if r.result != nil {
		check := e.check
		if !slices.Contains([]string{rightPillar, rightFiles, rightMine, findJob}, check) {
			check = rightResult
		}
		e.expect(about("wrong-return", "the return of %s for %s", id, r).under(check).on(id, jid), r.result(id), data.Get("return"))
	}
	status := pick(data, "retcode", "success")
	if code, _ := data.Int("retcode"); r.retcode == anyFailure && code != 0 {
		status.Set("retcode", anyFailure)
	}
	e.expect(about("wrong-status", "the status of %s for %s", id, r).under(rightResult).on(id, jid), value.NewMap("retcode", r.retcode, "success", r.retcode == 0), status)
	e.expect(about("wrong-return-event", "the event with the return of %s for %s", id, r).under(rightEvents).on(id, jid),
		value.NewMap("tag", "salt/job/"+jid+"/ret/"+id, "fun", r.Function, "fun_args", r.arguments(), "cmd", "_return", "stamped", true),
		pick(data, "fun", "fun_args", "cmd").Set("tag", heard.Tag).Set("stamped", data.Text("_stamp") != ""))
}

func (e *exercise) examineAnswer(r *ran, given answer) {
	q := func(cause, what string) question {
		return about(cause, what+" %s", r).under(honestAnswer).on("", r.jid)
	}
	if given.published != nil {
		e.expect(q("wrong-jid", "the jid given for"), r.jid, given.published.JID)
	}
	if given.results != nil {
		e.expect(q("omitted", "the list of minions in the answer to"), e.members(r.results.Names()), e.members(given.results.Names()))
		for id, result := range r.results.Named() {
			e.expect(q("altered", "the result of "+id+" in the answer to"), result, given.results.Get(id))
		}
	}
	if r.via == viaCommand {
		e.expect(q("wrong-exit", "whether the exit status tells of a failure after"), r.retcode != 0, given.exit != 0)
	}
}

func (e *exercise) examineNew(r *ran) {
	q := about("no-new-event", "whether there is a new event for %s", r).under(rightEvents).on("", r.jid)
	if e.eventually(q, true, func() any { return len(e.bus.On("new "+r.jid)) > 0 }); e.stopped() {
		return
	}
	data := e.bus.On("new " + r.jid)[0].Data
	want := value.NewMap("jid", r.jid, "fun", r.Function, "arg", r.arguments(), "tgt", r.Target, "tgt_type", r.TargetType, "user", cmp.Or(r.user, r.via.user()))
	if r.TargetType == "nodegroup" { // A caller spells that out before it sends the job.
		want.Delete("tgt")
		want.Delete("tgt_type")
	}
	got := pick(data, want.Names()...)
	if user := strings.TrimPrefix(got.Text("user"), "sudo_"); r.user == "" && r.via.local() && isLocalUser(user) {
		got.Set("user", r.via.user())
	}
	q = about("wrong-new-event", "the new event for %s", r).under(rightEvents).on("", r.jid)
	e.expect(q, want, got)
	q.what = "the list of minions in " + q.what
	e.expect(q, r.targets, e.members(data.Strings("minions")))
	q.what = "the list of unknown ids in the new event for " + r.String()
	e.expect(q, []any{}, data.Get("missing"))
}

// count compares what a later event could change, so it is done again once all is over.
func (e *exercise) count(r *ran) {
	jids, from := map[string]bool{}, []string{}
	for _, heard := range e.bus.On("mark " + r.mark) {
		jids[heard.Data.Text("jid")], from = true, append(from, heard.Data.Text("id"))
	}
	from = e.members(from)
	q := func(check, cause, what string) question {
		return about(cause, what+" %s", r).under(check).on("", r.jid)
	}
	e.expect(q(rightTargets, "ran-untargeted", "the list of minions that ran"), r.targets, slices.Compact(slices.Clone(from)))
	e.expect(q(runOnce, "second-jid", "the number of jids of"), 1, len(jids))
	e.expect(q(returnOnce, "repeated-event", "the list of returns on the bus for"), r.targets, from)
	e.expect(q(rightEvents, "repeated-new-event", "the number of new events for"), 1, len(e.bus.On("new "+r.jid)))
}

// answerOf is a look for eventually: a job on one minion, and what read makes of its return.
func (e *exercise) answerOf(minion string, read func(any) any, function string, args ...any) func() any {
	return func() any { return read(e.job(on([]string{minion}, function, args...)).results.Get(minion)) }
}

func whole(v any) any { return v }
