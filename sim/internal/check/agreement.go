package check

import "brine/sim/history"

type agreement struct{}

func (agreement) need(needs *Needs) { needs.Inventory = true }

func (agreement) start(facts *facts, found *finding) examination {
	first := map[string]history.Record{}
	masters := map[int]bool{}
	return examination{
		unit: "masters to compare",
		observe: func(record *history.Record, _ *submission) {
			if record.Kind != history.Inventory {
				return
			}
			masters[record.Master] = true
			if other, seen := first[record.Name]; !seen {
				first[record.Name] = *record
			} else if other.Payload != record.Payload {
				found.violated(violation{at: record.At, cause: record.Name}, "masters %d and %d differ in their %s, with %d and %d entries",
					other.Master, record.Master, record.Name, other.Count, record.Count)
			}
		},
		finish: func() {
			if len(masters) > 1 {
				found.Examined = int64(len(masters))
			}
			if len(masters) < facts.layout.Masters {
				found.doubt("a master's keys and mine could not be read")
			}
		},
	}
}
