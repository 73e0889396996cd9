package acceptance

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/prometheus/procfs"

	"brine/internal/exit"
	"brine/internal/salt/realsalt/salttest"
	"brine/internal/wire/zmtp"
)

// listeners finds every socket on which the run's own processes listen, so that a new port cannot be overlooked.
func listeners(t *testing.T, running *salttest.Daemon) []net.Addr {
	t.Helper()
	processes, _ := running.Processes()
	held := map[string]bool{}
	for _, process := range processes {
		entry, _ := procfs.NewProc(process.PID)
		targets, _ := entry.FileDescriptorTargets()
		for _, target := range targets {
			held[target] = true
		}
	}
	isOurs := func(inode uint64) bool { return held[fmt.Sprintf("socket:[%d]", inode)] }
	kernel, _ := procfs.NewDefaultFS()
	ports, _ := kernel.NetTCP() //nolint:staticcheck // Its successor is another library, and only faster.
	paths, err := kernel.NetUNIX()
	if err != nil {
		t.Fatal(err)
	}
	const tcpListening = 10
	var found []net.Addr
	for _, port := range ports {
		if port.St == tcpListening && isOurs(port.Inode) {
			found = append(found, &net.TCPAddr{IP: port.LocalAddr, Port: int(port.LocalPort)})
		}
	}
	for _, path := range paths.Rows {
		if path.Flags.String() == "listen" && isOurs(path.Inode) {
			found = append(found, &net.UnixAddr{Net: "unix", Name: path.Path})
		}
	}
	return found
}

// openings are what strangers say before they fall silent. None of them ever reads.
func openings() []string {
	noise := make([]byte, 1<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	greeting := "\xff\x00\x00\x00\x00\x00\x00\x00\x00\x7f\x03\x00NULL" + strings.Repeat("\x00", 48)
	ready := func(role string) string { return greeting + "\x04\x19\x05READY\x0bSocket-Type\x00\x00\x00\x03" + role }
	ping := "\x82\xa3enc\xa5clear\xa4load\x81\xa3cmd\xa4ping"
	const many = 2000
	return []string{
		"", "\xff\x00", string(noise), string(noise[1:]), ready("REQ") + string(noise),
		// Lengths of 100 MiB with nothing behind them.
		ready("REQ") + "\x02\x00\x00\x00\x00\x06\x40\x00\x00", "\x82\xa4head\x80\xa4body\xdb\x06\x40\x00\x00",
		"POST /login HTTP/1.1\r\nHost: x\r\nContent-Length: 1000000\r\n\r\n{",
		ready("SUB") + string(zmtp.Encode([]byte{zmtp.Subscribe})),
		ready("REQ") + strings.Repeat(string(zmtp.Encode(nil, []byte(ping))), many),
		strings.Repeat("\x82\xa4head\x81\xa3mid\x01\xa4body"+ping, many),
		strings.Repeat("GET /metrics HTTP/1.1\r\nHost: x\r\n\r\n", many/4),
		"CONNECT {}\r\nSUB > 1\r\n",
	}
}

// besiege holds a connection for each opening on each address, until the test ends.
func besiege(t *testing.T, addresses []net.Addr) {
	t.Helper()
	var talking sync.WaitGroup
	t.Cleanup(talking.Wait)
	for _, address := range addresses {
		for _, opening := range openings() {
			conn, err := net.Dial(address.Network(), address.String())
			if err != nil {
				t.Fatal(err)
			}
			t.Cleanup(func() { _ = conn.Close() })
			talking.Go(func() { _, _ = io.WriteString(conn, opening) })
		}
	}
}

func TestStrangersOnEveryPortLeaveHealthyClientsServed(t *testing.T) {
	const busy = `duration: 8s
drain: 2m
master: {api: cherrypy}
minions: [{name: web, count: 4}, {name: far, count: 2}]
workloads:
  - {name: pings, kind: job, minions: web, rate: 2/s, size: 256KiB, timeout: 2m}
  - {name: calls, kind: job, minions: far, via: api, rate: 1/s, timeout: 2m}
  - {name: fetches, kind: file, minions: far, rate: 2/s, timeout: 2m}
  - {name: renders, kind: pillar, minions: web, rate: 2/s, timeout: 2m}
faults:
  - {kind: latency, minions: far, delay: 10ms}
  - {kind: slow-pillar, delay: 10ms}
checks: [no-lost-return, error-rate: {max: 0%}]
`
	for name, flags := range map[string][]string{
		"zeromq": {"--agents", "1"},
		"tcp":    {"--set", "master.config.transport=tcp", "--in-memory", "--set", "faults=[{kind: slow-pillar, delay: 10ms}]"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir, metrics := filepath.Join(t.TempDir(), "run"), strconv.Itoa(salttest.Port(t))
			if flags[0] == "--agents" {
				broker := "127.0.0.1:" + strconv.Itoa(salttest.Port(t))
				salttest.Start(t, nil, salttest.Brine(t), "agent", "--nats", "nats://"+broker)
				flags = append(flags, "--nats-listen", broker)
			}
			running := salttest.Start(t, nil, append([]string{salttest.Brine(t), "run", scenarioFile(t, busy), "--out", dir, "--metrics", metrics}, flags...)...)
			running.Await(t, "the load", historyHas(dir, `"name":"load"`))
			addresses := listeners(t, running)
			// The master's three ports, its bus's two sockets, control, gate and the metrics, with the memory socket or with NATS and a proxy.
			if len(addresses) < 9 {
				t.Fatalf("found only %v", addresses)
			}
			besiege(t, addresses)
			scraped, err := (&http.Client{Timeout: time.Minute}).Get("http://127.0.0.1:" + metrics + "/metrics")
			if err != nil || scraped.Body.Close() != nil || scraped.StatusCode != http.StatusOK {
				t.Errorf("the metrics: %v, %v", scraped, err)
			}
			if status := running.AwaitExit(t); status.Code != int(exit.Pass) {
				t.Errorf("got %v:\n%s", status, running.Log())
			}
		})
	}
}
