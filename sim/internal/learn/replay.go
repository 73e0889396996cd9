package learn

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"brine/internal/event"
	"brine/internal/py/value"
	"brine/internal/salt/trace"
)

// mineFunction is the name of all mine data that is replayed.
const mineFunction = "brine.replayed"

// replay puts back the names that the file server has, and invents the rest.
func (r *storedRun) replay(t *tree) trace.Run {
	run := trace.Run{Tail: r.Tail, Out: r.Out}
	closed := map[int]bool{}
	for _, step := range slices.Backward(r.Steps) {
		run.Steps = append(run.Steps, trace.Step{
			Pause: step.Pause, Connection: step.Connection, Last: !closed[step.Connection], Command: step.Command, Fields: step.fields(t), Bytes: step.Bytes,
		})
		closed[step.Connection] = true
	}
	slices.Reverse(run.Steps)
	switch {
	case len(r.Failures) > 0:
		run.Return, run.Retcode = value.From(r.Failures), 1
	case r.States > 0:
		run.Return = inventStates(r.States, r.ReturnBytes)
	default:
		run.Return = strings.Repeat("x", r.ReturnBytes)
	}
	return run
}

func (s storedStep) fields(t *tree) *value.Map {
	env, name := cmp.Or(t.names[s.Env], event.MissingPart), t.reveal(s.Path, s.Missing)
	switch s.Command {
	case "_file_hash", "_file_hash_and_stat", "_file_find":
		return value.NewMap("path", name, "saltenv", env)
	case "_serve_file":
		fields := value.NewMap("path", name, "saltenv", env, "loc", s.Offset)
		if s.Gzip > 0 {
			fields.Set("gzip", s.Gzip)
		}
		return fields
	case "_file_list", "_file_list_emptydirs", "_dir_list", "_symlink_list":
		return value.NewMap("saltenv", env, "prefix", name)
	case "_pillar":
		return value.NewMap("clean_cache", s.Refresh)
	case "_mine_get":
		return value.NewMap("tgt", s.Target, "fun", mineFunction, "tgt_type", s.TargetType)
	case "_mine":
		return value.NewMap("data", value.NewMap(mineFunction, strings.Repeat("x", s.Bytes)), "clear", false)
	case "_register_resources":
		return value.NewMap("resources", value.NewMap(), "resource_grains", value.NewMap())
	}
	return nil
}

// inventStates makes a return with that many results, of that size on the wire.
func inventStates(count, bytes int) *value.Map {
	states := value.NewMapSized(count)
	for i := range count {
		id := fmt.Sprint("s", i)
		states.Set("test_|-"+id+"_|-"+id+"_|-nop", value.NewMap("name", id, "changes", value.NewMap(), "result", true, "comment", "",
			"__sls__", "replayed", "__run_num__", i, "start_time", "00:00:00.000000", "duration", 1.0, "__id__", id))
	}
	comment := strings.Repeat("x", max(bytes-sizeOf(states), 0)/count)
	for key := range states.Named() {
		states.Map(key).Set("comment", comment)
	}
	return states
}
