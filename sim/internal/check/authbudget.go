package check

import "brine/sim/history"

type authBudget struct {
	Max int `yaml:"max" min:"1" doc:"The sign-ins allowed to a minion for each rotation or restart."`
}

func (a authBudget) start(facts *facts, found *finding) examination {
	type account struct {
		minion string
		master int
	}
	rekeyings := map[int]int{}
	signIns := map[account]int{}
	overdrawn := map[string]bool{}
	return examination{
		unit: "minions after a rotation or restart",
		observe: func(record *history.Record, _ *submission) {
			if record.Kind == history.Rekeyed {
				rekeyings[record.Master]++
			}
			if record.Kind != history.SignedIn || rekeyings[record.Master] == 0 || facts.members[record.Minion] == nil {
				return
			}
			own := account{record.Minion, record.Master}
			signIns[own]++
			if budget := a.Max * rekeyings[record.Master]; signIns[own] > budget && !overdrawn[record.Minion] {
				overdrawn[record.Minion] = true
				found.violated(violation{at: record.At, minion: record.Minion, cause: "over-budget"},
					"%s signed in for time number %d, after %d rotations or restarts that allow %d", record.Minion, signIns[own], rekeyings[record.Master], budget)
			}
		},
		finish: func() {
			// A minion that never signed in again was not put to the test.
			minions := map[string]bool{}
			for own := range signIns {
				minions[own.minion] = true
			}
			found.Examined = int64(len(minions))
		},
	}
}
