package acceptance

import (
	"encoding/json"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"brine/internal/exit"
	"brine/internal/salt/realsalt/salttest"
	"brine/scenarios"
	"brine/sim/result"
)

const small = `duration: 1s
minions:
  - {name: web, count: 3}
workloads:
  - {name: pings, kind: job, rate: 5/s}
checks:
  - no-lost-return
`

func TestAPassPrintsOnlyItsResultWithJSON(t *testing.T) {
	r := run(t, exit.Pass, scenarioFile(t, small), "--json", "--minions", "4", "--seed", "7")
	var printed result.Result
	if err := json.Unmarshal([]byte(r.printed.Stdout), &printed); err != nil {
		t.Fatal(err)
	}
	if printed.Seed != 7 || printed.Target.Kind != "builtin" || printed.Minions.Ready != 4 || printed.Checks[0].Examined != 20 || printed.Workloads[0].OK != 5 {
		t.Errorf("got %s", r.printed)
	}
	refused(t, "does not write over it", "run", "fleet", "--out", r.dir)
	run(t, exit.Pass, filepath.Join(r.dir, "scenario.yaml"))
}

func TestBadInputExitsWith2(t *testing.T) {
	out := filepath.Join(t.TempDir(), "run")
	for says, text := range map[string]string{
		`line 5: job workload: unknown key "rat"; did you mean "rate"?`:          strings.Replace(small, "rate:", "rat:", 1),
		`line 7: unknown check "no-lost-returns"; did you mean "no-lost-return"`: strings.Replace(small, "return", "returns", 1),
		"line 1: not valid YAML: remove the ```":                                 "```yaml\n" + small + "```\n",
		"line 1: not valid YAML: replace the non-breaking space":                 strings.Replace(small, ": ", ":\u00a0", 1),
		"master.config.interface cannot be set":                                  small + "master: {config: {interface: 0.0.0.0}}\n",
	} {
		refused(t, says, "validate", scenarioFile(t, text))
		refused(t, says, "run", scenarioFile(t, text), "--out", out)
	}
	refused(t, `did you mean "fleet"`, "run", "flet", "--out", out)
	refused(t, `did you mean "round-robin-dispatch"`, "run", "fleet", "--quirk", "round-robin", "--out", out)
	refused(t, "unknown flag", "run", "fleet", "--sault", "3008.3")
	refused(t, "needs salt-api", "run", scenarioFile(t, small), "--set", "workloads.pings.via=api", "--out", out)
	refused(t, "--allow-code", "run", scenarioFile(t, small), "--set", "minions.web.kind=real", "--set", "workloads.pings.function=cmd.run", "--out", out)
	if _, err := os.Stat(out); err == nil {
		t.Error("a refused run left its folder")
	}
}

func TestAFaultThatHitsNothingExitsWith3(t *testing.T) {
	r := run(t, exit.Inconclusive, scenarioFile(t, small+"faults: [{kind: slow-pillar, delay: 1s}]\n"))
	if !strings.Contains(r.printed.Stdout, "never hit") || r.Checks[0].Verdict != result.Pass {
		t.Errorf("got %s", r.printed)
	}
}

func TestAMasterThatNeverComesUpExitsWith4(t *testing.T) {
	overlay := scenarioFile(t, "master_sign_pubkey: true\nmaster_sign_key_name: master.pem/no_such_folder/key\n")
	r := run(t, exit.CouldNotRun, scenarioFile(t, small), "--master-overlay", overlay)
	if !strings.Contains(r.printed.Stderr, "no_such_folder") || r.Verdict == result.Pass {
		t.Errorf("the end of the log is missing from %s", r.printed)
	}
}

func TestCtrlCStopsEverythingAndNeverPasses(t *testing.T) { stopsEverything(t, syscall.SIGINT) }

func TestAHangUpLeavesAResultAndNoDaemons(t *testing.T) {
	if signal.Ignored(syscall.SIGHUP) {
		// Under nohup brine would inherit that, and go on. A signal that is handled is not inherited.
		signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP)
	}
	stopsEverything(t, syscall.SIGHUP)
}

func stopsEverything(t *testing.T, stop syscall.Signal) {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "run")
	running := salttest.Start(t, nil, salttest.Brine(t), "run", scenarioFile(t, small), "--set", "duration=1h", "--out", dir)
	running.Await(t, "a job to end", historyHas(dir, `"kind":"done"`))
	if err := running.Signal(stop); err != nil {
		t.Fatal(err)
	}
	status := running.AwaitExit(t)
	saved, err := result.Load(dir)
	if err != nil || status.Code != int(exit.Inconclusive) || saved.Verdict != result.Inconclusive || saved.Complete {
		t.Fatalf("got %v, %+v, %v:\n%s", status, saved, err, running.Log())
	}
	if left, _ := running.Processes(); len(left) > 0 {
		t.Errorf("still running: %+v", left)
	}
	if _, err := os.Stat(filepath.Join(dir, "daemons")); err == nil {
		t.Error("the daemons' folder is left")
	}
}

func TestEveryCatalogueScenarioIsListedAndShownAsAValidFile(t *testing.T) {
	listed := brine(t, "list").Stdout
	for _, name := range scenarios.Catalogue() {
		validated := brine(t, "validate", scenarioFile(t, brine(t, "show", name).Stdout))
		if validated.Code != 0 || !strings.Contains(listed, "  "+name+" ") {
			t.Errorf("%s: %s", name, validated)
		}
	}
}
