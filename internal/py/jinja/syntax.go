package jinja

import (
	"fmt"
	"strings"

	"brine/internal/py/value"
)

// Syntax holds the settings of jinja_env that are supported.
type Syntax struct {
	TrimBlocks, LstripBlocks, KeepTrailingNewline bool
}

// fixedSettings may be given only with the values that they have anyway.
var fixedSettings = map[string]any{
	"block_start_string": "{%", "block_end_string": "%}", "variable_start_string": "{{", "variable_end_string": "}}",
	"comment_start_string": "{#", "comment_end_string": "#}", "newline_sequence": "\n",
	"line_statement_prefix": nil, "line_comment_prefix": nil,
}

// With returns s changed by settings, as jinja_env or a "#jinja2:" header gives them.
func (s Syntax) With(settings *value.Map) (Syntax, error) {
	for name, setting := range settings.Named() {
		switch name = strings.ToLower(name); name {
		case "trim_blocks":
			s.TrimBlocks = value.Truthy(setting)
		case "lstrip_blocks":
			s.LstripBlocks = value.Truthy(setting)
		case "keep_trailing_newline":
			s.KeepTrailingNewline = value.Truthy(setting)
		default:
			if fixed, known := fixedSettings[name]; !known || !value.Equal(fixed, setting) {
				return s, fmt.Errorf("%s is not supported; only trim_blocks, lstrip_blocks and keep_trailing_newline are", name)
			}
		}
	}
	return s, nil
}

// applyHeader obeys and removes a "#jinja2: {…}" line that comes first, or after the renderers' line.
func (r *run) applyHeader(source string) string {
	start := 0
	if strings.HasPrefix(source, "#!") && !strings.HasPrefix(source, "#!/") {
		start = strings.IndexByte(source, '\n') + 1
	}
	header, found := strings.CutPrefix(source[start:], "#jinja2:")
	if !found {
		return source
	}
	header, rest, _ := strings.Cut(header, "\n")
	parsed, _ := value.ParseJSON([]byte(header))
	settings, ok := parsed.(*value.Map)
	if !ok {
		return source
	}
	r.env.Syntax = must(r.env.Syntax.With(settings))
	return source[:start] + rest
}
