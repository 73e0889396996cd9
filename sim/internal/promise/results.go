package promise

import (
	"brine/internal/py/value"
	"brine/sim/internal/marker"
)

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
	for _, nothing := range []any{false, 0, "", []any{}, value.NewMap("key", nil), e.long(200 << 10)} {
		e.job(on(e.few(2), "test.echo", nothing).giving(nothing))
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
}
