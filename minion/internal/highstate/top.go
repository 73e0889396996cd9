package highstate

import (
	"cmp"
	"errors"
	"slices"

	"brine/internal/py/pycall"
	"brine/internal/py/value"
	"brine/internal/salt/match"
	"brine/minion/internal/job"
)

// Top says which top files to read, and for whom.
type Top struct {
	// Path is the top file's path in each environment.
	Path string
	// Saltenv, if not empty, is the only environment whose states count.
	Saltenv string
	// From, if not empty, names the only environments whose top files are read.
	From       []string
	Minion     match.Minion
	Nodegroups *value.Map
}

// Matches maps each environment to the SLS names that the top files give the
// minion, merged as by Salt's default strategy. A fault in them is Problems.
func (t Top) Matches(tree Tree) (*value.Map, error) {
	sections, err := t.sections(tree)
	if err != nil {
		return nil, err
	}
	matches := value.NewMap()
	var problems Problems
	for _, saltenv := range sections.Names() {
		if t.Saltenv != "" && saltenv != t.Saltenv {
			continue
		}
		for target, entries := range sections.Map(saltenv).Named() {
			t.addTarget(matches, saltenv, target, entries, &problems)
		}
	}
	return matches, problems.orNil()
}

// sections maps each environment to its targets. The top file of base may
// speak for any environment; another only for its own, where base's is silent.
func (t Top) sections(tree Tree) (*value.Map, error) {
	envs, err := t.envs(tree)
	if err != nil {
		return nil, err
	}
	sections := value.NewMap()
	for _, from := range envs {
		written, err := t.read(tree, from)
		if err != nil {
			return nil, err
		}
		for saltenv, targets := range written.Named() {
			if _, isMap := targets.(*value.Map); !isMap && targets != nil {
				return nil, Problems{"The top file matches for saltenv " + saltenv + " are not formatted as a dict"}
			}
			if from == "base" || from == saltenv && !sections.Has(saltenv) {
				sections.Set(saltenv, targets)
			}
		}
	}
	return sections, nil
}

func (t Top) envs(tree Tree) (envs []string, err error) {
	if t.Saltenv != "" {
		return []string{t.Saltenv}, nil
	}
	if envs = slices.Clone(t.From); len(envs) == 0 {
		envs, err = tree.Envs()
		envs = append(slices.Clone(envs), "base")
	}
	if slices.Contains(envs, "base") {
		envs = append([]string{"base"}, slices.DeleteFunc(envs, func(env string) bool { return env == "base" })...)
	}
	return envs, err
}

func (t Top) read(tree Tree, saltenv string) (*value.Map, error) {
	data, err := tree.Render(saltenv, t.Path, "")
	written, isMap := data.(*value.Map)
	switch {
	case errors.Is(err, job.ErrNotFound):
	case err != nil:
		return nil, Problems{"Unable to render top file: " + err.Error()}
	case !isMap && data != nil:
		return nil, Problems{"Top data was not formed as a dict"}
	case written.Has("include"):
		return nil, Problems{"brine does not support 'include' in a top file"}
	}
	return written, nil
}

func (t Top) addTarget(matches *value.Map, saltenv, target string, entries any, problems *Problems) {
	if !isList(entries) {
		problems.addf("Malformed topfile: state declarations for matcher %s in saltenv %s are not formed as a list (got %s)",
			value.Repr(target), value.Repr(saltenv), TypeName(entries))
		return
	}
	kind := ""
	var names []slsName
	for _, entry := range pycall.Listed(entries) {
		switch key, v, keyed := firstEntry(entry); {
		case !keyed:
			names = append(names, slsName{saltenv, value.Str(entry)})
		case key == "match":
			kind = value.Str(v)
		case isText(v):
			names = append(names, slsName{key, value.Str(v)})
		default:
			problems.addf("brine does not support '%s' under the target %s of the top file", key, value.Repr(target))
		}
	}
	compiled, err := match.Compile(cmp.Or(kind, "compound"), target, match.Options{Nodegroups: t.Nodegroups})
	matched := false
	if err == nil {
		matched, err = compiled.Check(t.Minion)
	}
	if err != nil {
		problems.addf("Invalid target %s in the top file: %v", value.Repr(target), err)
	}
	for _, name := range names {
		if matched {
			matches.Set(name.saltenv, append(matches.List(name.saltenv), name.sls))
		}
	}
}
