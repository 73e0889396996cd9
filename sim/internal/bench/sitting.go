package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"brine/sim/internal/run"
	"brine/sim/result"
)

// side is one run of a sitting.
type side struct {
	stage *run.Stage
	// ready is closed once stage is set, or the run has ended without one.
	ready  chan struct{}
	result *result.Result
	err    error
}

// sit starts both sides afresh, measures them, and stops them.
func (c *comparison) sit(ctx context.Context) error {
	began := time.Now()
	fmt.Fprintf(c.Progress, "Sitting %d: starting both sides\n", c.found.Sittings)
	starting, abandon := context.WithCancel(ctx)
	defer abandon()
	var sides [2]side
	var runs sync.WaitGroup
	adjourned := make(chan struct{})
	for i := range sides {
		s := &sides[i]
		s.ready = make(chan struct{})
		ready := sync.OnceFunc(func() { close(s.ready) })
		runs.Go(func() {
			defer ready()
			s.result, s.err = c.Run(starting, i, c.starts, func(stage *run.Stage) {
				s.stage = stage
				ready()
				<-adjourned
			})
			if s.stage == nil && starting.Err() == nil {
				s.err = fmt.Errorf("the %s: %w", sideNames[i], cmp.Or(s.err, errors.New("its minions did not come up")))
				abandon()
			} else if s.stage == nil {
				s.err = nil
			}
		})
	}
	<-sides[base].ready
	<-sides[head].ready
	var err error
	if sides[base].stage != nil && sides[head].stage != nil {
		p := &pair{stages: [2]*run.Stage{sides[base].stage, sides[head].stage}, turns: map[int]int{}, warmed: map[string]int{}, lot: os.Getpid() + c.found.Sittings}
		if err = c.measure(ctx, p, began); err == nil && c.over && c.Profile {
			c.profile(ctx, p)
		}
	}
	close(adjourned)
	runs.Wait()
	c.describe(sides[base].result, sides[head].result)
	return cmp.Or(sides[base].err, sides[head].err, err, failureOf("a check", [2]error{violationIn(sides[base].result), violationIn(sides[head].result)}))
}

func (c *comparison) describe(ofBase, ofHead *result.Result) {
	if ofBase != nil && ofHead != nil {
		c.found.Base.Target, c.found.Head.Target, c.found.Repeat = ofBase.Target, ofHead.Target, ofHead.Repeat
	}
}

func violationIn(r *result.Result) error {
	if r == nil {
		return nil
	}
	for _, check := range r.Checks {
		if check.Verdict == result.Fail && len(check.Examples) > 0 {
			return fmt.Errorf("%s: %s", check.Name, check.Examples[0].Text)
		}
	}
	return nil
}
