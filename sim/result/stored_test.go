package result

import (
	"bytes"
	"encoding/json"
	"os"
	"testing"
)

// The files under testdata/format1 are never written again.
func TestEveryFieldOfAStoredAnswerIsStillKnown(t *testing.T) {
	for name, answer := range map[string]any{"bench.json": &Bench{}, "size.json": &Size{}} {
		stored, err := os.ReadFile("testdata/format1/" + name)
		if err != nil {
			t.Fatal(err)
		}
		decoder := json.NewDecoder(bytes.NewReader(stored))
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(answer); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}
