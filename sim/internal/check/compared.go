package check

import (
	"time"

	"brine/internal/event"
	"brine/sim/history"
)

// faultLingers is how long after its end a fault may still be why Salt answers otherwise, as minions sign in again.
const faultLingers = 2 * time.Minute

// compared is a check that has only comparisons to judge. Any check judges those that name it.
type compared struct{}

func (compared) start(*facts, *finding) examination { return examination{unit: "comparisons"} }

// judgeComparison holds a difference against Salt only where nothing that brine did could explain it.
func (f *facts) judgeComparison(found *finding, c *event.Compared) {
	step := span{c.At - c.Took, c.At}
	switch {
	case c.Expected == c.Observed:
		found.Examined++
	case c.Outcome == history.Failed:
		found.Examined++
		found.violated(violation{c.At, c.Submission, c.Minion, c.JID, c.Cause}, "%s was %s, and should be %s", c.What, c.Observed, c.Expected)
	case f.faultsOpen > 0 || (f.lastFaultEnd > 0 && f.lastFaultEnd > step.from-faultLingers):
		found.doubt("a fault may be why Salt did not answer as expected")
	case f.unheard(c.Master, step, true):
		found.doubt(becauseBusGap)
	case c.Outcome == history.Unknown && covered(f.stalls, 1).within(step) > step.length()/2:
		found.doubt(becauseStalled)
	default:
		waited := ""
		if c.Outcome == history.Unknown {
			waited = " after " + seconds(c.Took)
		}
		found.Examined++
		found.violated(violation{at: c.At, minion: c.Minion, jid: c.JID, cause: c.Cause}, "%s was %s%s, and should be %s", c.What, c.Observed, waited, c.Expected)
	}
}
