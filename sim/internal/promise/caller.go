package promise

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/user"
	"strings"

	"brine/internal/host/proc"
	"brine/internal/py/value"
	"brine/internal/salt/client"
	"brine/sim/internal/deploy"
	"brine/sim/internal/workload"
)

// caller is what sends a job.
type caller int

const (
	viaClient caller = iota
	viaCommand
	viaRunner
	viaAPI
	viaAsyncAPI
)

func (c caller) String() string {
	return [...]string{"brine's client", "the salt command", "the salt.execute runner", "the API", "the API's local_async"}[c]
}

func (c caller) local() bool { return c < viaAPI }

func (c caller) user() string {
	if c.local() {
		return "the master's user"
	}
	return deploy.APIUser
}

// isLocalUser knows the names under which Salt files a job that was sent with the master's own key.
func isLocalUser(name string) bool {
	current, err := user.Current()
	return name == "root" || name == os.Getenv("SUDO_USER") && name != "" || (err == nil && name == current.Username)
}

// either prefers a caller that may need an API which the scenario does not have.
func (t *tour) either(preferred, otherwise caller) caller {
	if preferred.local() || t.hasAPI {
		return preferred
	}
	return otherwise
}

// answer is what a caller gave: the master's acceptance, or the results.
type answer struct {
	published *client.Published
	results   *value.Map
	exit      int
}

func (t *tour) call(ctx context.Context, s step) (given answer, err error) {
	var published client.Published
	switch s.via {
	case viaCommand:
		metadata, _ := value.ToJSON(s.Metadata)
		return t.command(ctx, s.Job, "--metadata="+string(metadata))
	case viaRunner:
		result, err := t.runner(ctx, workload.Execute(s.Job))
		return answer{results: value.NewMap().Update(result)}, err
	case viaAPI:
		results, _, err := t.master.API.Local(ctx, s.Job)
		return answer{results: value.NewMap().Update(results)}, err
	case viaAsyncAPI:
		published, _, err = t.master.API.LocalAsync(ctx, s.Job)
	default:
		published, err = t.master.Client.Publish(ctx, s.Job)
	}
	return answer{published: &published}, err
}

// command runs the salt command.
func (t *tour) command(ctx context.Context, job client.Job, flags ...string) (answer, error) {
	words, err := workload.CommandLine(job, flags...)
	if err != nil {
		return answer{}, err
	}
	spec, err := t.master.Command("salt", words...)
	if err != nil {
		return answer{}, err
	}
	var stdout, stderr strings.Builder
	spec.Stdout, spec.Stderr = &stdout, &stderr
	err = proc.Run(ctx, spec)
	results, remarks := workload.ReadReturns(stdout.String())
	ended, exited := errors.AsType[proc.Exit](err)
	if err != nil && (!exited || results.Len() == 0) {
		return answer{}, fmt.Errorf("%w: %.300s", err, remarks+stderr.String())
	}
	return answer{results: results, exit: ended.Code}, nil
}

// runner has the master run one that gives a map.
func (t *tour) runner(ctx context.Context, call client.Call) (*value.Map, error) {
	result, err := t.master.Client.Runner(ctx, call)
	given, isMap := result.Value.(*value.Map)
	if err == nil && (!isMap || !result.Success) {
		err = fmt.Errorf("the runner %s failed: %.300s", call.Function, value.Str(result.Value))
	}
	return given, err
}
