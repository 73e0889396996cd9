package bench

import (
	"encoding/json"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"brine/internal/event/eventtest"
	"brine/internal/salt/realsalt/salttest"
	"brine/sim/history"
	"brine/sim/result"
)

const release = "3008.3"

// sized lets -short prove a benchmark at a twentieth of its size.
func sized(minions int) int {
	if testing.Short() {
		return minions / 20
	}
	return minions
}

// brine runs a command that must succeed, and decodes what it prints into v.
func brine(b *testing.B, v any, args ...string) (dir string) {
	b.Helper()
	dir = filepath.Join(b.TempDir(), "out")
	command := exec.CommandContext(b.Context(), salttest.Brine(b), append(args, "--json", "--out", dir)...)
	var progress strings.Builder
	command.Stderr = &progress
	printed, err := command.Output()
	if err == nil {
		err = json.Unmarshal(printed, v)
	}
	if err != nil {
		b.Fatalf("brine %q: %v\n%s\n%s", args, err, &progress, printed)
	}
	return dir
}

// spent is what the daemons of one role used in a run.
type spent struct {
	// starting is the CPU time until the fleet was up, and loaded that of the load and the drain.
	starting, loaded time.Duration
	peakMemory       int64
}

type measured struct {
	result.Result
	by      map[history.Role]spent
	returns int
}

// measure runs a scenario, which must pass, with that many minions in its first group.
func measure(b *testing.B, scenario string, minions int, flags ...string) measured {
	b.Helper()
	m := measured{by: map[history.Role]spent{}}
	dir := brine(b, &m.Result, append([]string{"run", scenario, "--minions", strconv.Itoa(minions)}, flags...)...)
	latest := map[string]sampling{}
	eventtest.EachRecord(b, dir, func(record history.Record) {
		switch {
		case record.Kind == history.Sampled:
			latest[record.Name] = latest[record.Name].with(record)
			m.note(latest, record.Usage.Role)
		case record.Kind == history.OnBus && record.Submission != 0:
			m.returns++
		case record.Kind == history.PhaseBegan && record.Name == history.PhaseLoad:
			for role, s := range m.by {
				m.by[role] = spent{starting: s.loaded, peakMemory: s.peakMemory}
			}
		}
	})
	return m
}

// sampling sums one daemon's processes at one moment.
type sampling struct {
	role    history.Role
	at, cpu time.Duration
	memory  int64
}

func (s sampling) with(record history.Record) sampling {
	if s.at != record.At {
		s = sampling{role: record.Usage.Role, at: record.At}
	}
	s.cpu += record.Usage.CPU
	s.memory += record.Usage.Memory
	// The generator's children are the daemons.
	if s.role != history.RoleGenerator {
		s.cpu += record.Usage.ChildCPU
	}
	return s
}

func (m *measured) note(latest map[string]sampling, role history.Role) {
	var total sampling
	for _, daemon := range latest {
		if daemon.role == role {
			total.cpu, total.memory = total.cpu+daemon.cpu, total.memory+daemon.memory
		}
	}
	s := m.by[role]
	m.by[role] = spent{s.starting, max(s.loaded, total.cpu-s.starting), max(s.peakMemory, total.memory)}
}

func each(cpu time.Duration, count int) (milliseconds float64) {
	return float64(cpu) / float64(time.Millisecond) / float64(count)
}
