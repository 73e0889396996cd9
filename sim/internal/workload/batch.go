package workload

import (
	"context"
	"regexp"
	"strconv"

	"brine/internal/py/value"
)

// batch runs test.echo: Salt's batch mode passes no metadata on, so the token has to be the argument.
type batch struct {
	Batch  int `yaml:"batch" min:"1" doc:"How many minions run at once."`
	Absent int `yaml:"absent" min:"0" max:"3000" doc:"Names the minions by a list, with this many UUIDs that no minion has."`
}

func newBatch() any { return &batch{Batch: 10} }

func (b *batch) Prepare(setup *Setup) (*Driver, error) {
	if setup.EveryMinion > 0 {
		return nil, setup.refusef("goes to all its minions each time, so every_minion is no pace for it")
	}
	route := newDelivery()
	route.Via, route.Absent = "cli", b.Absent
	via, _, err := route.route(setup, 0)
	if err != nil {
		return nil, err
	}
	return route.echoingToken(setup, via, func(ctx context.Context, c *call) Ending {
		return c.runSalt(ctx, c.readBatchReturns, "--batch-size="+strconv.Itoa(b.Batch))
	}), nil
}

// batchAbsence matches the lines in which Salt tells of a silent minion.
var batchAbsence = regexp.MustCompile(`(?m)^Minion (?:(\S+) did not respond|'(\S+)' failed to respond)`)

// unnamed is what releases 3005 and 3006 print there in place of the id.
const unnamed = "%s"

// readBatchReturns gives false for each minion that a batch reports as silent, as the API does.
func (c *call) readBatchReturns(printed string) (returns *value.Map, remarks string) {
	returns, remarks = ReadReturns(printed)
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
