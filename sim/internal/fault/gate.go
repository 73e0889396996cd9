package fault

import (
	"bufio"
	"context"
	_ "embed" // for the external pillar
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"brine/internal/py/value"
	"brine/internal/salt/realsalt"
)

//go:embed python/brine_gate.py
var gateModule string

// Limits on what a master says to the gate.
const (
	maxMinionID   = 4096
	namingTimeout = time.Minute
)

// A render is a master's worker waiting at the gate with a minion's pillar.
type render struct {
	master int
	minion string
}

// A gate is the far end of the external pillar brine_gate. Each render connects, names
// its minion, and waits until the gate closes the connection. So a delay holds a real
// worker, and is timed on the run's own clock.
type gate struct {
	serving sync.WaitGroup

	mu      sync.Mutex
	holders []*holder
}

// A holder may keep renders waiting, for the length of one fault's window.
type holder struct {
	hold   func(render)
	active sync.WaitGroup
}

// openGate listens on a socket for each master, and configures the masters to use them.
func openGate(setup *Setup) (*gate, error) {
	dir := filepath.Join(setup.Start.Dir, "gate")
	root, err := realsalt.NewRoot(dir)
	if err != nil {
		return nil, err
	}
	g := &gate{}
	closing, cancel := context.WithCancel(context.Background())
	setup.OnClose(func() {
		cancel()
		g.serving.Wait()
		root.Close()
		_ = os.Remove(dir)
	})
	path := func(master int) string { return filepath.Join(root.Dir, fmt.Sprintf("%d.sock", master)) }
	for master := range max(1, setup.Start.Scenario.Master.Count) {
		listener, err := net.Listen("unix", path(master))
		if err != nil {
			return nil, fmt.Errorf("opening the pillar gate: %w", err)
		}
		context.AfterFunc(closing, func() { _ = listener.Close() })
		g.serving.Go(func() { g.serve(closing, listener, master) })
	}
	setup.Start.Modules["pillar/brine_gate.py"] = gateModule
	setup.Start.EachMaster = append(setup.Start.EachMaster, func(master int) *value.Map {
		return value.NewMap("ext_pillar", []any{value.NewMap("brine_gate", path(master))})
	})
	return g, nil
}

// serve has at most one connection open for each of the master's workers.
func (g *gate) serve(ctx context.Context, listener net.Listener, master int) {
	for {
		conn, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		} else if err != nil {
			time.Sleep(10 * time.Millisecond) // out of descriptors, which passes
			continue
		}
		g.serving.Go(func() {
			defer conn.Close()
			defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
			_ = conn.SetReadDeadline(time.Now().Add(namingTimeout))
			if line, err := bufio.NewReader(io.LimitReader(conn, maxMinionID)).ReadString('\n'); err == nil {
				g.pass(render{master: master, minion: strings.TrimSuffix(line, "\n")})
			}
		})
	}
}

func (g *gate) pass(waiting render) {
	g.mu.Lock()
	holders := slices.Clone(g.holders)
	g.mu.Unlock()
	for _, holder := range holders {
		if g.enter(holder) {
			holder.hold(waiting)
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

// during shows each render to hold, which keeps it waiting for as long as it does not
// return. It goes on until ctx ends, and returns when the last call of hold has.
func (g *gate) during(ctx context.Context, hold func(render)) {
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
