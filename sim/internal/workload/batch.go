package workload

import (
	"context"
	"regexp"
	"strconv"

	"brine/internal/client"
	"brine/internal/value"
	"brine/sim/internal/probe"
)

// batch runs test.echo: Salt's batch mode passes no metadata on, so the token has to be the argument.
type batch struct {
	Batch int `yaml:"batch" min:"1" doc:"How many minions run at once."`
}

func newBatch() any { return &batch{Batch: 10} }

func (b *batch) Prepare(setup *Setup) (*Driver, error) {
	route := newDelivery()
	route.Via = "cli"
	via, _, err := route.route(setup, 0)
	if err != nil {
		return nil, err
	}
	driver := route.driver(setup, via,
		func(ctx context.Context, c *call) Ending {
			return c.runSalt(ctx, c.readBatchReturns, "--batch-size="+strconv.Itoa(b.Batch))
		},
		func(s *Submission) client.Job {
			return client.Job{Function: "test.echo", Args: []any{setup.Run.Token(s.Submission)}}
		})
	driver.Plan = func(s *Submission, _ string) {
		s.Payload, s.Return = probe.Digest(""), probe.Digest(setup.Run.Token(s.Submission))
	}
	return driver, nil
}

// batchAbsence matches the lines in which Salt tells of a silent minion.
var batchAbsence = regexp.MustCompile(`(?m)^Minion (?:(\S+) did not respond|'(\S+)' failed to respond)`)

// unnamed is what releases 3005 and 3006 print there in place of the id.
const unnamed = "%s"

// readBatchReturns gives false for each minion that a batch reports as silent, as the API does.
func (c *call) readBatchReturns(printed string) (returns *value.Map, remarks string) {
	returns, remarks = readReturns(printed)
	// A batch prints these beside the minion's id. None is an id of brine's, which end in a number or are UUIDs.
	for _, detail := range []string{"retcode", "jid", "success"} {
		returns.Delete(detail)
	}
	for _, id := range returns.Names() {
		if result, isMap := returns.Get(id).(*value.Map); isMap && result.Len() == 0 {
			returns.Set(id, false)
		}
	}
	nameless := 0
	for _, match := range batchAbsence.FindAllStringSubmatch(remarks, -1) {
		if id := match[1] + match[2]; id == unnamed {
			nameless++
		} else if !returns.Has(id) {
			returns.Set(id, false)
		}
	}
	if omitted := c.leftOut(returns); len(omitted) <= nameless {
		for _, id := range omitted {
			returns.Set(id, false)
		}
	}
	return returns, remarks
}
