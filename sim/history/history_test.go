package history

import (
	"bytes"
	"encoding/json"
	"errors"
	"reflect"
	"strings"
	"sync"
	"testing"
)

func write(t testing.TB, records ...Record) string {
	t.Helper()
	var out bytes.Buffer
	recorder, err := NewRecorder(&out, Header{Scenario: "s"})
	for _, record := range records {
		recorder.Record(record)
	}
	if err := errors.Join(err, recorder.Flush()); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func read(text string) (records []Record, err error) {
	reader, err := NewReader(strings.NewReader(text))
	if err != nil {
		return nil, err
	}
	err = reader.Each(func(record Record) { records = append(records, record) })
	return records, err
}

var sample = []Record{
	{At: 1, Kind: Logged, Text: "two\nlines \"<b>\""},
	{At: 2, Kind: Sampled, Usage: &Usage{Role: RoleMaster, PID: 3}},
	{At: 3, Kind: Ended, Outcome: OK},
}

func TestAHistoryCutAnywhereOpensAsFarAsItGoes(t *testing.T) {
	text := write(t, sample...)
	for length := strings.Index(text, "\n") + 1; length <= len(text); length++ {
		got, err := read(text[:length])
		if want := sample[:strings.Count(text[:length], "\n")-1]; err != nil || (len(want)+len(got) > 0 && !reflect.DeepEqual(got, want)) {
			t.Fatalf("cut at %d: got %v, %v", length, got, err)
		}
	}
}

func TestDamageAndUnknownFormatsAreErrors(t *testing.T) {
	text := write(t, sample...)
	for want, damaged := range map[string]string{
		"line 3 is damaged":      strings.Replace(text, `{"at":2`, `{"at":`, 1),
		"line 3 is not a record": strings.Replace(text, `"usage"`, `"other"`, 1),
		"has format 99":          strings.Replace(text, `"format":1`, `"format":99`, 1),
		"no header":              "",
	} {
		if _, err := read(damaged); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

type fullDisk struct{ room int }

func (d *fullDisk) Write(data []byte) (int, error) {
	if d.room -= len(data); d.room < 0 {
		return 0, errors.New("no space left")
	}
	return len(data), nil
}

func TestAFailedWriteIsReportedAndWatchersStillSeeAll(t *testing.T) {
	recorder, err := NewRecorder(&fullDisk{room: 1000}, Header{})
	if err != nil {
		t.Fatal(err)
	}
	seen := 0
	recorder.Watch(func(Record) { seen++ })
	var writers sync.WaitGroup
	for range 100 {
		writers.Go(func() { recorder.Record(Record{Kind: Sent}) })
	}
	writers.Wait()
	if err := recorder.Flush(); err == nil || seen != 100 {
		t.Errorf("got %v after %d records", err, seen)
	}
}

func TestADamagedLineReadsAsTheStandardLibraryReadsIt(t *testing.T) {
	text := write(t, Record{
		At: 12, Kind: Shown, Submission: 3, Minion: "wéb\x1b", JID: "2026", Took: -4, Payload: 1<<52 - 1, Minions: []string{"a", "<"}, Usage: &Usage{PID: 3},
	})
	header, line, _ := strings.Cut(strings.TrimSpace(text), "\n")
	for i := range len(line) {
		for _, damage := range []string{"", "\x00", "\xff", `"`, `\`, ",", "}", "9", "0", "-", "e", " "} {
			damaged := line[:i] + damage + line[i+1:]
			var want Record
			refused := json.Unmarshal([]byte(damaged), &want) != nil || want.Kind == ""
			got, err := read(header + "\n" + damaged + "\n")
			if refused != (err != nil) || (!refused && !reflect.DeepEqual(got, []Record{want})) {
				t.Errorf("%q: got %+v, %v", damaged, got, err)
			}
		}
	}
}
