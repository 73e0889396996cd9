// Package pillar compiles a minion's pillar as a Salt master does: from the
// top files and SLS files under pillar_roots, and from external pillars.
package pillar

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"brine/internal/memo"
	"brine/internal/py/value"
	"brine/internal/salt/match"
	"brine/internal/salt/render"
	"brine/internal/salt/roots"
	"brine/internal/salt/saltconf"
	"brine/internal/salt/saltlog"
)

// ErrorsKey is where a pillar lists what went wrong in compiling it.
const ErrorsKey = "_errors"

// Compiler compiles pillars. It is safe for concurrent use, and sees changed files at once.
type Compiler struct {
	log      *slog.Logger
	roots    *roots.Roots
	renderer *render.Renderer
	targets  *memo.Cache[targetKey, *match.Target]

	opts, nodegroups   *value.Map
	topFile, pillarenv string
	envOrder           []string
	strategy           render.Strategy
	externals          []external

	mergeLists, includesWin, externalsFirst, envFromSaltenv, hideRenderErrors bool
}

const targetCacheBytes = 1 << 20

// FromConfig reads the pillar options of a master, or of a minion without one. Mistakes go to config.Err.
func FromConfig(config *saltconf.Config, log *slog.Logger) *Compiler {
	render.CheckSettings(config)
	for _, option := range []string{"pillar_opts", "decrypt_pillar"} {
		if value.Truthy(config.Raw(option)) {
			config.Failf(option, "not supported; remove it")
		}
	}
	config.Bool("pillar_raise_on_missing", false)
	nodegroups := match.Nodegroups(config)
	return &Compiler{
		log: log, roots: roots.Pillars(config), renderer: render.New(),
		targets:    memo.New[targetKey, *match.Target](targetCacheBytes),
		opts:       config.All().Set("nodegroups", nodegroups.Copy()).Set("file_client", "local"),
		nodegroups: nodegroups,
		topFile:    strings.TrimPrefix(strings.TrimPrefix(config.String("state_top", "top.sls"), "salt://"), "/"),
		pillarenv:  config.String("pillarenv", ""),
		envOrder:   config.Strings("env_order"),
		strategy:   render.Strategy(config.Choice("pillar_source_merging_strategy", "smart", "recurse", "overwrite", "none")),
		externals:  readExternals(config),

		mergeLists:       config.Bool("pillar_merge_lists", false),
		includesWin:      config.Bool("pillar_includes_override_sls", false),
		externalsFirst:   config.Bool("ext_pillar_first", false),
		envFromSaltenv:   config.Bool("pillarenv_from_saltenv", false),
		hideRenderErrors: config.Bool("pillar_safe_render_error", true),
	}
}

// Request says whose pillar to compile. Its maps are only read, and may be nil.
type Request struct {
	ID     string
	Grains *value.Map
	// Saltenv and Pillarenv are "" where the minion gave none.
	Saltenv, Pillarenv string
	// Override is laid over everything else.
	Override *value.Map
}

// Compile returns a pillar, which is the caller's own. What fails is logged and
// listed under ErrorsKey, beside the data of what did not.
func (c *Compiler) Compile(ctx context.Context, request Request) *value.Map {
	b := c.begin(ctx, request)
	targets := b.readTop()
	topErrors := b.errors
	b.errors = nil
	var data *value.Map
	if c.externalsFirst {
		b.host.Pillar = b.addExternals(b.override())
		data = b.merge(value.Clone(b.host.Pillar), b.renderMatches(targets))
	} else {
		data = b.addExternals(b.renderMatches(targets))
	}
	if all := slices.Concat(b.errors, topErrors); len(all) > 0 {
		for _, message := range all {
			c.log.Log(ctx, saltlog.LevelCritical, "Pillar render error: "+message, "minion", request.ID)
		}
		data.Set(ErrorsKey, all)
	}
	return b.merge(data, b.override())
}

// build is the state of one compilation.
type build struct {
	*Compiler
	ctx     context.Context
	request Request
	host    render.Host
	// envs lists the environments that exist for this request.
	envs []string
	// optional holds the SLS files under a target with ignore_missing.
	optional map[slsKey]bool
	// available holds each environment's SLS names, once a glob has needed them.
	available map[string][]string
	files     int
	errors    []string
}

type slsKey struct{ env, sls string }

func (c *Compiler) begin(ctx context.Context, request Request) *build {
	if request.Pillarenv == "" {
		if request.Pillarenv = c.pillarenv; c.envFromSaltenv {
			request.Pillarenv = request.Saltenv
		}
	}
	opts := c.opts.Copy().Update(value.NewMap(
		"id", request.ID, "minion_id", request.ID, "grains", cmp.Or(request.Grains, value.NewMap()),
		"saltenv", orNone(request.Saltenv), "pillarenv", orNone(request.Pillarenv),
	))
	envs := []string{"base"}
	for _, env := range c.roots.Envs() {
		if env == "__env__" {
			env = cmp.Or(request.Pillarenv, request.Saltenv, "base")
		}
		if !slices.Contains(envs, env) {
			envs = append(envs, env)
		}
	}
	return &build{
		Compiler: c, ctx: ctx, request: request, envs: envs, host: render.Host{Opts: opts, Grains: request.Grains},
		optional: map[slsKey]bool{}, available: map[string][]string{},
	}
}

func orNone(text string) any {
	if text == "" {
		return nil
	}
	return text
}

func (b *build) failf(format string, args ...any) {
	b.errors = append(b.errors, fmt.Sprintf(format, args...))
}

func (b *build) override() *value.Map { return value.Clone(b.request.Override) }

func (b *build) merge(lower, upper *value.Map) *value.Map {
	return b.strategy.Merge(lower, upper, b.mergeLists)
}
