package promise

import (
	"context"

	"brine/internal/py/value"
)

// mine stores, replaces, restricts and removes mine data.
func mine(e *exercise) {
	if len(e.simulated) > 0 {
		e.mineRequests(first(e.simulated, 3))
	}
	if len(e.real) > 0 {
		e.mineFunctions(e.real[0])
	}
}

// mineRequests goes straight to the master, which has stored the data by the time that it replies.
func (e *exercise) mineRequests(ids []string) {
	one, other := ids[0], ids[len(ids)-1]
	changing, lasting, guarded := e.mark(), e.mark(), e.mark()
	tell := func(id, cmd string, fields ...any) {
		line := e.line(id)
		e.ask(about("call-failed", "whether the master took the request %s of %s", cmd, id).on(id, ""), true, func(ctx context.Context) (any, error) {
			_, err := line.Request(ctx, cmd, value.NewMap(fields...))
			return true, err
		})
	}
	get := func(cause, when, asker string, target any, kind, name string, want *value.Map) {
		line := e.line(asker)
		e.ask(about(cause, "what the mine gives %s for the %s %v %s", asker, kind, target, when).on(asker, ""), want, func(ctx context.Context) (any, error) {
			return line.GetMine(ctx, target, kind, name)
		})
	}
	for _, round := range []string{"first", "second"} {
		all := value.NewMap()
		for _, id := range ids {
			all.Set(id, value.NewMap("of", id, "round", []any{round, 0}))
			data := value.NewMap(changing, all.Get(id))
			if round == "first" {
				data.Set(lasting, id)
			}
			tell(id, "_mine", "data", data, "clear", false)
		}
		get("wrong-data", "after the "+round+" update", other, "*", "glob", changing, all)
		get("wrong-minions", "after the "+round+" update", other, one, "glob", changing, pick(all, one))
		get("wrong-minions", "after the "+round+" update", one, "G@id:"+other, "compound", changing, pick(all, other))
	}
	get("lost", "after an update of another function", other, []string{one}, "list", lasting, value.NewMap(one, one))
	tell(one, "_mine_delete", "fun", changing)
	get("not-removed", "after a deletion", other, one, "glob", changing, value.NewMap())
	get("lost", "after the deletion of another function", other, one, "glob", lasting, value.NewMap(one, one))
	if one != other {
		tell(one, "_mine", "data", value.NewMap(guarded, value.NewMap("__data__", "secret", "__saltmine_acl__", 1, "allow_tgt", other, "allow_tgt_type", "glob")), "clear", false)
		get("wrong-data", "that is meant for it", other, one, "glob", guarded, value.NewMap(one, "secret"))
		get("exposed", "that is meant for another", one, one, "glob", guarded, value.NewMap())
	}
}

// mineFunctions goes through a real minion, which sends its data a moment after the job.
func (e *exercise) mineFunctions(id string) {
	minion, name := []string{id}, "test.echo"
	get := func(cause, after string, want *value.Map) {
		e.eventually(about(cause, "what mine.get on %s gives after %s", id, after).on(id, ""), want, e.answerOf(id, whole, "mine.get", id, name))
	}
	e.job(on(minion, "mine.send", name).with("text", "sent"))
	get("wrong-data", "mine.send", value.NewMap(id, "sent"))
	e.job(on(minion, "mine.update").with("mine_functions", value.NewMap(name, []any{"updated"})))
	get("wrong-data", "mine.update", value.NewMap(id, "updated"))
	e.job(on(minion, "mine.flush"))
	get("not-removed", "mine.flush", value.NewMap())
}
