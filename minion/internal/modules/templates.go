package modules

import (
	"errors"
	"io/fs"
	"unicode/utf8"

	"brine/internal/py/jinja"
	"brine/internal/py/pycall"
	"brine/internal/py/saltyaml"
	"brine/internal/py/value"
	"brine/internal/salt/render"
	"brine/minion/internal/filecache"
	"brine/minion/internal/job"
)

// sharedModule holds the functions that a master's templates have too: config,
// defaults, match, slsutil and the look-ups of grains and pillar.
func sharedModule() module {
	shared := module{}
	for name, f := range render.Functions() {
		shared[name] = function{f.Signature, f.Summary, func(s *session, a pycall.Args) (any, error) { return f.Call(s.forRendering(), a) }}
	}
	return shared
}

func (s *session) forRendering() render.Host {
	inner := *s
	inner.inTemplate = true
	return render.Host{Opts: s.options(), Grains: s.host.Grains(), Pillar: s.pillar(), Salt: func(name string) (jinja.Func, bool) {
		_, exists := s.functions[name]
		return func(args []any, kwargs *value.Map) (any, error) {
			result, _, err := inner.Call(name, args, kwargs)
			return result, err
		}, exists
	}}
}

func (s *session) renderable(text string, source filecache.Source) (file render.File, err error) {
	file = render.File{Path: source.Path, Saltenv: source.Saltenv, Load: func(path string) (string, error) {
		text, err := s.files().Read(s.ctx, filecache.Source{Saltenv: source.Saltenv, Path: path})
		if errors.Is(err, job.ErrNotFound) {
			return "", fs.ErrNotExist
		} else if err != nil {
			return "", err
		}
		return saltyaml.Source(path, []byte(text))
	}}
	if source.Local {
		file.Path = ""
	}
	file.Text, err = saltyaml.Source(source.Path, []byte(text))
	return file, err
}

// Template renders text, which came from source, with the minion's data and variables.
func (s *session) Template(engine, text string, source filecache.Source, variables *value.Map) (string, error) {
	if engine != "jinja" {
		return "", pycall.Failf("Specified template format %s is not supported", engine)
	}
	if !utf8.ValidString(text) {
		return "", pycall.Failf("The template is not UTF-8 text")
	}
	file, err := s.renderable(text, source)
	if file.Vars = variables; err == nil {
		text, err = s.renderer.Text(s.ctx, s.forRendering(), file)
	}
	if err != nil {
		return "", pycall.Failf("%v", err)
	}
	return text, nil
}

func (r *stateRun) Render(saltenv, path, sls string) (any, error) {
	source := filecache.Source{Saltenv: saltenv, Path: path}
	text, err := r.files().Read(r.ctx, source)
	if err != nil {
		return nil, err
	}
	file, err := r.renderable(text, source)
	if err != nil {
		return nil, err
	}
	file.SLS = sls
	return r.renderer.Data(r.ctx, r.forRendering(), file)
}
