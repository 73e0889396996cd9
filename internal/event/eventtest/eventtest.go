// Package eventtest reads the histories that tests and benchmarks make.
package eventtest

import (
	"testing"

	"brine/sim/history"
)

// EachRecord passes on every record in the history of a run folder.
func EachRecord(t testing.TB, dir string, take func(history.Record)) {
	t.Helper()
	file, err := history.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	reader, err := history.NewReader(file)
	if err == nil {
		err = reader.Each(take)
	}
	if err != nil {
		t.Fatal(err)
	}
}
