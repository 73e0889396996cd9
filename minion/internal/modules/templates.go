package modules

import (
	"errors"
	"io/fs"
	"path"
	"strings"

	"brine/internal/jinja"
	"brine/internal/saltyaml"
	"brine/internal/value"
	"brine/minion/internal/filecache"
	"brine/minion/internal/job"
	"brine/minion/internal/pycall"
)

// Template renders text, which came from source, with the minion's data and variables.
func (s *session) Template(engine, text string, source filecache.Source, variables *value.Map) (string, error) {
	if engine != "jinja" {
		return "", pycall.Failf("Specified template format %s is not supported", engine)
	}
	vars := value.NewMap("grains", s.host.Grains(), "pillar", s.pillar(), "opts", s.options(), "saltenv", source.Saltenv).Update(variables)
	rendered, err := jinja.Render(s.ctx, source.Path, text, jinja.Env{Vars: vars, Salt: s.forTemplates, Load: func(name string) (string, error) {
		text, err := s.files().Read(s.ctx, filecache.Source{Saltenv: source.Saltenv, Path: name})
		if errors.Is(err, job.ErrNotFound) {
			err = fs.ErrNotExist
		}
		return text, err
	}})
	if err != nil {
		return "", pycall.Failf("%v", err)
	}
	if strings.HasSuffix(text, "\n") {
		rendered += "\n"
	}
	return rendered, nil
}

func (s *session) forTemplates(name string) (jinja.Func, bool) {
	_, exists := s.functions[name]
	inner := *s
	inner.inTemplate = true
	return func(args []any, kwargs *value.Map) (any, error) {
		result, _, err := inner.Call(name, args, kwargs)
		return result, err
	}, exists
}

func (r *stateRun) Render(saltenv, file, sls string) (any, error) {
	source := filecache.Source{Saltenv: saltenv, Path: file}
	text, err := r.files().Read(r.ctx, source)
	if err != nil {
		return nil, err
	}
	text, err = r.Template("jinja", text, source, value.NewMap("sls", sls, "slspath", path.Dir(file), "tpldir", path.Dir(file)))
	if err != nil {
		return nil, err
	}
	return saltyaml.Parse(file, text)
}

func merged(lower, upper *value.Map, mergeLists bool) *value.Map {
	result := lower.Copy()
	for key, v := range upper.All() {
		held, heldIsMap := result.Get(key).(*value.Map)
		if over, isMap := v.(*value.Map); isMap && heldIsMap {
			v = merged(held, over, mergeLists)
		} else if _, isList := v.([]any); isList && mergeLists {
			v = overDefault(result.Get(key), v, true)
		}
		result.Set(key, v)
	}
	return result
}
