package marker

import (
	"testing"

	"brine/internal/py/value"
)

func TestAskingAfterAJobIsNoRunOfIt(t *testing.T) {
	const run = Run("brine-test")
	for _, c := range []struct {
		submitted, seen string
		want            int64
	}{{"test.sleep", "test.sleep", 7}, {"test.sleep", findJob, 0}, {findJob, findJob, 7}} {
		if got := run.Submission(value.NewMap("fun", c.seen, "metadata", run.MetadataFor(c.submitted, 7, ""))); got != c.want {
			t.Errorf("%s with the metadata of %s is of submission %d", c.seen, c.submitted, got)
		}
	}
}
