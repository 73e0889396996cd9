package check

import "brine/internal/event"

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
		observe: func(e event.Event, _ *submission) {
			if rekeyed, ok := e.(*event.Rekeyed); ok {
				rekeyings[rekeyed.Master]++
			}
			signIn, ok := e.(*event.SignedIn)
			if !ok || rekeyings[signIn.Master] == 0 || facts.members[signIn.Minion] == nil {
				return
			}
			own := account{signIn.Minion, signIn.Master}
			signIns[own]++
			if budget := a.Max * rekeyings[signIn.Master]; signIns[own] > budget && !overdrawn[signIn.Minion] {
				overdrawn[signIn.Minion] = true
				found.violated(violation{at: signIn.At, minion: signIn.Minion, cause: "over-budget"},
					"%s signed in for time number %d, after %d rotations or restarts that allow %d", signIn.Minion, signIns[own], rekeyings[signIn.Master], budget)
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
