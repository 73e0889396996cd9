// Package local is a minion without a master: it serves its own files and compiles its own pillar.
package local

import (
	"cmp"
	"context"
	"log/slog"
	"sync/atomic"

	"brine/internal/exit"
	"brine/internal/py/value"
	"brine/internal/salt/pillar"
	"brine/internal/salt/roots"
	"brine/internal/salt/saltconf"
	"brine/minion/internal/job"
)

// Minion is what a host is made of, besides its configuration.
type Minion struct {
	Options, Grains *value.Map
	Log             *slog.Logger
	// Running lists the jobs of other processes.
	Running func() ([]*value.Map, error)
}

type host struct {
	minion         Minion
	files          files
	compiler       *pillar.Compiler
	grains, pillar atomic.Pointer[value.Map]
}

// NewHost reads file_roots and the pillar's options from config, and compiles the pillar.
func NewHost(ctx context.Context, config *saltconf.Config, minion Minion) (job.Host, error) {
	h := &host{
		minion:   minion,
		files:    files{roots.Files(config), config.String("hash_type", "sha256")},
		compiler: pillar.FromConfig(config, minion.Log),
	}
	if err := config.Err(); err != nil {
		return nil, exit.Badf("%w", err)
	}
	h.grains.Store(minion.Grains)
	return h, h.RefreshPillar(ctx)
}

func (h *host) ID() string                     { return h.minion.Options.Text("id") }
func (h *host) Options() *value.Map            { return h.minion.Options }
func (h *host) Logger() *slog.Logger           { return h.minion.Log }
func (h *host) Grains() *value.Map             { return h.grains.Load() }
func (h *host) SetGrains(grains *value.Map)    { h.grains.Store(grains) }
func (h *host) Pillar() *value.Map             { return h.pillar.Load() }
func (h *host) Files() job.Files               { return h.files }
func (h *host) Running() ([]*value.Map, error) { return h.minion.Running() }

// Kill finds nothing: the only job of this process is the one that asks.
func (h *host) Kill(string) bool { return false }

func (h *host) Request(context.Context, string, *value.Map) (any, error) { return nil, job.ErrNoMaster }
func (h *host) FireEvent(context.Context, string, any) error             { return job.ErrNoMaster }

func (h *host) FetchPillar(ctx context.Context, request job.PillarRequest) (*value.Map, error) {
	return h.compiler.Compile(ctx, pillar.Request{
		ID: h.ID(), Grains: h.Grains(), Override: request.Override,
		Saltenv:   cmp.Or(request.Saltenv, h.Options().Text("saltenv")),
		Pillarenv: cmp.Or(request.Pillarenv, h.Options().Text("pillarenv")),
	}), ctx.Err()
}

func (h *host) RefreshPillar(ctx context.Context) error {
	compiled, err := h.FetchPillar(ctx, job.PillarRequest{})
	if err == nil {
		h.pillar.Store(compiled)
	}
	return err
}
