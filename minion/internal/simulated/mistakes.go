package simulated

import (
	"context"
	"errors"
	"regexp"
	"strings"

	"brine/internal/py/jinja"
	"brine/internal/py/saltyaml"
	"brine/internal/py/value"
)

var (
	// certain finds the errors of brine's Jinja that Salt's has too, whatever modules and grains a real minion has.
	certain = regexp.MustCompile(`^Jinja (variable '(\w+)' is undefined|syntax error: (Missing end of|[Uu]nexpected end of template))`)
	// saltDefines has the names that Salt gives a template and a simulated minion does not.
	saltDefines = regexp.MustCompile(`^(opts|proxy|env|context|source|rendered_sls|sls\w*|tpl\w+|show_full_context|ifelse|zip|cycler|lipsum|_\w*)$`)
)

// rendersAsUsual reads the master's options for those that change what a state file means.
func rendersAsUsual(master, own *value.Map) bool {
	for _, options := range []*value.Map{master, own} {
		renderer := strings.ReplaceAll(options.Text("renderer"), " ", "")
		if options.Bool("jinja_env") || options.Bool("jinja_sls_env") || options.Bool("allow_undefined") || (renderer != "" && renderer != "jinja|yaml" && renderer != "yaml_jinja") {
			return false
		}
	}
	return true
}

// mistake says why Salt could not render the file, if that is plain. A template is followed only up to its first import or function.
func (d *document) mistake(ctx context.Context, path string, vars *value.Map) error {
	if d.cleared.Load() || strings.HasPrefix(d.text, "#!") {
		return nil
	}
	var found error
	if !d.isTemplate() {
		if _, err := saltyaml.Parse(path, d.text); !strings.Contains(d.text, "!!") && !strings.Contains(d.text, "%YAML") {
			found = err
		}
	} else if _, err := jinja.Render(ctx, path, d.text, jinja.Env{Vars: vars, Salt: func(string) (jinja.Func, bool) { return nil, false }}); err != nil {
		if cause := certain.FindStringSubmatch(errors.Unwrap(err).Error()); cause != nil && !saltDefines.MatchString(cause[2]) {
			found = err
		}
	}
	// Rendering it for each of thousands would cost more than all else that they do.
	d.cleared.Store(found == nil)
	return found
}

func (d *document) isTemplate() bool {
	return strings.Contains(d.text, "{%") || strings.Contains(d.text, "{{") || strings.Contains(d.text, "{#")
}
