package acceptance

import (
	"strings"
	"testing"

	"brine/internal/exit"
	"brine/internal/salt/realsalt/salttest"
	"brine/sim/result"
)

// plantedInMaster breaks a different promise in each of a real master's handlers.
const plantedInMaster = `
import time as _time

def _around(owner, name):
    def plant(bug):
        sound = getattr(owner, name)
        setattr(owner, name, lambda self, load, *rest, **more: bug(lambda: sound(self, load, *rest, **more), load))
    return plant

@_around(AESFuncs, "_return")
def _lose_or_repeat_returns(sound, load):
    if load["id"] == "forgotten-1":
        return None
    if load["id"] == "repeated-0":
        sound()
    if load["id"] == "altered-0":
        load["return"] = "something else"
    return sound()

@_around(AESFuncs, "_minion_event")
def _lose_events(sound, load):
    return None if load.get("tag") == "brine/numbered" else sound()

@_around(ClearFuncs, "_prep_jid")
def _reuse_a_jid(sound, load):
    if load["fun"] == "test.true":
        load["jid"] = "20260101000000000000"
    return sound()

@_around(AESFuncs, "_pillar")
def _dawdle(sound, load):
    _time.sleep(3)
    return sound()
`

const plantedInFileServer = `
_sound_serve_file = serve_file

def serve_file(load, fnd):
    reply = _sound_serve_file(load, fnd)
    if reply.get("data"):
        reply["data"] = reply["data"][:-1] + b"!"
    return reply
`

func TestSaltWithPlantedBugsFailsEachCheck(t *testing.T) {
	broken := salttest.Patched(t, salttest.LTS, map[string]string{"salt/master.py": plantedInMaster, "salt/fileserver/roots.py": plantedInFileServer})
	r := run(t, exit.Fail, scenarioFile(t, `duration: 1s
drain: 12s
master: {config: {worker_threads: 3}}
minions:
  - {name: forgotten, count: 2, skip_first_pillar: true}
  - {name: repeated, skip_first_pillar: true}
  - {name: altered, skip_first_pillar: true}
workloads:
  - {kind: job, minions: forgotten, burst: 1}
  - {kind: job, minions: repeated, burst: 1}
  - {kind: job, minions: altered, burst: 1}
  - {kind: job, minions: forgotten, burst: 2, spread: true, function: test.true}
  - {kind: file, minions: altered, burst: 1}
  - {kind: events, minions: altered, burst: 1}
  - {kind: pillar, minions: altered, burst: 1, at: 900ms}
checks:
  - no-lost-return
  - return-once
  - intact
  - no-lost-event
  - no-starvation: {workload: pillar}
  - latency: {workload: pillar, max: 1s}
  - error-rate: {workload: file}
  - unique-jid
  - run-once
`), "--salt", broken)
	for name, says := range map[string][]string{
		"no-lost-return": {"lost for forgotten-1"},
		"unique-jid":     {"got jid 20260101000000000000"},
		"return-once":    {"repeated-0"},
		"intact":         {"file that altered-0 fetched differs", "differs from the return that the minion made"},
		"no-lost-event":  {"never reached the bus"},
		"no-starvation":  {"pillar request of altered-0"},
		"latency":        {"against a max of 1s"},
		"error-rate":     {"differs"},
	} {
		found, said := r.check(t, name), ""
		for _, example := range found.Examples {
			said += example.Text + "\n"
		}
		for _, text := range says {
			if found.Verdict != result.Fail || !strings.Contains(said, text) {
				t.Errorf("%s did not report %q", name, text)
			}
		}
	}
	if r.check(t, "run-once").Verdict != result.Pass {
		t.Error("run-once was not broken, and did not pass")
	}
	if t.Failed() {
		t.Log(r.printed)
	}
}
