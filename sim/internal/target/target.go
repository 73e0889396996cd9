// Package target provides the masters, API and real minions that a run tests.
//
// Resolve turns flags into a Target, which says what it is and what it can do,
// so that a run can refuse a scenario before any load. Target.Start brings it up
// for one scenario, and may be called again for the next.
package target

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"

	"brine/internal/exit"
	"brine/internal/host/proc"
	"brine/internal/py/value"
	"brine/internal/salt/apiclient"
	"brine/internal/salt/realsalt"
	"brine/internal/salt/saltconf"
	"brine/scenarios"
	"brine/sim/history"
)

// The kinds of target, as results name them.
const (
	KindBuiltin  = "builtin"
	KindSalt     = "salt"
	KindAttached = "attached"
)

// Abilities say what a run may do with a target.
type Abilities struct {
	// Manage is true if brine starts the daemons. Only then may it signal them, change their
	// options, files and pillar, put proxies in their way, run real minions, send mine
	// data and use weak keys. Otherwise the master may be in production.
	Manage bool
	// Observe is true if the master's processes are sampled.
	Observe bool
	// Local is true if Master.Client works: the master's root key and bus are within reach.
	Local bool
	// CLI is true if Master.Command can give a `salt` command.
	CLI bool
	// API is true if there is an API, or if the scenario's master.api can start one.
	API bool
}

// Target is a resolved choice of master and minion. Nothing runs until Start.
type Target struct {
	// Info describes it for the history. The built-in kind has no Version here.
	Info history.Target
	Can  Abilities
	// MasterSalt and MinionSalt are nil where that side is built in or was running already.
	MasterSalt, MinionSalt *realsalt.Install

	flags   Flags
	notices io.Writer
	overlay *value.Map
	// running is the configuration of a --master-config.
	running *saltconf.Config
	// api is the client of an --api.
	api *apiclient.Client
}

// Resolve validates the flags and installs the Salt that they name. What the user
// should know, then and while the target runs, is written to notices, which may be nil.
func Resolve(ctx context.Context, flags Flags, notices io.Writer) (*Target, error) {
	if err := flags.Validate(); err != nil {
		return nil, err
	}
	if notices == nil {
		notices = io.Discard
	}
	t := &Target{flags: flags, notices: notices}
	if flags.attached() {
		return t, t.resolveAttached()
	}
	var err error
	if t.flags.Executable == "" {
		if t.flags.Executable, err = os.Executable(); err != nil {
			return nil, err
		}
	}
	if t.overlay, err = t.loadOverlay(); err != nil {
		return nil, err
	}
	if t.MasterSalt, err = t.openSalt(ctx, cmp.Or(flags.Salt, flags.SaltMaster)); err != nil {
		return nil, err
	}
	if t.MinionSalt = t.MasterSalt; flags.Salt == "" {
		if t.MinionSalt, err = t.openSalt(ctx, flags.SaltMinion); err != nil {
			return nil, err
		}
	}
	t.Can = Abilities{Manage: true, Observe: proc.Observable, Local: true, CLI: true, API: true}
	t.Info = describe(t.MasterSalt, t.MinionSalt)
	return t, nil
}

func (t *Target) openSalt(ctx context.Context, name string) (*realsalt.Install, error) {
	if name == "" {
		return nil, nil
	}
	return realsalt.Open(ctx, name, realsalt.Options{Python: t.flags.Python, Progress: t.notices})
}

func describe(master, minion *realsalt.Install) history.Target {
	info := history.Target{Kind: KindBuiltin}
	if master != nil {
		versions := master.Versions
		info = history.Target{Kind: KindSalt, Version: versions.Salt, Commit: master.Commit, Python: versions.Python, PyZMQ: versions.PyZMQ}
	}
	switch {
	case minion == nil && master != nil:
		info.MinionVersion = KindBuiltin
	case minion != nil && minion.Versions.Salt != info.Version:
		info.MinionVersion = minion.Versions.Salt
	}
	return info
}

func (t *Target) resolveAttached() error {
	t.Info = history.Target{Kind: KindAttached}
	var err error
	if t.Can.API = t.flags.API != ""; t.Can.API {
		if t.api, err = newAPIClient(t.flags.API); err != nil {
			return err
		}
	}
	if t.flags.MasterConfig == "" {
		return nil
	}
	if t.running, err = loadRunningConfig(t.flags.MasterConfig); err != nil {
		return err
	}
	_, missing := exec.LookPath("salt")
	t.Can.Local, t.Can.CLI, t.Can.Observe = true, missing == nil, runningPID(t.running) != 0
	return nil
}

func (t *Target) noticef(format string, args ...any) {
	fmt.Fprintf(t.notices, "note: "+format+"\n", args...)
}

// Require refuses, as bad input, what needs daemons that brine starts unless this target
// has them. What names the workload, fault or check, as in "the fault slow-pillar".
func (t *Target) Require(what string) error {
	if t.Can.Manage {
		return nil
	}
	return exit.Badf("%s needs a master that brine starts, and cannot be used with --master or --master-config", what)
}

// Check refuses, as bad input, a scenario whose masters and minions this target cannot provide.
func (t *Target) Check(scenario *scenarios.Scenario) error {
	if err := CheckOptions(scenario); err != nil {
		return err
	}
	if err := t.checkSyndics(scenario); err != nil {
		return err
	}
	if !t.Can.Manage {
		return t.checkAttached(scenario)
	}
	if scenario.Master.API == "cherrypy" && t.MasterSalt != nil && !t.MasterSalt.Versions.CherryPy {
		return exit.Badf("master.api is cherrypy, but the Salt in %s cannot import CherryPy", t.MasterSalt.Dir)
	}
	_, err := transportOf(t.chosenOptions(scenario))
	return err
}

func (t *Target) checkAttached(scenario *scenarios.Scenario) error {
	for _, group := range scenario.Minions {
		if group.Real() {
			return t.Require("the group " + group.Name + ", of kind real,")
		}
	}
	switch {
	case scenario.Master.Count > 1:
		return t.Require("master.count above 1")
	case len(scenario.Files)+len(scenario.Pillar) > 0:
		return t.Require("a scenario with files or pillar of its own")
	case hasAPI(scenario) && !t.Can.API:
		return exit.Badf("the scenario needs salt-api: give the running master's with --api URL")
	}
	return nil
}

func hasAPI(scenario *scenarios.Scenario) bool {
	return scenario.Master.API != "" && scenario.Master.API != "none"
}

// Workers returns the number of each master's workers under a scenario, or 0 if that is not known.
func (t *Target) Workers(scenario *scenarios.Scenario) int {
	switch {
	case t.running != nil:
		return workerCount(t.running.All(), nil)
	case !t.Can.Manage:
		return 0
	}
	return workerCount(t.chosenOptions(scenario), t.MasterSalt)
}

// InMemory reports whether simulated minions must connect in memory, however few they are.
func (t *Target) InMemory() bool { return t.flags.InMemory }

// MinionRelease is the version of Salt that simulated minions should play, or "" if the flags name none.
func (t *Target) MinionRelease() string {
	if install := cmp.Or(t.MinionSalt, t.MasterSalt); install != nil {
		return install.Release.String()
	}
	return ""
}
