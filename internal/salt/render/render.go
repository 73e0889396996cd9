// Package render turns SLS files and managed-file templates into data and
// text, for pillar and states alike.
package render

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"brine/internal/memo"
	"brine/internal/py/jinja"
	"brine/internal/py/saltyaml"
	"brine/internal/py/value"
)

// Host is the minion that a file is rendered for. Its maps are only read, and may be nil.
type Host struct {
	// Opts also gives the settings: renderer, jinja_env, jinja_sls_env, jinja_trim_blocks and jinja_lstrip_blocks.
	Opts, Grains, Pillar *value.Map
	// Salt finds functions for templates. Those of Functions serve where it is nil or finds none.
	Salt func(name string) (jinja.Func, bool)
}

// File is something to render.
type File struct {
	// Path is its path within its environment, or "" for text from elsewhere.
	Path string
	// Text is its content, as saltyaml.Source decodes it.
	Text    string
	Saltenv string
	// SLS is the name that it was asked for by, and "" for a top file or a template.
	SLS string
	// Vars are further variables, such as a state's context. They win over the usual ones.
	Vars *value.Map
	// Load reads another file of the environment. Its error for a missing one must match fs.ErrNotExist.
	Load func(path string) (string, error)
}

// maxCachedYAML bounds the text of the documents that a Renderer keeps parsed.
const maxCachedYAML = 4 << 20

// Renderer keeps what it has parsed, by content. It is safe for concurrent use.
type Renderer struct {
	templates *jinja.Cache
	documents *memo.Cache[string, any]
}

// New returns a Renderer.
func New() *Renderer {
	return &Renderer{templates: jinja.NewCache(), documents: memo.New[string, any](maxCachedYAML)}
}

// Data renders an SLS or top file through the renderers on its "#!" line, or
// else those of the option "renderer". The result is the caller's own; an empty file gives an empty map.
func (r *Renderer) Data(ctx context.Context, host Host, file File) (any, error) {
	line := cmp.Or(host.Opts.Text("renderer"), defaultPipe)
	if first, _, _ := strings.Cut(file.Text, "\n"); strings.HasPrefix(first, "#!") && !strings.HasPrefix(first, "#!/") {
		line = first[len("#!"):]
	}
	stages, err := parsePipe(line)
	if err != nil {
		return nil, err
	}
	for range len(stages) - 1 {
		if file.Text, err = r.Text(ctx, host, file); err != nil {
			return nil, err
		}
	}
	if stages[len(stages)-1] == "json" {
		return parseJSON(file.Text)
	}
	data, known := r.documents.Get(file.Text)
	if !known {
		if data, err = saltyaml.Parse(file.Path, file.Text); err != nil {
			return nil, err
		}
		r.documents.Put(file.Text, data, len(file.Text)+countValues(data))
	}
	if !value.Truthy(data) {
		return value.NewMap(), nil
	}
	return value.Clone(data), nil
}

// countValues tells how far aliases have made a document outgrow its text.
func countValues(v any) int {
	count := 1
	switch v := v.(type) {
	case []any:
		for _, item := range v {
			count += countValues(item)
		}
	case *value.Map:
		for _, item := range v.All() {
			count += countValues(item)
		}
	}
	return count
}

func parseJSON(text string) (any, error) {
	if strings.HasPrefix(text, "#!") {
		_, text, _ = strings.Cut(text, "\n")
	}
	if strings.TrimSpace(text) == "" {
		return value.NewMap(), nil
	}
	return saltyaml.ParseJSON(text)
}

// Text renders a file as one Jinja template, as file.managed does.
func (r *Renderer) Text(ctx context.Context, host Host, file File) (string, error) {
	syntax, err := syntaxOf(host.Opts, file.SLS != "")
	if err != nil {
		return "", err
	}
	vars := location(file).Update(value.NewMap(
		"opts", orEmpty(host.Opts), "grains", orEmpty(host.Grains), "pillar", orEmpty(host.Pillar),
		"saltenv", file.Saltenv, "sls", file.SLS,
	)).Update(file.Vars)
	return jinja.Render(ctx, file.Path, file.Text, jinja.Env{
		Syntax: syntax, Vars: vars, Load: file.Load, Salt: host.function, Cache: r.templates,
	})
}

func orEmpty(m *value.Map) *value.Map { return cmp.Or(m, value.NewMap()) }

// location gives the variables that say where a file is. Without an SLS name Salt takes it to be at the root.
func location(file File) *value.Map {
	dir, name := "", path.Base(file.Path)
	if file.SLS != "" {
		dir, name = file.Path[:max(0, strings.LastIndexByte(file.Path, '/'))], file.Path
	}
	dotted := strings.ReplaceAll(dir, "/", ".")
	return value.NewMap(
		"tplfile", name, "tpldir", cmp.Or(dir, "."), "tpldot", dotted, "slspath", dir, "slsdotpath", dotted,
		"slscolonpath", strings.ReplaceAll(dir, "/", ":"), "sls_path", strings.ReplaceAll(dir, "/", "_"),
	)
}

// Paths returns the two files that an SLS name can mean. The first that exists wins.
func Paths(sls string) []string {
	base := strings.ReplaceAll(sls, ".", "/")
	return []string{base + ".sls", base + "/init.sls"}
}

// Names returns the sorted SLS names among the files of an environment.
func Names(files []string) []string {
	names := []string{}
	for _, file := range files {
		if name, ok := strings.CutSuffix(file, ".sls"); ok {
			names = append(names, strings.ReplaceAll(strings.TrimSuffix(name, "/init"), "/", "."))
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

const defaultPipe = "jinja|yaml"

var oldPipes = map[string]string{"yaml_jinja": defaultPipe, "json_jinja": "jinja|json"}

// parsePipe accepts any number of "jinja", then "yaml" or "json".
func parsePipe(line string) ([]string, error) {
	line = strings.TrimSpace(line)
	stages := strings.Split(cmp.Or(oldPipes[line], line), "|")
	for i, stage := range stages {
		stage = strings.TrimSpace(stage)
		stages[i] = stage
		if last := i == len(stages)-1; last && stage != "yaml" && stage != "json" || !last && stage != "jinja" {
			return nil, fmt.Errorf("the renderer %q is not supported; use jinja|yaml, jinja|json, yaml or json", line)
		}
	}
	return stages, nil
}
