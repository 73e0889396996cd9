package check

import (
	"fmt"

	"brine/internal/event"
)

type agreement struct{}

func (agreement) need(needs *Needs) { needs.Inventory = true }

func (agreement) start(facts *facts, found *finding) examination {
	first := map[string]*event.Inventory{}
	masters := map[int]bool{}
	return examination{
		unit: "masters to compare",
		observe: on(func(held *event.Inventory, _ *submission) {
			masters[held.Master] = true
			if other, seen := first[held.Store]; !seen {
				first[held.Store] = held
			} else if other.Digest != held.Digest {
				sizes := fmt.Sprintf(", with %d and %d entries", other.Entries, held.Entries)
				if held.Store == "shared key" {
					sizes = ", so each turns away minions that signed in at the other"
				}
				found.violated(violation{at: held.At, cause: held.Store}, "masters %d and %d differ in their %s%s", other.Master, held.Master, held.Store, sizes)
			}
		}),
		finish: func() {
			if len(masters) > 1 {
				found.Examined = int64(len(masters))
			}
			if len(masters) < facts.layout.Masters && (len(masters) > 0 || !found.optional) {
				found.doubt("a master's keys and mine could not be read")
			}
		},
	}
}
