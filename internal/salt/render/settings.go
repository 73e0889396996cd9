package render

import (
	"errors"
	"fmt"

	"brine/internal/py/jinja"
	"brine/internal/py/value"
	"brine/internal/salt/saltconf"
)

// CheckSettings marks the options of rendering as read, and records in config.Err any that cannot be honoured.
func CheckSettings(config *saltconf.Config) {
	if _, err := parsePipe(config.String("renderer", defaultPipe)); err != nil {
		config.Failf("renderer", "%w", err)
	}
	for _, option := range []string{"jinja_env", "jinja_sls_env"} {
		if _, err := (jinja.Syntax{}).With(config.Map(option)); err != nil {
			config.Failf(option, "%w", err)
		}
	}
	config.Bool("jinja_trim_blocks", false)
	config.Bool("jinja_lstrip_blocks", false)
	if config.Bool("allow_undefined", false) {
		config.Failf("allow_undefined", "%w", errAllowUndefined)
	}
}

var errAllowUndefined = errors.New("allow_undefined is not supported; use |default in templates")

func syntaxOf(opts *value.Map, isSLS bool) (jinja.Syntax, error) {
	option := "jinja_env"
	if isSLS {
		option = "jinja_sls_env"
	}
	syntax, err := jinja.Syntax{}.With(opts.Map(option))
	if err != nil {
		return syntax, fmt.Errorf("option %s: %w", option, err)
	}
	if opts.Bool("allow_undefined") {
		return syntax, errAllowUndefined
	}
	syntax.TrimBlocks = syntax.TrimBlocks || opts.Bool("jinja_trim_blocks")
	syntax.LstripBlocks = syntax.LstripBlocks || opts.Bool("jinja_lstrip_blocks")
	return syntax, nil
}
