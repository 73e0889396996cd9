package learn

import (
	"cmp"
	"strings"
	"time"

	"brine/internal/py/value"
	"brine/internal/wire/pack"
	"brine/sim/internal/secret"
)

// maxFailure bounds the text of an error, and maxFailures their number.
const maxFailure, maxFailures = 400, 5

// softened starts the comment that brine_lenient.py gives a state that failed only in the sandbox.
const softened = "Failed in brine's sandbox"

// notebook writes down a job without its secrets.
type notebook struct {
	tree    *tree
	secrets *secret.Values
}

func (n notebook) take(job *watchedJob) storedRun {
	run := storedRun{Steps: []storedStep{}}
	connections, previous := map[int64]int{}, job.published
	for _, r := range job.requests {
		step, replayable := n.step(r)
		if !replayable {
			if run.LeftOut == nil {
				run.LeftOut = map[string]bool{}
			}
			run.LeftOut[r.Command()] = true
			continue
		}
		if _, seen := connections[r.Connection]; !seen {
			connections[r.Connection] = len(connections)
		}
		// What comes after the return is replayed before it, with no pause.
		if step.Connection = connections[r.Connection]; r.Sent.Before(job.returned.Sent) {
			step.Pause, previous = max(r.Sent.Sub(previous), 0).Round(time.Microsecond), r.Sent.Add(r.Wait)
		}
		run.Steps = append(run.Steps, step)
	}
	run.Tail = max(job.returned.Sent.Sub(previous), 0).Round(time.Microsecond)
	n.noteReturn(&run, job.returned.fields)
	return run
}

func (n notebook) step(r request) (step storedStep, replayable bool) {
	step.Command = r.Command()
	switch step.Command {
	case "_file_hash", "_file_hash_and_stat", "_file_find", "_serve_file", "_file_list", "_file_list_emptydirs", "_dir_list", "_symlink_list":
		step.Env, _ = n.tree.hide(r.fields.Text("saltenv"))
		step.Path, step.Missing = n.tree.hide(r.Path())
		step.Offset, _ = r.fields.Int("loc")
		step.Gzip, _ = r.fields.Int("gzip")
	case "_pillar":
		step.Refresh = r.fields.Bool("clean_cache")
	case "_mine_get":
		// Which minions it asks about decides the cost. A target that is secret becomes all of them.
		step.Target, step.TargetType = value.Str(r.fields.Get("tgt")), cmp.Or(r.fields.Text("tgt_type"), "glob")
		if _, isText := r.fields.Get("tgt").(string); !isText || n.secrets.Redact(step.Target) != step.Target {
			step.Target, step.TargetType = "*", "glob"
		}
	case "_mine", "_minion_event":
		step.Bytes = sizeOf(r.fields.Get("data"))
	case "_master_tops", "_ext_nodes":
		step.Bytes = r.bytes
	case "_auth", "_file_envs", "_master_opts", "_register_resources":
	default:
		return step, false
	}
	return step, true
}

func sizeOf(data any) int {
	packed, _ := pack.Encode(data) // It was decoded a moment ago.
	return len(packed)
}

func (n notebook) noteReturn(run *storedRun, fields *value.Map) {
	returned := fields.Get("return")
	run.ReturnBytes, run.Out = sizeOf(returned), fields.Text("out")
	states, _ := returned.(*value.Map)
	for key := range states.Named() {
		state := states.Map(key)
		if !strings.Contains(key, "_|-") || !state.Has("result") {
			continue
		}
		run.States++
		switch comment := value.Str(state.Get("comment")); {
		case strings.HasPrefix(comment, softened):
			run.Blocked++
		case state.Get("result") != false || strings.HasPrefix(comment, "One or more requisite failed"):
		case state.Text("__sls__") == "":
			n.noteFailure(run, comment)
		default:
			n.noteFailure(run, "A state of the SLS '"+state.Text("__sls__")+"' failed: "+comment)
		}
	}
	if run.States > 0 || !fields.Bool("retcode") {
		return
	}
	messages, isList := returned.([]any)
	if !isList {
		messages = []any{returned}
	}
	for _, message := range messages {
		n.noteFailure(run, value.Str(message))
	}
}

func (n notebook) noteFailure(run *storedRun, message string) {
	message = strings.TrimSpace(n.secrets.Redact(message))
	// A traceback's point is in its first and last lines, and those between may quote anything.
	if first, last := strings.IndexByte(message, '\n'), strings.LastIndexByte(message, '\n'); first >= 0 {
		message = message[:first] + " … " + message[last+1:]
	}
	if len(run.Failures) < maxFailures {
		run.Failures = append(run.Failures, strings.ToValidUTF8(message[:min(len(message), maxFailure)], ""))
	}
}
