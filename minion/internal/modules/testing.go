package modules

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"math"
	mathrand "math/rand/v2"
	"time"

	"brine/internal/py/pycall"
	"brine/internal/py/value"
	"brine/minion/internal/grains"
	"brine/minion/internal/hostfs"
)

func testModule() module {
	const hashing = "size=9999999999, hash_type=None"
	return module{
		"test.arg":         {"*args, **kwargs", "Return the arguments, with the fields of the publish as __pub_*.", testArg},
		"test.arg_clean":   {"*args, **kwargs", "Return the arguments.", testArgClean},
		"test.echo":        {"text", "Return the text.", func(_ *session, a pycall.Args) (any, error) { return a.Get("text"), nil }},
		"test.exception":   {"message='Test Exception'", "Fail as a function with a bug does.", testException},
		"test.false":       {"", "Return False.", constant(false)},
		"test.fib":         {"num", "Return a Fibonacci number and the seconds that it took.", testFib},
		"test.kwarg":       {"**kwargs", "Return the keyword arguments.", testKwarg},
		"test.ping":        {"", "Return True.", constant(true)},
		"test.rand_sleep":  {"max=60", "Sleep for up to max seconds.", testRandSleep},
		"test.rand_str":    {hashing, "Return a random digest.", testRandomHash},
		"test.random_hash": {hashing, "Return a random digest.", testRandomHash},
		"test.retcode":     {"code=42", "End with the given retcode.", testRetcode},
		"test.sleep":       {"length", "Sleep for a whole number of seconds.", testSleep},
		"test.true":        {"", "Return True.", constant(true)},
		"test.version":     {"", "Return the Salt release whose answers this minion gives.", constant(grains.SaltVersion)},
	}
}

func constant(v any) handler { return func(*session, pycall.Args) (any, error) { return v, nil } }

func testArg(s *session, a pycall.Args) (any, error) {
	return value.NewMap("args", a.Rest, "kwargs", s.withPublish(a.Extra)), nil
}

func testArgClean(_ *session, a pycall.Args) (any, error) {
	return value.NewMap("args", a.Rest, "kwargs", a.Extra), nil
}

func testKwarg(s *session, a pycall.Args) (any, error) { return s.withPublish(a.Extra), nil }

func testException(_ *session, a pycall.Args) (any, error) { return nil, errors.New(a.Text("message")) }

func testRetcode(s *session, a pycall.Args) (any, error) {
	code, err := a.Int("code")
	s.retcode = int(code)
	return true, err
}

func testSleep(s *session, a pycall.Args) (any, error) {
	length, err := a.Seconds("length")
	if err != nil {
		return nil, err
	}
	return true, sleep(s.ctx, length.Truncate(time.Second))
}

func testRandSleep(s *session, a pycall.Args) (any, error) {
	limit, err := a.Seconds("max")
	if err != nil {
		return nil, err
	}
	return true, sleep(s.ctx, mathrand.N(limit+1))
}

func sleep(ctx context.Context, length time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(length):
		return nil
	}
}

func testRandomHash(s *session, a pycall.Args) (any, error) {
	return hostfs.Digest(hostfs.Text(rand.Text()), cmp.Or(a.Text("hash_type"), s.options().Text("hash_type"), "sha256"))
}

func testFib(_ *session, a pycall.Args) (any, error) {
	started := time.Now()
	n, err := a.Int("num")
	current, next := uint64(0), uint64(1)
	for ; n > 0 && current <= math.MaxInt64; n-- {
		current, next = next, current+next
	}
	if err != nil || n != 0 {
		return nil, pycall.Invalidf("'num' must be an integer from 0 to 93")
	}
	return []any{value.From(current), time.Since(started).Seconds()}, nil
}
