// Package job is the seam between the minion's core, which talks to masters,
// and an executor, which runs functions.
package job

import (
	"context"
	"errors"
	"io"
	"log/slog"

	"brine/internal/py/value"
	"brine/internal/wire/channel"
)

// Job is one call of one function. The core splits a compound job into several.
// Its values may be shared between minions: read them, never change them.
type Job struct {
	JID string
	Fun string
	// Arg is the publish's list as it came: keyword arguments are maps marked
	// __kwarg__, and strings such as "a=1" are still the executor's to parse.
	Arg []any
	// Load is the whole publish, with tgt, tgt_type, user, ret and metadata.
	Load *value.Map
}

// Result is what the core puts in the return.
type Result struct {
	Return  any
	Retcode int
	Success bool
	// Out names the outputter, such as "highstate". It may be empty.
	Out string
}

// Executor runs jobs, several at once. When ctx ends, the job was killed or
// the minion is stopping: the executor ends whatever the job started.
type Executor interface {
	Execute(ctx context.Context, host Host, job *Job) Result
}

// ErrNoMaster is what a Host with no master (`brine call --local`) answers
// where one is needed.
var ErrNoMaster = errors.New("this needs a master, and the minion runs without one")

// Host is the minion as one job sees it. It speaks to the master that sent the job.
type Host interface {
	ID() string
	// Options is the configuration with its defaults, under Salt's names. Read only.
	Options() *value.Map
	Logger() *slog.Logger

	// Grains and Pillar are snapshots. Read only.
	Grains() *value.Map
	Pillar() *value.Map
	// SetGrains replaces the grains, for targeting too. It stores nothing on disk.
	SetGrains(grains *value.Map)
	// FetchPillar has a pillar compiled and leaves the minion's own as it is.
	FetchPillar(ctx context.Context, request PillarRequest) (*value.Map, error)
	// RefreshPillar fetches the pillar and makes it the minion's own.
	RefreshPillar(ctx context.Context) error

	// Files is the file server, on a connection that ends with the job.
	Files() Files
	// Request sends a sealed request, such as _mine_get or minion_pub, on that
	// same connection. It adds cmd, and id and tok where the command takes them.
	// fields may be nil.
	Request(ctx context.Context, cmd string, fields *value.Map) (any, error)
	// FireEvent puts an event on the master's bus.
	FireEvent(ctx context.Context, tag string, data any) error

	// Running lists the proc records (the publish plus pid) of the minion's
	// jobs, oldest first, without the job that asks. Read only.
	Running() ([]*value.Map, error)
	// Kill ends a running job, which then sends no return, and reports whether there was one.
	Kill(jid string) bool
}

// Connection is a way to the master beside a job's usual one.
type Connection interface {
	Request(ctx context.Context, cmd string, fields *value.Map) (any, error)
	SignIn(ctx context.Context) error
	Close()
}

// PillarRequest says which pillar to compile. The zero value asks for the usual one.
type PillarRequest struct {
	Saltenv   string
	Pillarenv string
	Override  *value.Map
	// CleanCache makes a master with pillar_cache compile it afresh.
	CleanCache bool
}

// ErrNotFound means that the file server has no such file.
var ErrNotFound = channel.ErrNotFound

// Files is a file server. Paths have no "salt://". Nothing here caches.
type Files interface {
	// Hash returns a file's hex digest and the name of the hash, or ErrNotFound.
	Hash(ctx context.Context, saltenv, path string) (sum, hashType string, err error)
	// Mode returns a file's st_mode on the master, or ErrNotFound.
	Mode(ctx context.Context, saltenv, path string) (int64, error)
	// Fetch copies a file to w, or returns ErrNotFound.
	Fetch(ctx context.Context, saltenv, path string, w io.Writer) error
	// List, Dirs and EmptyDirs return the sorted paths under prefix.
	List(ctx context.Context, saltenv, prefix string) ([]string, error)
	Dirs(ctx context.Context, saltenv, prefix string) ([]string, error)
	EmptyDirs(ctx context.Context, saltenv, prefix string) ([]string, error)
	// Symlinks maps the links under prefix to their targets.
	Symlinks(ctx context.Context, saltenv, prefix string) (*value.Map, error)
	// Envs names the environments.
	Envs(ctx context.Context) ([]string, error)
}
