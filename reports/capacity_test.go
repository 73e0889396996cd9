package reports

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"brine/sim/result"
)

const capacityFixture = "testdata/capacity-format-1.json"

func savedCapacity(t *testing.T) *result.Capacity {
	t.Helper()
	data, err := os.ReadFile(capacityFixture)
	if err != nil {
		t.Fatal(err)
	}
	var found result.Capacity
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&found); err != nil {
		t.Fatal(err)
	}
	return &found
}

func TestACapacityIsWordedByWhatLimitedIt(t *testing.T) {
	for limit, want := range map[result.Limit][]string{
		result.LimitMaster:    {"\n45 minions\n", "The checks hold at 45 and fail at 63.", "Failed first: latency pings.", "Saturated first, at 63"},
		result.LimitGenerator: {"\nat least 45 minions\n", "not the master's limit", "A projection, not a measurement"},
		result.LimitUndecided: {"\nat least 45 minions\n", "proved nothing against the master"},
		result.LimitTime:      {"\nat least 45 minions\n", "stopped before its end"},
	} {
		found := savedCapacity(t)
		if found.Answers[0].Limit = limit; limit == result.LimitMaster {
			found.Answers[0].Breaks = 63
		}
		var text strings.Builder
		if err := CapacityText(&text, found); err != nil {
			t.Fatal(err)
		}
		for _, phrase := range append(want, "The pillar is synthetic", "sign-in", "█") {
			if !strings.Contains(text.String(), phrase) {
				t.Errorf("with the limit %s, no %q in:\n%s", limit, phrase, &text)
			}
		}
	}
}

func TestTheCapacityPagePlotsEachRunAndKeepsTextAsText(t *testing.T) {
	found, dir := savedCapacity(t), t.TempDir()
	found.Answers = append(found.Answers, result.Answer{Settings: []string{"<script>"}, Trials: []result.Trial{{Load: 1, Reasons: []string{"<script>"}}}})
	found.Scenario, found.Unit = "<script>", "<script>"
	if err := SaveCapacity(dir, found); err != nil {
		t.Fatal(err)
	}
	page, err := os.ReadFile(filepath.Join(dir, "index.html"))
	if err != nil {
		t.Fatal(err)
	}
	// One line of latency and two of CPU.
	if dots, want := bytes.Count(page, []byte("<circle")), 3*len(found.Answers[0].Trials); dots != want {
		t.Errorf("%d dots, want %d", dots, want)
	}
	for _, unwanted := range []string{"<script>", "NaN", "ZgotmplZ"} {
		if bytes.Contains(page, []byte(unwanted)) {
			t.Errorf("the page has %s", unwanted)
		}
	}
}
