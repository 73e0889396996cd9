package agents

import (
	"testing"

	"brine/internal/py/value"
	"brine/internal/salt/trace"
)

func TestTracesReachAnAgentAsTheyWere(t *testing.T) {
	warm := trace.Run{Tail: 5, Retcode: 1, Return: value.NewMap("z", 1.0, "a", 1), Steps: []trace.Step{{Command: "_file_hash", Last: true, Fields: value.NewMap("loc", 7)}, {Command: "_pillar"}}}
	shared := trace.Repertoire{"key": {Warm: warm}}
	data, err := packTraces(map[string]trace.Repertoire{"a": shared, "b": shared, "c": {}})
	if err != nil {
		t.Fatal(err)
	}
	got, err := unpackTraces(data)
	if err != nil || len(got) != 3 || got["a"]["key"] != got["b"]["key"] || len(got["c"]) != 0 {
		t.Fatalf("got %v, %v", got, err)
	}
	if run := got["a"]["key"].Warm; value.Repr(run.Return) != "{'z': 1.0, 'a': 1}" || run.Tail != 5 || run.Retcode != 1 || !run.Steps[0].Last || run.Steps[0].Fields.Get("loc") != int64(7) || run.Steps[1].Command != "_pillar" {
		t.Errorf("got %+v", run)
	}
}
