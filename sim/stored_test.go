package sim_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"brine/internal/event"
	"brine/scenarios"
	"brine/sim"
	"brine/sim/history"
	"brine/sim/result"
)

// The release that first wrote format 1 left the files under testdata/format1. They are never written again.
const storedRun = "testdata/format1/faults"

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func readText(path ...string) string { return string(must(os.ReadFile(filepath.Join(path...)))) }

func decoded(text string) (v any) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(&v); err != nil {
		panic(err)
	}
	return v
}

// holds reports whether got has all that stored has. A later release may add fields.
func holds(got, stored any) bool {
	switch stored := stored.(type) {
	case map[string]any:
		fields, _ := got.(map[string]any)
		for name, field := range stored {
			if !holds(fields[name], field) {
				return false
			}
		}
		return true
	case []any:
		items, _ := got.([]any)
		for i, item := range stored {
			if len(items) != len(stored) || !holds(items[i], item) {
				return false
			}
		}
		return true
	}
	return reflect.DeepEqual(got, stored)
}

func expectWhole(t *testing.T, written []byte, stored string) {
	t.Helper()
	if !holds(decoded(string(written)), decoded(stored)) {
		t.Errorf("%s\nwas read as\n%s", stored, written)
	}
}

func TestAStoredHistoryLosesNoField(t *testing.T) {
	text := readText(storedRun, history.FileName)
	lines := strings.Split(strings.TrimSpace(text), "\n")
	reader := must(history.NewReader(strings.NewReader(text)))
	expectWhole(t, must(json.Marshal(reader.Header)), lines[0])
	var copied bytes.Buffer
	recorder := event.NewRecorder(must(history.NewRecorder(&copied, reader.Header)))
	err := errors.Join(event.Each(reader, func(e event.Event) { recorder.RecordAt(e.Time(), e) }), recorder.Flush())
	again := bytes.Split(bytes.TrimSpace(copied.Bytes()), []byte("\n"))
	if err != nil || len(again) != len(lines) {
		t.Fatalf("copied %d of %d lines: %v", len(again), len(lines), err)
	}
	for i := 1; i < len(lines); i++ {
		expectWhole(t, again[i], lines[i])
	}
}

func TestAStoredResultLosesNoFieldAndIsJudgedAlike(t *testing.T) {
	stored, again := must(result.Load(storedRun)), must(sim.Judge(storedRun, nil))
	expectWhole(t, must(json.Marshal(stored)), readText(storedRun, result.FileName))
	if !again.Complete || again.Verdict != stored.Verdict || len(again.Checks) != len(stored.Checks) {
		t.Fatalf("it holds\n%+v\nand is judged as\n%+v", stored, again)
	}
	for i, check := range again.Checks {
		if was := stored.Checks[i]; check.Verdict != was.Verdict || check.Violations != was.Violations {
			t.Errorf("it holds\n%+v\nand is judged as\n%+v", was, check)
		}
	}
}

// The reader refuses a key that it does not know, so a file that opens is read whole.
func TestStoredScenariosAndSuitesOpen(t *testing.T) {
	for text := range strings.SplitSeq(readText("testdata/format1/catalogue.yaml"), "---\n") {
		if _, err := scenarios.Parse("stored.yaml", []byte(text), sim.Kinds()); err != nil {
			t.Errorf("%v, in\n%s", err, text)
		}
	}
	if _, err := scenarios.ParseSuite("suite.yaml", []byte(readText("testdata/format1/suite.yaml"))); err != nil {
		t.Error(err)
	}
}
