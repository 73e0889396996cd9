package swarm

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"brine/internal/py/value"
	"brine/internal/wire/channel"
	"brine/minion"
)

// AnyMaster lets Member.Line choose.
const AnyMaster = -1

// Line makes a workload's requests in a member's name. None waits behind another
// or behind a return, none is resent, and only its context bounds it.
//
// Errors match channel.ErrNoAnswer (the outcome is unknown), ErrUndecodable
// (which is recorded already), ErrRefused or ErrNotFound.
type Line struct {
	member *Member
	line   minion.Line
}

// Line returns the way to a master, given by its index. It fails, with nothing
// sent, if the member is stopped or has not come up on that master.
func (m *Member) Line(master int) (Line, error) {
	simulated := m.minion.Load()
	if simulated == nil {
		return Line{}, ErrStopped
	}
	line, err := simulated.Line(master)
	return Line{m, line}, err
}

// Master is the index of the line's master.
func (l Line) Master() int { return l.line.Master() }

// FetchFile gets a file of the base environment, with one request for each chunk and no other.
// With a negative size it asks, as Salt does, until a chunk is empty.
func (l Line) FetchFile(ctx context.Context, path string, size int64) ([]byte, error) {
	send, done := l.connect()
	defer done()
	var data bytes.Buffer
	if size < 0 {
		err := channel.Files{Send: send}.Fetch(ctx, "base", path, &data)
		return data.Bytes(), err
	}
	err := channel.Files{Send: send}.FetchSized(ctx, "base", path, size, &data)
	return data.Bytes(), err
}

// FileHash returns the master's hex digest of a file of the base environment, and the name of the hash.
func (l Line) FileHash(ctx context.Context, path string) (sum, hashType string, err error) {
	send, done := l.connect()
	defer done()
	return channel.Files{Send: send}.Hash(ctx, "base", path)
}

// FetchPillar has the member's pillar compiled, on a new connection.
func (l Line) FetchPillar(ctx context.Context) (*value.Map, error) { return l.line.FetchPillar(ctx) }

// SendMine stores data, by function name, in the member's mine. It refuses unless the master is brine's own.
func (l Line) SendMine(ctx context.Context, data *value.Map) error {
	if !l.member.group.swarm.config.OwnMaster {
		return errors.New("simulated minions send no mine data to a master that brine did not start")
	}
	_, err := l.Request(ctx, "_mine", value.NewMap("data", data, "clear", false))
	return err
}

// GetMine returns, by minion id, what the mine holds for a function and a target.
func (l Line) GetMine(ctx context.Context, target any, targetType, function string) (*value.Map, error) {
	reply, err := l.Request(ctx, "_mine_get", value.NewMap("tgt", target, "fun", function, "tgt_type", targetType))
	found, ok := reply.(*value.Map)
	if err == nil && !ok {
		err = fmt.Errorf("%w: it answered _mine_get with %.80s", channel.ErrRefused, value.Repr(reply))
	}
	return found, err
}

// FireEvent puts an event on the master's bus. There, its data is under the key "data".
func (l Line) FireEvent(ctx context.Context, tag string, data *value.Map) error {
	_, err := l.Request(ctx, "_minion_event", value.NewMap("pretag", nil, "data", data, "tag", tag))
	return err
}

// RunUnasked has the member run a function as its schedule would, and returns when the master has the return.
func (l Line) RunUnasked(ctx context.Context, function string, arg []any) error {
	return l.line.RunUnasked(ctx, function, arg)
}

// RunScheduled is RunUnasked for one of the member's own scheduled jobs.
func (l Line) RunScheduled(ctx context.Context, turn int) error {
	return l.line.RunScheduled(ctx, turn)
}

// Request makes any sealed request.
func (l Line) Request(ctx context.Context, cmd string, fields *value.Map) (any, error) {
	send, done := l.connect()
	defer done()
	return send(ctx, cmd, fields)
}

// connect returns a connection that nothing else is using. On ZeroMQ it is new,
// like a job's. On TCP it is the last one used if that is free: a Salt worker
// owns a TCP connection for good, so only a lasting one meets a busy worker.
func (l Line) connect() (send channel.Sender, done func()) {
	m, master := l.member, l.Master()
	conn := m.swapKept(master, nil)
	if conn == nil {
		conn = l.line.Conn()
	}
	send = func(ctx context.Context, cmd string, fields *value.Map) (any, error) {
		return l.line.Send(ctx, conn, cmd, fields)
	}
	return send, func() {
		if current, err := m.Line(master); m.group.overTCP && err == nil && current == l {
			conn = m.swapKept(master, conn)
		}
		if conn != nil {
			conn.Close()
		}
	}
}

func (m *Member) swapKept(master int, conn *channel.Conn) *channel.Conn {
	m.keeping.Lock()
	defer m.keeping.Unlock()
	old := m.kept[master]
	if old != conn {
		if m.kept == nil {
			m.kept = map[int]*channel.Conn{}
		}
		m.kept[master] = conn
	}
	return old
}

func (m *Member) closeKept() {
	m.keeping.Lock()
	defer m.keeping.Unlock()
	for _, conn := range m.kept {
		if conn != nil {
			conn.Close()
		}
	}
	m.kept = nil
}
