package simulated

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"brine/internal/value"
	"brine/internal/wait"
	"brine/minion/internal/job"
)

// apply fetches what each state names and makes up its result. The drawn time
// and size are spread over the states, and a drawn failure is the last one's.
func (r *stateRun) apply(ctx context.Context, shape draw) (any, error) {
	results := value.NewMapSized(len(r.states))
	if len(r.states) == 0 && !r.args.Given("mods") {
		r.retcode = retcodeStateFailed
		return results.Set("no_|-states_|-states_|-None", value.NewMap("result", false, "name", "No States", "changes", value.NewMap(),
			"comment", "No Top file or master_tops data matches found. Please see master log for details.", "__run_num__", 0)), nil
	}
	for i, state := range r.states {
		began := time.Now()
		changed, err := r.fetchSources(ctx, state)
		if stopped := wait.For(ctx, shape.time/time.Duration(len(r.states))); stopped != nil {
			return nil, stopped
		}
		if err == nil && shape.fails && i == len(r.states)-1 {
			err = errors.New("a simulated failure")
		}
		comment, changes := "Simulated: nothing was applied. "+filler(shape.size/len(r.states)), value.NewMap()
		if err != nil {
			comment, r.retcode = err.Error(), retcodeStateFailed
		} else if changed {
			changes.Set("diff", "New file").Set("mode", "0644")
		}
		module, function, _ := strings.Cut(state.function, ".")
		results.Set(strings.Join([]string{module, state.id, state.name, function}, "_|-"), value.NewMap(
			"changes", changes, "comment", comment, "name", state.name, "result", err == nil, "__sls__", state.sls, "__run_num__", i,
			"start_time", began.Format("15:04:05.000000"), "duration", float64(time.Since(began).Microseconds())/1000, "__id__", state.id))
	}
	return results, nil
}

// fetchSources makes a state's requests. Of several sources it takes the first that exists.
func (r *stateRun) fetchSources(ctx context.Context, state gathered) (changed bool, err error) {
	for _, url := range state.sources {
		file, _ := parseURL(url, state.saltenv)
		if state.function == "file.recurse" {
			changed, err = r.fetchTree(ctx, file)
		} else {
			changed, err = r.fetchSource(ctx, file, state.function == "file.managed")
		}
		if !errors.Is(err, job.ErrNotFound) {
			return changed, err
		}
		err = fmt.Errorf("Source file %s not found in saltenv '%s'", url, file.saltenv) //nolint:staticcheck // Salt's words.
	}
	return false, err
}

func (r *stateRun) fetchSource(ctx context.Context, file fileID, managed bool) (changed bool, err error) {
	if managed {
		// The state asks for the hash, and then so does the file client.
		if _, _, err := r.host.Files().Hash(ctx, file.saltenv, file.path); err != nil {
			return false, err
		}
	}
	cached, err := r.fetch(ctx, file, false)
	return cached.changed, err
}

func (r *stateRun) fetchTree(ctx context.Context, dir fileID) (changed bool, err error) {
	prefix := strings.TrimSuffix(dir.path, "/") + "/"
	if _, err := r.host.Files().Dirs(ctx, dir.saltenv, ""); err != nil {
		return false, err
	}
	paths, err := r.host.Files().List(ctx, dir.saltenv, prefix)
	if err == nil && len(paths) == 0 {
		err = job.ErrNotFound
	}
	for _, path := range paths {
		fileChanged, err := r.fetchSource(ctx, fileID{dir.saltenv, path}, true)
		if err != nil {
			return false, err
		}
		changed = changed || fileChanged
	}
	return changed, err
}
