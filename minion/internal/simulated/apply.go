package simulated

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"brine/internal/py/value"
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
	files, done := r.nextStage()
	defer done()
	for i, state := range r.states {
		began := time.Now()
		changed, err := r.fetchSources(ctx, files, state)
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
func (r *stateRun) fetchSources(ctx context.Context, files job.Files, state gathered) (changed bool, err error) {
	for _, url := range state.sources {
		file, _ := parseURL(url, state.saltenv)
		if state.function == "file.recurse" {
			changed, err = r.fetchTree(ctx, files, file)
		} else {
			changed, err = r.fetchSource(ctx, files, file, state.function == "file.managed")
		}
		if !errors.Is(err, job.ErrNotFound) {
			return changed, err
		}
		err = fmt.Errorf("Source file %s not found in saltenv '%s'", url, file.saltenv) //nolint:staticcheck // Salt's words.
	}
	return false, err
}

func (r *stateRun) fetchSource(ctx context.Context, files job.Files, file fileID, managed bool) (changed bool, err error) {
	for i := 0; managed && i < r.host.Release().SourceHashes; i++ {
		if _, _, err := files.Hash(ctx, file.saltenv, file.path); err != nil {
			return false, err
		}
	}
	cached, err := r.fetch(ctx, files, file, false)
	return cached.changed, err
}

func (r *stateRun) fetchTree(ctx context.Context, files job.Files, dir fileID) (changed bool, err error) {
	prefix := strings.TrimSuffix(dir.path, "/") + "/"
	for _, listing := range r.host.Release().RecurseOpening {
		list, under := files.List, ""
		if listing.Cmd == "_dir_list" {
			list = files.Dirs
		}
		if listing.Narrowed {
			under = prefix
		}
		if _, err := list(ctx, dir.saltenv, under); err != nil {
			return false, err
		}
	}
	paths, err := files.List(ctx, dir.saltenv, prefix)
	// A master drops the slash, and so lists whatever begins with the folder's name.
	if paths = slices.DeleteFunc(paths, func(path string) bool { return !strings.HasPrefix(path, prefix) }); err == nil && len(paths) == 0 {
		err = job.ErrNotFound
	}
	for _, path := range paths {
		fileChanged, err := r.fetchSource(ctx, files, fileID{dir.saltenv, path}, true)
		if err != nil {
			return false, err
		}
		changed = changed || fileChanged
	}
	return changed, err
}
