package state

import (
	"fmt"
	"math/rand/v2"
	"time"

	"brine/internal/py/pycall"
	"brine/internal/py/value"
)

type retryPolicy struct {
	attempts        int64
	until           bool
	interval, splay time.Duration
}

func parseRetry(stated any) (policy retryPolicy, err error) {
	options, isMap := stated.(*value.Map)
	if !isMap && stated != true {
		return policy, pycall.Invalidf("'retry' must be True, False or a dictionary")
	}
	args, err := pycall.Signature("attempts=2, until=True, interval=30, splay=0").Bind("retry", nil, options)
	if err != nil {
		return policy, err
	}
	policy.until = args.Bool("until")
	if policy.attempts, err = args.Int("attempts"); err != nil {
		return policy, err
	}
	if policy.interval, err = args.Seconds("interval"); err != nil {
		return policy, err
	}
	policy.splay, err = args.Seconds("splay")
	return policy, err
}

// attempt runs do as often as the state's retry argument asks.
func (c call) attempt(do action) outcome {
	if !c.chunk.Args.Bool("retry") {
		return c.once(do)
	}
	policy, err := parseRetry(c.chunk.Args.Get("retry"))
	if err != nil {
		return failed(err)
	}
	result := c.once(do)
	if c.Test {
		result.comment = fmt.Sprintf("%s  The state would be retried every %g seconds (with a splay of up to %g seconds) "+
			"a maximum of %d times or until a result of %s is returned",
			result.comment, policy.interval.Seconds(), policy.splay.Seconds(), policy.attempts, value.Str(policy.until))
		return result
	}
	history := ""
	for n := int64(1); n < policy.attempts && (result.verdict == success) != policy.until; n++ {
		history += fmt.Sprintf("Attempt %d: Returned a result of \"%s\", with the following comment: \"%s\"\n",
			n, value.Str(result.verdict == success), result.comment)
		select {
		case <-c.ctx.Done():
			return result
		case <-time.After(policy.interval + rand.N(policy.splay+1)):
		}
		c.calls++
		result = c.once(do)
	}
	result.comment = history + result.comment
	return result
}
