package managed

import (
	"bufio"
	"context"
	_ "embed" // for the external pillar
	"fmt"
	"io"
	"net"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"brine/internal/py/value"
	"brine/internal/salt/realsalt"
	"brine/internal/wire/netconn"
)

//go:embed python/brine_gate.py
var gateModule string

// Limits on what a master says to the gate.
const (
	maxMinionID   = 4096
	namingTimeout = time.Minute
)

// A gate is the far end of the external pillar brine_gate. Each render connects, names
// its minion, and waits until the gate closes the connection. So a delay holds a real
// worker, and is timed on the run's own clock.
type gate struct {
	mu      sync.Mutex
	holders []*holder
}

// A holder may keep renders waiting, for the length of one fault's window.
type holder struct {
	hold   func(master int, minion string)
	active sync.WaitGroup
}

// openGate listens on a socket for one master, and has that master use it.
func (d *deployment) openGate(m *master, options *value.Map) error {
	path := filepath.Join(m.daemon.Root.Dir, "gate.ipc")
	listener, err := net.Listen("unix", path)
	if err != nil {
		return fmt.Errorf("opening the pillar gate: %w", err)
	}
	server := netconn.Serve(listener, netconn.Logger(nil), func(_ context.Context, conn net.Conn) {
		_ = conn.SetReadDeadline(time.Now().Add(namingTimeout))
		if line, err := bufio.NewReader(io.LimitReader(conn, maxMinionID)).ReadString('\n'); err == nil {
			d.pass(m.Index, strings.TrimSuffix(line, "\n"))
		}
	})
	d.onStop(server.Close)
	options.Merge(value.NewMap("ext_pillar", []any{value.NewMap("brine_gate", path)}), true)
	return realsalt.WriteTree(d.modulesDir(), map[string]string{"pillar/brine_gate.py": gateModule})
}

func (g *gate) pass(master int, minion string) {
	g.mu.Lock()
	holders := slices.Clone(g.holders)
	g.mu.Unlock()
	for _, holder := range holders {
		if g.enter(holder) {
			holder.hold(master, minion)
			holder.active.Done()
		}
	}
}

// enter counts a render against a holder, unless its window has closed.
func (g *gate) enter(h *holder) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	open := slices.Contains(g.holders, h)
	if open {
		h.active.Add(1)
	}
	return open
}

func (g *gate) HoldRenders(ctx context.Context, hold func(master int, minion string)) {
	h := &holder{hold: hold}
	g.mu.Lock()
	g.holders = append(g.holders, h)
	g.mu.Unlock()
	<-ctx.Done()
	g.mu.Lock()
	g.holders = slices.DeleteFunc(g.holders, func(other *holder) bool { return other == h })
	g.mu.Unlock()
	h.active.Wait()
}
