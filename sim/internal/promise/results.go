package promise

import (
	"context"

	"brine/internal/py/value"
	"brine/internal/salt/client"
	"brine/sim/internal/marker"
)

// largeReturn is above 64 KiB, and its event still fits into a socket's buffer. Salt 3006 loses
// some that do not, which is for the scenario return-after-runner to show.
const largeReturn = 66 << 10

// long is a text above the sizes at which buffers and pages end.
func (t *tour) long(size int) string { return marker.Payload(t.setup.Seed, t.marks.Add(1), size) }

// arguments sends values of every type through every caller, to a function that shows what it was given.
func arguments(e *exercise) {
	for _, via := range []caller{viaClient, viaCommand, viaRunner, viaAPI, viaAsyncAPI} {
		if e.either(via, viaClient) != via {
			continue
		}
		args := []any{"text", "dørvogn ☃", 0, -7, 1 << 40, 2.5, true, false, nil, []any{1, "two", []any{}}, value.NewMap("key", value.NewMap("deep", []any{nil})), e.long(20 << 10)}
		keywords := []any{"word", "ünï", "zero", 0, "no", false, "list", []any{3, 2, 1}, "map", value.NewMap("a", 1)}
		targets := e.few(2)
		if via == viaClient {
			// These would be read as YAML on the way through Salt's own tools.
			args, targets = append(args, "", "12", "two\r\nlines "), e.sample
		}
		e.job(on(targets, "test.arg_clean", args...).with(keywords...).by(via).giving(value.NewMap("args", args, "kwargs", value.NewMap(keywords...))))
	}
}

func failing(s step, retcode int) step {
	s.retcode = retcode
	return s
}

// results has jobs give nothing, much, each minion's own answer, and failures.
func results(e *exercise) {
	for _, nothing := range []any{false, 0, "", []any{}, value.NewMap("key", nil)} {
		e.job(on(e.few(2), "test.echo", nothing).giving(nothing))
	}
	for _, minion := range e.few(1) {
		text := e.long(largeReturn)
		e.job(on([]string{minion}, "test.echo", text).giving(text))
	}
	for _, via := range []caller{viaRunner, e.either(viaAPI, viaClient)} {
		own := on(e.few(5), "grains.get", "id").by(via)
		own.result = func(minion string) any { return minion }
		e.job(own)
	}
	e.job(failing(on(e.sample, "test.retcode", 3), 3).giving(true))
	e.job(failing(on(e.few(2), "test.retcode", 1), 1).giving(true).by(viaCommand))
	e.job(failing(on(e.few(1), "test.echo"), anyFailure))
	e.job(failing(on(e.few(1), "test.no_such_function"), anyFailure))
	if len(e.real) > 0 {
		minion, verdict := first(e.real, 1), value.NewMap("result", false)
		e.job(failing(on(minion, "test.echo", verdict), 1).giving(verdict))
		e.job(failing(on(minion, "cmd.run", "echo out; exit 3"), anyFailure).giving("out"))
		e.several(minion)
		e.context(minion[0])
		e.resend(minion[0])
	}
}

// several sends three functions as one job.
func (e *exercise) several(minion []string) {
	word := e.mark()
	job := on(minion, "", []any{}, []any{word}, []any{3}).Job
	job.Several, job.Metadata = []string{"test.true", "test.echo", "test.retcode"}, value.NewMap(markKey, word)
	e.ask(about("call-failed", "whether a job of several functions was published"), true, func(ctx context.Context) (any, error) {
		_, err := e.master.Client.Publish(ctx, job)
		return true, err
	})
	each := func(a, b, c any) *value.Map {
		return value.NewMap(job.Several[0], a, job.Several[1], b, job.Several[2], c)
	}
	want := []any{value.NewMap("return", each(true, word, true), "retcode", each(0, 0, 3))}
	e.eventually(about("wrong-return", "the list of returns for a job of several functions").on(minion[0], ""), want, func() any {
		returns := []any{}
		for _, heard := range e.bus.On("mark " + word) {
			returns = append(returns, pick(heard.Data, "return", "retcode"))
		}
		return returns
	})
}

// context expects a function that takes any keywords to be told of its job.
func (e *exercise) context(minion string) {
	r := e.job(on([]string{minion}, "test.kwarg"))
	want := value.NewMap("__pub_jid", r.jid, "__pub_fun", r.Function, "__pub_arg", []any{}, "__pub_tgt", r.Target, "__pub_tgt_type", r.TargetType, "__pub_ret", "")
	e.expect(about("wrong-return", "what the function is told of %s", r).on(minion, r.jid), want, pick(r.results.Map(minion), want.Names()...))
}

// resend publishes a job twice under a jid of the caller's, which a minion must run only once.
func (e *exercise) resend(minion string) {
	tag := ownTags + e.mark()
	job := on([]string{minion}, "event.send", tag).Job
	job.JID = new(client.JIDs).Next()
	for range 2 {
		e.ask(about("wrong-jid", "the jid given for a job whose caller chose one").under(honestAnswer), job.JID, func(ctx context.Context) (any, error) {
			published, err := e.master.Client.Publish(ctx, job)
			return published.JID, err
		})
		e.eventually(about("no-return", "whether a job whose caller chose its jid has returned").under(noLostReturn).on(minion, job.JID), true, func() any {
			return len(e.bus.On("ret "+job.JID)) > 0
		})
	}
	// The minion takes jobs in order, so it has dealt with the copy by the time that it answers this.
	e.job(on([]string{minion}, "test.ping").giving(true))
	e.afterwards = append(e.afterwards, func() {
		e.expect(about("repeated-jid", "how often a job ran that was sent twice under one jid").under(runOnce).on(minion, job.JID), 1, len(e.bus.On(tag)))
	})
}
