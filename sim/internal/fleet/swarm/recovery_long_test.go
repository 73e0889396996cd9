//go:build long

package swarm

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"brine/internal/py/value"
	"brine/internal/salt/client"
	"brine/internal/salt/realsalt/salttest"
	"brine/internal/wire/transport"
)

func TestSaltMinionsAreMatchedUnderFaults(t *testing.T) {
	for _, release := range []string{"3006.30", "3007.14", "3008.3"} {
		for _, kind := range []transport.Kind{transport.ZeroMQ, transport.TCP, transport.WebSocket} {
			if kind == transport.WebSocket && release != "3008.3" {
				continue
			}
			t.Run(release+"-"+string(kind), func(t *testing.T) {
				t.Parallel()
				p := startPairWith(t, release, kind, value.NewMap("auth_timeout", 30, "return_retry_timer", 3, "return_retry_timer_max", 3,
					"recon_default", 500, "recon_max", 500, "random_reauth_delay", 1, "acceptance_wait_time", 1))
				// Salt's own minion does not get over a restart on ws, nor in good time on 3006's TCP, and a simulated one does.
				p.checkRecovery(t, kind != transport.WebSocket && (kind != transport.TCP || release != "3006.30"))
			})
		}
	}
}

// settle waits until neither minion has made a request for a while.
func (p *pair) settle(quiet time.Duration) {
	for before, rounds := -1, 0; before != len(p.real.since(0))+len(p.simulated.since(0)) && rounds < 10; rounds++ {
		before = len(p.real.since(0)) + len(p.simulated.since(0))
		time.Sleep(quiet)
	}
}

// compareCommands leaves out connections and order, which a master that is starting upsets.
func (p *pair) compareCommands(t *testing.T, step string) {
	t.Helper()
	var sides [2][]string
	for i, tap := range []*wiretap{p.real, p.simulated} {
		for _, request := range tap.since(p.compared[i]) {
			p.compared[i]++
			words := strings.Split(request, " ")
			sides[i] = append(sides[i], strings.TrimSpace(words[1]+" "+words[2]))
		}
		slices.Sort(sides[i])
	}
	if t.Logf("%s: real %q", step, sides[0]); !slices.Equal(sides[0], sides[1]) {
		t.Errorf("%s: simulated %q", step, sides[1])
	}
}

func (p *pair) checkRecovery(t *testing.T, restart bool) {
	const quiet = 10 * time.Second
	ping := func(step string) {
		t.Helper()
		// A compound target reaches a subscriber that the master cannot name.
		salttest.Eventually(t, "the master to take a job", func() bool {
			_, err := p.local.Publish(t.Context(), client.Job{Target: "*", TargetType: "compound", Function: "test.ping"})
			return err == nil
		})
		p.settle(quiet)
		p.compareCommands(t, step)
	}
	p.settle(quiet / 2)
	ping("start-up and a job")

	if err := os.WriteFile(filepath.Join(p.master.CacheDir(), ".dfn"), []byte("master"), 0o400); err != nil {
		t.Fatal(err)
	}
	p.settle(quiet / 2)
	ping("a job after a rotation")

	if restart {
		p.master.Restart(t)
		p.settle(quiet)
		p.compareCommands(t, "a restart")
		ping("a job after a restart")
	}

	p.real.muted.Store(true)
	p.simulated.muted.Store(true)
	ping("a return that gets no reply")
}
