package simulated

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"brine/internal/py/value"
	"brine/internal/salt/match"
	"brine/minion/internal/job"
)

// Salt's return codes for a state run.
const (
	retcodeNotCompiled  = 1
	retcodeStateFailed  = 2
	retcodePillarFailed = 5
)

// maxStateFiles ends a run whose includes and imports never do.
const maxStateFiles = 20_000

func stateFunction(name string) function {
	switch name {
	case "state.apply", "state.sls", "state.highstate":
		return function{"mods=None, *args, **kwargs", applyStates}
	}
	return function{}
}

// stateRun is one state.apply in progress.
type stateRun struct {
	*call
	saltenv  string
	pillar   *value.Map
	listings map[string][]string
	// seen holds the SLS names gathered, as paths with no ending.
	seen      map[fileID]bool
	filesRead int
	states    []gathered
	// mistakes are what Salt would answer in place of results.
	mistakes []any
	// guessing is set while it is not sure that a real minion would render the files that it gathers, or how.
	guessing bool
}

type gathered struct {
	declaration
	saltenv, sls string
}

func applyStates(ctx context.Context, c *call) (any, error) {
	c.out = "highstate"
	if !c.args.Extra.Bool("concurrent") {
		if conflict, err := c.takeStateTurn(ctx); conflict != nil || err != nil {
			return conflict, err
		}
		defer func() { <-c.executor.stateRun }()
	}
	saltenv := cmp.Or(c.args.Extra.Text("saltenv"), c.host.Options().Text("saltenv"), "base")
	run := &stateRun{call: c, saltenv: saltenv, listings: map[string][]string{}, seen: map[fileID]bool{}}
	if err := run.gather(ctx); err != nil {
		return nil, err
	}
	// The states have the behaviour between them, so that none is left for the call.
	shape := c.draw
	c.draw = draw{}
	if len(run.mistakes) > 0 {
		c.retcode = cmp.Or(c.retcode, retcodeNotCompiled)
		return run.mistakes, nil
	}
	return run.apply(ctx, shape)
}

// takeStateTurn returns Salt's complaint if another state run is in progress and this one is not to queue.
func (c *call) takeStateTurn(ctx context.Context) (conflict any, err error) {
	e := c.executor
	select {
	case e.stateRun <- struct{}{}:
	default:
		if owner := e.stateOwner.Load(); owner != nil && !c.args.Extra.Bool("queue") {
			c.retcode, c.draw = retcodeNotCompiled, draw{}
			return []any{fmt.Sprintf("The function %q is running with jid %s", owner.Fun, owner.JID)}, nil
		}
		select {
		case e.stateRun <- struct{}{}:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	e.stateOwner.Store(&job.Job{Fun: c.job.Fun, JID: c.job.JID})
	return nil, nil
}

// gather fetches the state files, as a real minion does before it runs any state.
func (r *stateRun) gather(ctx context.Context) error {
	mods := r.args.Split("mods")
	highstate := len(mods) == 0 || r.job.Fun == "state.highstate"
	opening := r.host.Release().StateOpening
	if highstate {
		opening = r.host.Release().HighstateOpening
	}
	for _, cmd := range opening {
		if err := r.open(ctx, cmd); err != nil {
			return err
		}
		if faults := r.pillar.List("_errors"); len(faults) > 0 && !r.args.Extra.Bool("force") {
			r.retcode, r.mistakes = retcodePillarFailed, pillarErrors(faults).answer()
			return nil
		}
	}
	if highstate {
		return r.gatherTop(ctx)
	}
	return r.gatherAll(ctx, r.saltenv, mods)
}

func (r *stateRun) open(ctx context.Context, cmd string) (err error) {
	switch cmd {
	case "_pillar":
		r.pillar, err = r.host.FetchPillar(ctx, r.pillarRequest())
	case "_file_list":
		_, err = r.listing(ctx, r.saltenv)
	case "_master_opts":
		var reply any
		reply, err = r.host.Request(ctx, cmd, nil)
		options, _ := reply.(*value.Map)
		r.guessing = !rendersAsUsual(options, r.host.Options())
	default:
		_, err = r.host.Request(ctx, cmd, nil)
	}
	return err
}

func (r *stateRun) listing(ctx context.Context, saltenv string) (paths []string, err error) {
	if paths = r.listings[saltenv]; paths == nil {
		paths, err = r.host.Files().List(ctx, saltenv, "")
		r.listings[saltenv] = paths
	}
	return paths, err
}

func (r *stateRun) gatherTop(ctx context.Context) error {
	top, err := r.read(ctx, fileID{r.saltenv, "top.sls"})
	if errors.Is(err, job.ErrNotFound) {
		top, err = &document{}, nil
	}
	if err != nil {
		return err
	}
	if r.refuses(ctx, fileID{r.saltenv, "top.sls"}, top) {
		return nil
	}
	r.guessing = r.guessing || top.isTemplate()
	options := r.host.Options().Copy().Set("id", r.host.ID()).Set("grains", r.host.Grains()).Set("pillar", r.pillar)
	if _, err := r.host.Request(ctx, r.host.Release().TopsCommand, value.NewMap("opts", options)); err != nil {
		return err
	}
	if err := r.sync(ctx); err != nil {
		return err
	}
	for saltenv, targets := range top.top.Named() {
		byTarget, _ := targets.(*value.Map)
		for target, entries := range byTarget.Named() {
			if err := r.gatherAll(ctx, saltenv, r.assigned(target, entries)); err != nil {
				return err
			}
		}
	}
	return nil
}

// assigned returns the SLS names that one target of a top file gives this minion.
func (r *stateRun) assigned(target string, entries any) (names []string) {
	kind := "compound"
	list, _ := entries.([]any)
	for _, entry := range list {
		if option, ok := entry.(*value.Map); ok {
			kind = cmp.Or(option.Text("match"), kind)
		} else {
			names = append(names, value.Str(entry))
		}
	}
	compiled, err := match.Compile(kind, target, match.Options{})
	if err != nil || !compiled.Match(match.Minion{ID: r.host.ID(), Grains: r.host.Grains(), Pillar: r.pillar}) {
		return nil
	}
	return names
}

// gatherAll gathers SLS names, which may be globs.
func (r *stateRun) gatherAll(ctx context.Context, saltenv string, names []string) error {
	for _, pattern := range names {
		paths, err := r.listing(ctx, saltenv)
		if err != nil {
			return err
		}
		for _, name := range expand(pattern, paths) {
			if err := r.gatherNamed(ctx, saltenv, name); errors.Is(err, job.ErrNotFound) {
				r.mistakes = append(r.mistakes, fmt.Sprintf("No matching sls found for '%s' in env '%s'", name, saltenv))
			} else if err != nil {
				return err
			}
		}
	}
	return nil
}

// expand returns the SLS names that a glob matches, or else the text itself.
func expand(pattern string, paths []string) (names []string) {
	if strings.ContainsAny(pattern, "*?[") {
		for _, candidate := range paths {
			if strings.HasSuffix(candidate, ".sls") && match.Glob(pattern, slsName(candidate)) {
				names = append(names, slsName(candidate))
			}
		}
	}
	if len(names) == 0 {
		return []string{pattern}
	}
	return names
}

// gatherNamed tries both of a name's paths, as Salt does although it has the listing.
func (r *stateRun) gatherNamed(ctx context.Context, saltenv, name string) error {
	stem := strings.ReplaceAll(name, ".", "/")
	if r.seen[fileID{saltenv, stem}] {
		return nil
	}
	r.seen[fileID{saltenv, stem}] = true
	err := r.gatherSLS(ctx, fileID{saltenv, stem + ".sls"})
	if errors.Is(err, job.ErrNotFound) {
		err = r.gatherSLS(ctx, fileID{saltenv, stem + "/init.sls"})
	}
	return err
}

func slsName(slsPath string) string {
	return strings.ReplaceAll(strings.TrimSuffix(strings.TrimSuffix(slsPath, ".sls"), "/init"), "/", ".")
}

func (r *stateRun) gatherSLS(ctx context.Context, file fileID) error {
	sls, err := r.read(ctx, file)
	if err != nil {
		return err
	}
	if r.refuses(ctx, file, sls) {
		return nil
	}
	defer func(before bool) { r.guessing = before }(r.guessing)
	r.guessing = r.guessing || sls.isTemplate()
	includes := slices.Clone(sls.includes)
	for i, name := range includes {
		if rest := strings.TrimLeft(name, "."); rest != name {
			includes[i] = slsName(path.Join(file.path, strings.Repeat("../", len(name)-len(rest)), rest))
		}
	}
	if err := r.gatherAll(ctx, file.saltenv, includes); err != nil {
		return err
	}
	for _, state := range sls.states {
		r.states = append(r.states, gathered{state, file.saltenv, slsName(file.path)})
	}
	return nil
}

// refuses notes the error of a file that cannot render, in Salt's words.
func (r *stateRun) refuses(ctx context.Context, file fileID, d *document) bool {
	if r.guessing {
		return false
	}
	err := d.mistake(ctx, file.path, value.NewMap("grains", r.host.Grains(), "pillar", r.pillar, "saltenv", file.saltenv))
	if err != nil {
		r.mistakes = append(r.mistakes, fmt.Sprintf("Rendering SLS '%s:%s' failed: %v", file.saltenv, slsName(file.path), err))
	}
	return err != nil
}

// read fetches a state file and the templates that it imports.
func (r *stateRun) read(ctx context.Context, file fileID) (*document, error) {
	imports, done := r.nextStage()
	defer done()
	return r.readWith(ctx, r.host.Files(), imports, file, map[fileID]bool{})
}

func (r *stateRun) readWith(ctx context.Context, files, imports job.Files, file fileID, rendered map[fileID]bool) (*document, error) {
	if r.filesRead++; r.filesRead > maxStateFiles {
		return nil, fmt.Errorf("a simulated state run reads at most %d state files", maxStateFiles)
	}
	rendered[file] = true
	cached, err := r.fetch(ctx, files, file, true)
	if err != nil {
		return nil, err
	}
	for _, name := range cached.document.imports {
		if strings.HasPrefix(name, ".") {
			name = path.Join(path.Dir(file.path), name)
		}
		if imported := (fileID{file.saltenv, name}); !rendered[imported] {
			// An import that is missing may be in a branch that would not be taken.
			if _, err := r.readWith(ctx, imports, imports, imported, rendered); err != nil && !errors.Is(err, job.ErrNotFound) {
				return nil, err
			}
		}
	}
	return cached.document, nil
}

// sync makes the requests with which a highstate looks for custom modules, and fetches none.
func (r *stateRun) sync(ctx context.Context) error {
	if setting, set := r.host.Options().Lookup("autoload_dynamic_modules"); set && !value.Truthy(setting) {
		return nil
	}
	for range r.host.Release().Syncs {
		files, done := r.host.SeparateFiles()
		_, err := files.List(ctx, r.saltenv, "")
		if done(); err != nil {
			return err
		}
	}
	return nil
}
