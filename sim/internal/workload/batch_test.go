package workload

import (
	"testing"

	"brine/internal/py/value"
)

func TestWhatABatchPrintsIsReadAsResultsAndSilences(t *testing.T) {
	const first = "\nExecuting run on ['web-0', 'web-1']\n\n" + `{"retcode": 0, "jid": "1", "web-0": "token"}` + "\n"
	silent, omitted := value.NewMap("web-0", "token", "web-1", false), value.NewMap("web-0", "token")
	for rest, want := range map[string]*value.Map{
		`{"web-1": "token"}`: value.NewMap("web-0", "token", "web-1", "token"),
		`{"web-1": {}}`:      silent,
		"Minion web-1 did not respond. No job will be sent.": silent,
		"Minion 'web-1' failed to respond to job sent":       silent,
		"Minion '%s' failed to respond to job sent":          silent,
		"": omitted,
	} {
		c := &call{targets: []string{"web-0", "web-1"}}
		if got, _ := c.readBatchReturns(first + rest); !value.Equal(got, want) {
			t.Errorf("after %q: got %v, want %v", rest, got, want)
		}
	}
}
