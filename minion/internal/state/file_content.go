package state

import (
	"errors"
	"strings"
	"unicode/utf8"

	"brine/internal/py/pycall"
	"brine/internal/py/value"
	"brine/minion/internal/filecache"
	"brine/minion/internal/hostfs"
	"brine/minion/internal/job"
)

// inlineContent reads contents, contents_pillar or contents_grains.
func (c call) inlineContent() (hostfs.Content, error) {
	stated, origin, err := c.Get("contents"), "'contents'", error(nil)
	switch {
	case c.Given("contents_pillar"):
		origin = "contents_pillar " + c.Text("contents_pillar")
		stated, err = c.lookUp(c.Pillar, "contents_pillar", "Pillar")
	case c.Given("contents_grains"):
		origin = "contents_grains " + c.Text("contents_grains")
		stated, err = c.lookUp(c.Grains, "contents_grains", "Grain")
	}
	if err != nil {
		return nil, err
	}
	if !c.Bool("allow_empty") && !value.Truthy(stated) {
		return nil, pycall.Failf("%s value would result in empty contents. Set allow_empty to True to allow the managed file to be empty.", origin)
	}
	if binary, ok := stated.(string); ok && !utf8.ValidString(binary) && !c.Bool("template") {
		return hostfs.Text(binary), nil
	}
	var lines []string
	for _, part := range pycall.Texts(pycall.Listed(stated)) {
		lines = append(lines, value.SplitLines(part)...)
	}
	text := hostfs.JoinLines(lines)
	if !c.Bool("contents_newline") {
		text = strings.TrimRight(text, "\n")
	}
	if c.Bool("template") {
		text, err = c.render(text, filecache.Source{Saltenv: c.saltenv}, value.NewMap())
	}
	return hostfs.Text(text), err
}

// lookUp finds the value of one key, or joins those of a list of keys.
func (c call) lookUp(data *value.Map, argument, noun string) (any, error) {
	var found []any
	for _, key := range c.Texts(argument) {
		v, ok := value.Traverse(data, key, c.Text("contents_delimiter"))
		if !ok || v == nil {
			return nil, pycall.Failf("%s %s does not exist", noun, key)
		}
		found = append(found, v)
	}
	if len(found) == 1 {
		return found[0], nil
	}
	return strings.Join(pycall.Texts(found), "\n"), nil
}

func (c call) render(text string, source filecache.Source, variables *value.Map) (string, error) {
	own, err := c.templateVariables()
	if err != nil {
		return "", err
	}
	return c.Minion.Template(c.Text("template"), text, source, variables.Update(own))
}

// fetch sets content from the first of the sources that exists.
func (f *managedFile) fetch() error {
	for _, url := range f.Texts("source") {
		source, err := filecache.Parse(url, f.saltenv)
		if err != nil {
			return err
		}
		path, err := f.Files.Get(f.ctx, source)
		switch _, several := f.Get("source").([]any); {
		case err == nil:
			return f.take(url, source, path)
		case !errors.Is(err, job.ErrNotFound):
			return err
		case several:
		case source.Local:
			return pycall.Failf("Local file source %s does not exist", source.Path)
		default:
			return pycall.Failf("Source file %s not found in saltenv '%s'", url, f.saltenv)
		}
	}
	return pycall.Invalidf("none of the specified sources were found")
}

func (f *managedFile) take(url string, source filecache.Source, path string) error {
	variables := value.NewMap("name", f.name, "source", url, "user", f.perms.User, "group", f.perms.Group, "mode", nil)
	if f.perms.Mode != "" {
		variables.Set("mode", string(f.perms.Mode))
	}
	if f.keepMode {
		stMode, err := f.Files.StMode(f.ctx, source)
		if err != nil {
			return err
		}
		f.perms.Mode = hostfs.ModeOf(stMode)
	}
	if f.content = hostfs.File(path); !f.Bool("template") {
		return nil
	}
	text, err := hostfs.Read(path)
	if err != nil {
		return err
	}
	text, err = f.render(text, source, variables)
	f.content = hostfs.Text(text)
	return err
}
