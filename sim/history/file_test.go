package history

import (
	"os"
	"path/filepath"
	"testing"
)

func TestALongRunsHistoryIsSmallAndCanBeReadAsItGrows(t *testing.T) {
	dir := t.TempDir()
	out, err := create(dir, 1000)
	if err != nil {
		t.Fatal(err)
	}
	defer out.Close()
	recorder, _ := NewRecorder(out, Header{Scenario: "long"})
	const records = 5000
	for i := range records {
		recorder.Record(Record{Kind: Sent, Submission: int64(i)})
	}
	if err := recorder.Flush(); err != nil {
		t.Fatal(err)
	}
	in, err := Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	defer in.Close()
	reader, err := NewReader(in)
	if err != nil {
		t.Fatal(err)
	}
	read := 0
	err = reader.Each(func(Record) { read++ })
	if info, _ := os.Stat(filepath.Join(dir, RestName)); err != nil || read != records || info.Size() > 10*records {
		t.Errorf("%d records came back from %d bytes, with %v", read, info.Size(), err)
	}
}
