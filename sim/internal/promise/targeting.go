package promise

import (
	"context"
	"errors"
	"slices"
	"strings"

	"brine/internal/py/value"
	"brine/internal/salt/client"
	"brine/sim/internal/deploy"
)

const nodegroup = "brine_promises"

// sideOf puts every other minion on each side, so that each target divides real and simulated ones alike.
func sideOf(place int) string { return [...]string{"east", "west"}[place%2] }

func (r *roster) side(name string) []string {
	return r.where(func(place int, _ string) bool { return sideOf(place) == name })
}

func targetingNeeds(r *roster) deploy.Needs {
	needs := deploy.Needs{MasterConfig: value.NewMap("nodegroups", value.NewMap(nodegroup, "L@"+strings.Join(r.side("east"), ",")))}
	for _, side := range []string{"east", "west"} {
		if ids := r.side(side); len(ids) > 0 {
			needs.Pillars = append(needs.Pillars, deploy.Pillar{IDs: ids, Text: "brine_place: {side: " + side + ", roles: [any, " + side + "-role]}\n"})
		}
	}
	return needs
}

// targeting sends a job by each type of target. Which minions each must reach is worked out here, with no matcher.
func targeting(e *exercise) {
	one := e.sample[0]
	last := one[len(one)-1:]
	endsAlike := func(_ int, id string) bool { return strings.HasSuffix(id, last) }
	alike, unlike := e.where(endsAlike), e.where(func(place int, id string) bool { return !endsAlike(place, id) })
	east, west := e.side("east"), e.side("west")
	backwards := slices.Clone(e.everyone)
	slices.Reverse(backwards)
	for _, t := range []struct {
		via     caller
		kind    string
		target  any
		reaches []string
	}{
		{viaClient, "glob", "*" + last, alike},
		{viaClient, "glob", one[:1] + "?" + one[2:len(one)-1] + "[" + last + "]", e.where(func(_ int, id string) bool { return len(id) == len(one) && id[:1] == one[:1] && id[2:] == one[2:] })},
		{viaClient, "list", backwards, e.everyone},
		{e.either(viaAsyncAPI, viaClient), "list", west, west},
		{viaClient, "pcre", "^.+[^" + last + "]$", unlike},
		{e.either(viaAPI, viaClient), "grain", "id:*" + last, alike},
		{viaClient, "grain_pcre", "id:.+[^" + last + "]$", unlike},
		{viaClient, "pillar", "brine_place:side:east", east},
		{viaClient, "pillar", "brine_place:roles:w*-role", west},
		{viaClient, "pillar_pcre", "brine_place:side:w(e|a)st", west},
		{viaClient, "ipcidr", "127.0.0.0/8", e.everyone},
		{viaCommand, "nodegroup", nodegroup, east},
		{viaClient, "compound", "I@brine_place:roles:any and not G@id:*" + last, unlike},
		{viaClient, "compound", "L@" + one + " or ( E@.+ and I@brine_place:side:west )", e.where(func(place int, id string) bool { return id == one || sideOf(place) == "west" })},
		{viaClient, "compound", "J@brine_place:side:ea.t and P@id:.+ and *" + last, e.where(func(place int, id string) bool { return endsAlike(place, id) && sideOf(place) == "east" })},
	} {
		if len(t.reaches) > 0 {
			e.witness(step{Job: client.Job{Target: t.target, TargetType: t.kind}, via: t.via, targets: t.reaches})
		}
	}
	unknown := e.mark()
	e.ask(about("missing-hidden", "the list of unknown ids that the master names for a list with %s", unknown), []string{unknown}, func(ctx context.Context) (any, error) {
		published, err := e.master.Client.Publish(ctx, on([]string{e.everyone[len(e.everyone)-1], unknown}, "test.true").Job)
		return append([]string{}, published.Missing...), err
	})
	e.ask(about("expected-others", "whether a glob that fits no id is refused"), true, func(ctx context.Context) (any, error) {
		_, err := e.master.Client.Publish(ctx, client.Job{Target: unknown + "*", Function: "test.true"})
		if errors.Is(err, client.ErrNoMinions) {
			return true, nil
		}
		return false, err
	})
}

// witness has the step's function fire an event each time that it is called. That shows who really ran
// the job, and how often, on a real minion as on a simulated one and whatever became of the returns.
func (e *exercise) witness(s step) {
	if strings.HasPrefix(s.TargetType, "pillar") || s.TargetType == "compound" {
		e.refreshes.Lock()
		defer e.refreshes.Unlock()
	}
	tag, data := ownTags+e.mark(), value.NewMap("number", 7, "texts", []any{"é", ""})
	s.Function, s.Args = "event.send", []any{tag, data}
	r := e.job(s.giving(true))
	e.eventually(about("event-lost", "the list of minions whose event from %s is not on the bus", r).under(rightEvents).on("", r.jid), []string{}, func() any {
		return absent(r.targets, e.bus.On(tag))
	})
	count := func() {
		var from []string
		for _, heard := range e.bus.On(tag) {
			from = append(from, heard.Data.Text("id"))
		}
		from = e.members(from)
		e.expect(about("ran-untargeted", "the list of minions that called the function of %s", r).under(rightTargets).on("", r.jid), r.targets, slices.Compact(slices.Clone(from)))
		e.expect(about("repeated-jid", "the list of the events that were fired by %s", r).under(runOnce).on("", r.jid), r.targets, from)
	}
	for _, heard := range e.bus.On(tag) {
		id := heard.Data.Text("id")
		e.expect(about("wrong-event", "the data of the event from %s", id).under(rightEvents).on(id, r.jid), data, pick(heard.Data.Map("data"), data.Names()...))
	}
	count()
	e.afterwards = append(e.afterwards, count)
}
