package core

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"

	"brine/internal/py/saltyaml"
	"brine/internal/py/value"
	"brine/internal/wire/channel"
	"brine/minion/internal/job"
	"brine/minion/internal/release"
)

// host is the job.Host of one job.
type host struct {
	link *link
	task *task // nil for a Caller.
	// refreshed is whether the job has refreshed the pillar.
	refreshed atomic.Bool

	mu   sync.Mutex
	peer *peer
	conn *channel.Conn // Opened by the job's first request.
}

func newHost(l *link, t *task) *host { return &host{link: l, task: t} }

func (h *host) Close() {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.conn != nil {
		h.conn.Close()
	}
}

func (h *host) ID() string                  { return h.link.minion.config.Identity.ID }
func (h *host) Options() *value.Map         { return h.link.minion.config.Options }
func (h *host) Logger() *slog.Logger        { return h.link.minion.config.Logger }
func (h *host) Grains() *value.Map          { return h.link.minion.grains.Load() }
func (h *host) SetGrains(grains *value.Map) { h.link.minion.grains.Store(grains) }
func (h *host) Pillar() *value.Map          { return h.link.pillar.Load() }
func (h *host) Files() job.Files            { return channel.Files{Send: h.Request} }
func (h *host) Kill(jid string) bool        { return h.link.minion.jobs.kill(jid) }

// Release is what a simulated job plays.
func (h *host) Release() *release.Release { return h.link.current.Load().release() }

// SeparateFiles is the file server on one more connection, which done closes.
func (h *host) SeparateFiles() (files job.Files, done func()) {
	other := newHost(h.link, h.task)
	return other.Files(), other.Close
}

// Connect dials when the connection is first used.
func (h *host) Connect() job.Connection { return newHost(h.link, h.task) }

func (h *host) SignIn(ctx context.Context) error { return h.link.current.Load().session.SignIn(ctx) }

func (h *host) FetchPillar(ctx context.Context, request job.PillarRequest) (*value.Map, error) {
	p := h.link.current.Load()
	return h.link.fetchPillar(ctx, p, request, p.requestPatience())
}

func (h *host) RefreshPillar(ctx context.Context) error {
	pillar, err := h.FetchPillar(ctx, job.PillarRequest{CleanCache: true})
	if err != nil {
		return err
	}
	h.link.pillar.Store(pillar)
	h.refreshed.Store(true)
	if h.task != nil {
		h.link.reschedule()
	}
	return nil
}

func (l *link) fetchPillar(ctx context.Context, p *peer, request job.PillarRequest, patience channel.Patience) (*value.Map, error) {
	m := l.minion
	if err := m.pause.wait(ctx); err != nil {
		return nil, err
	}
	fields := value.NewMap("grains", m.grains.Load(), "saltenv", m.settings.saltenv, "pillarenv", m.settings.pillarenv,
		"pillar_override", request.Override.Copy(), "ver", "2")
	if p.release().SendsExtraData {
		fields.Set("extra_minion_data", value.NewMap())
	}
	if request.Saltenv != "" {
		fields.Set("saltenv", request.Saltenv)
	}
	if request.Pillarenv != "" {
		fields.Set("pillarenv", request.Pillarenv)
	}
	if request.CleanCache {
		fields.Set("clean_cache", true)
	}
	return p.session.Pillar(ctx, fields, patience)
}

func (h *host) Request(ctx context.Context, cmd string, fields *value.Map) (any, error) {
	if err := h.link.minion.pause.wait(ctx); err != nil {
		return nil, err
	}
	p, conn := h.connection()
	if p.release().FileConnections == release.PerRequest {
		conn = p.session.Conn()
		defer conn.Close()
	}
	if h.link.minion.config.Resilient && h.task != nil && h.task.publish != nil && changesMine(cmd) {
		defer h.tellOtherMasters(ctx, cmd, fields)
	}
	patience := p.requestPatience()
	if h.link.minion.config.Resilient && cmd == "minion_pub" {
		// A second copy would be a second job. Salt takes that risk.
		patience.Repeats = 0
	}
	return p.send(ctx, conn, cmd, fields, patience)
}

func changesMine(cmd string) bool {
	return cmd == "_mine" || cmd == "_mine_delete" || cmd == "_mine_flush"
}

// tellOtherMasters keeps the mines of hot masters alike. Scheduled updates need none of
// this, since each link has its own schedule.
func (h *host) tellOtherMasters(ctx context.Context, cmd string, fields *value.Map) {
	for _, other := range h.link.minion.links {
		if p := other.current.Load(); other != h.link && p.subscribed.Load() {
			if err := p.tell(ctx, cmd, fields.Copy(), p.patience(p.returnTimeout(), 1)); err != nil {
				h.Logger().Warn("A change to the mine may not have reached a master", "master", p, "error", err)
			}
		}
	}
}

// connection follows the link to a new master.
func (h *host) connection() (*peer, *channel.Conn) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if p := h.link.current.Load(); p != h.peer {
		if h.conn != nil {
			h.conn.Close()
		}
		h.peer, h.conn = p, p.session.Conn()
	}
	return h.peer, h.conn
}

func (h *host) FireEvent(ctx context.Context, tag string, data any) error {
	p := h.link.current.Load()
	return p.tell(ctx, "_minion_event", eventFields(tag, data), p.requestPatience())
}

func (h *host) Running() ([]*value.Map, error) {
	m := h.link.minion
	records := m.jobs.records(h.task, h.jobInQuestion())
	others, err := m.config.Store.othersJobs(func(jid string) bool {
		return slices.ContainsFunc(records, func(record *value.Map) bool { return record.Get("jid") == jid })
	})
	return append(others, records...), err
}

// jobInQuestion is the jid that this job was sent to find or kill. That job
// shows even while it is queued, so that its caller keeps waiting for it.
func (h *host) jobInQuestion() string {
	if h.task == nil || !managesJobs(h.task.load.Text("fun")) {
		return ""
	}
	args, kwargs := saltyaml.SplitArgs(h.task.load.List("arg"))
	if len(args) > 0 {
		return value.Str(args[0])
	}
	return value.Str(kwargs.Get("jid"))
}
