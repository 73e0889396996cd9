// Package managed starts masters, APIs and real minions on this host: real Salt's, or the built-in ones.
package managed

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"slices"

	"brine/internal/exit"
	"brine/internal/host/proc"
	"brine/internal/py/value"
	"brine/internal/salt/realsalt"
	"brine/internal/salt/saltconf"
	"brine/internal/version"
	"brine/internal/wire/transport"
	"brine/scenarios"
	"brine/sim/history"
	"brine/sim/internal/deploy"
)

// The kinds of target, as results name them.
const kindBuiltin, kindSalt = "builtin", "salt"

// These are below what was measured, so that only a run that cannot fit is refused.
const builtinDaemonBytes, saltMinionBytes, saltMasterBytes = 8 << 20, 40 << 20, 150 << 20

// lastDetachingRelease is the last whose jobs are known to leave the minion's process group before they write.
const lastDetachingRelease = 2018

const firstWebSocketSeries = 3007

type target struct {
	flags   deploy.Flags
	notices io.Writer
	overlay *saltconf.Config
	// askOptions ends with the context of Resolve.
	askOptions func(*realsalt.Install, []string) (realsalt.KnownOptions, error)
	// masterSalt and minionSalt are nil where that side is built in.
	masterSalt, minionSalt *realsalt.Install
}

// Resolve installs the Salt that the flags name.
func Resolve(ctx context.Context, flags deploy.Flags, notices io.Writer) (_ deploy.Target, err error) {
	t := &target{flags: flags, notices: notices}
	t.askOptions = func(salt *realsalt.Install, names []string) (realsalt.KnownOptions, error) {
		return salt.AskOptions(ctx, names)
	}
	if t.overlay, err = t.loadOverlay(); err != nil {
		return nil, err
	}
	if t.masterSalt, err = t.openSalt(ctx, cmp.Or(flags.Salt, flags.SaltMaster)); err != nil {
		return nil, err
	}
	if t.minionSalt = t.masterSalt; flags.Salt == "" {
		if t.minionSalt, err = t.openSalt(ctx, flags.SaltMinion); err != nil {
			return nil, err
		}
	}
	return t, nil
}

func (t *target) openSalt(ctx context.Context, name string) (*realsalt.Install, error) {
	if name == "" {
		return nil, nil
	}
	return realsalt.Open(ctx, name, realsalt.Options{Python: t.flags.Python, Packages: t.flags.PythonPackages, KeepBytecode: t.flags.KeepBytecode, Progress: t.notices})
}

func (t *target) Info() history.Target {
	master, minion := t.masterSalt, t.minionSalt
	info := history.Target{Kind: kindBuiltin, Version: version.String()}
	if master != nil {
		versions := master.Versions
		info = history.Target{Kind: kindSalt, Version: versions.Salt, Commit: master.Commit, Python: versions.Python, PyZMQ: versions.PyZMQ}
	}
	switch {
	case minion == nil && master != nil:
		info.MinionVersion = kindBuiltin
	case minion != nil && (master == nil || minion.Versions.Salt != info.Version):
		info.MinionVersion = minion.Versions.Salt
	}
	return info
}

func (t *target) Offer(scenario *scenarios.Scenario) (deploy.Offer, error) {
	shown, err := t.reviewOptions(scenario)
	if err != nil {
		return deploy.Offer{}, err
	}
	options := t.chosenOptions(scenario)
	offer := deploy.Offer{
		Options:   shown,
		Abilities: t.abilities(scenario), Workers: deploy.WorkerCount(options, t.masterSalt), MasterBytes: builtinDaemonBytes, MinionBytes: builtinDaemonBytes,
		Resilient: t.masterSalt == nil && t.minionSalt == nil, InMemory: t.flags.InMemory, Upkeep: t.upkeepOf(options),
		Private: t.private(), SaltMasters: t.masterSalt != nil, SaltMinions: t.minionSalt != nil, Callers: deploy.CallerTimersOf(options), Presence: options.Bool("presence_events"), TLS: options.Has("ssl"),
	}
	if offer.Exposed = t.flags.MasterListen != ""; offer.Exposed {
		// Minions on one agent share its address.
		if offer.Presence = false; scenario.Master.Count > 1 || offer.TLS || slices.ContainsFunc(scenario.Minions, func(g scenarios.Group) bool { return g.Syndic }) {
			return offer, exit.Badf("--master-listen has one address, and so is for one master, with no syndic and no TLS")
		}
	}
	if t.masterSalt != nil {
		offer.MasterBytes, offer.MinionRelease = saltMasterBytes, t.masterSalt.Release.String()
	}
	if t.minionSalt != nil {
		offer.MinionBytes, offer.MinionRelease = saltMinionBytes, t.minionSalt.Release.String()
	}
	if scenario.Master.API == "cherrypy" && t.masterSalt != nil && !t.masterSalt.Versions.CherryPy {
		return offer, exit.Badf("master.api is cherrypy, but the Salt in %s cannot import CherryPy", t.masterSalt.Dir)
	}
	kind, err := transportOf(options)
	return offer, cmp.Or(t.checkSyndics(scenario), t.checkCluster(scenario), t.checkTransport(kind), err)
}

func (t *target) checkTransport(kind transport.Kind) error {
	for _, salt := range []*realsalt.Install{t.masterSalt, t.minionSalt} {
		if kind == transport.WebSocket && salt != nil && salt.Release.Major < firstWebSocketSeries {
			return exit.Badf("the transport ws needs Salt %d or later, and this is %s", firstWebSocketSeries, salt.Release)
		}
	}
	return nil
}

func (t *target) abilities(scenario *scenarios.Scenario) map[deploy.Ability]string {
	when := func(hindered bool, obstacle string) string {
		if hindered {
			return obstacle
		}
		return ""
	}
	linux := when(!proc.Observable, "needs Linux")
	const builtinClock = "cannot reach the clock of the built-in %s; use it on the master, or with --salt"
	abilities := map[deploy.Ability]string{
		deploy.Exclusive: "", deploy.Configure: "", deploy.Disrupt: "", deploy.LocalClient: "", deploy.SaltCommand: "",
		deploy.SignalWorkers: "", deploy.RotateKey: "", deploy.HoldRenders: "", deploy.TakeInventory: "", deploy.Inspect: linux, deploy.Sample: linux,
		deploy.EditTrees: "", deploy.HoldGuests: "", deploy.CallMinions: "",
		deploy.Upgrade:                      when(t.masterSalt == nil, "needs real Salt; give --salt"),
		deploy.Orchestrate:                  when(t.masterSalt == nil, "needs real Salt, since the built-in master runs no orchestration; give --salt"),
		deploy.ServePeers:                   when(t.hasOneWorker(scenario), "hangs on a peer's job, which the one worker that serves TCP in Salt 3008 sends to itself"),
		deploy.ScheduleModule:               when(t.minionSalt == nil, "needs Salt's own minion"),
		deploy.API:                          when(!deploy.HasAPI(scenario), "needs salt-api: set master.api to cherrypy or tornado"),
		deploy.LimitProcesses:               when(os.Geteuid() == 0, "cannot limit the processes of root: run brine as another user"),
		deploy.SetClock(history.RoleMaster): "",
		deploy.SetClock(history.RoleAPI):    when(t.masterSalt == nil, fmt.Sprintf(builtinClock, history.RoleAPI)),
		deploy.SetClock(history.RoleMinion): when(t.minionSalt == nil, fmt.Sprintf(builtinClock, history.RoleMinion)),
	}
	if salt := t.masterSalt; salt != nil {
		abilities[deploy.SignalWorkers] = cmp.Or(linux, when(!salt.Versions.Titles, "finds workers by their titles: install setproctitle for the Salt in "+salt.Dir))
	}
	for _, group := range scenario.Minions {
		obstacle := ""
		if salt := t.minionSalt; salt != nil {
			forks, set := group.Config.Lookup("multiprocessing")
			obstacle = cmp.Or(
				when(salt.Release.Major <= lastDetachingRelease, fmt.Sprintf("cannot catch the jobs of Salt %s, which detach themselves as they start; torn-proc-file plants what it would provoke", salt.Release)),
				when(set && !value.Truthy(forks), "needs jobs that are processes, but the group "+group.Name+" turns multiprocessing off"), linux)
		}
		abilities[deploy.CatchJobs(group.Name)] = obstacle
	}
	return abilities
}

// hasOneWorker is true of the defect that the scenario tcp-one-worker shows.
func (t *target) hasOneWorker(scenario *scenarios.Scenario) bool {
	if t.masterSalt == nil || t.masterSalt.Release.Major != 3008 {
		return false
	}
	kind, _ := transportOf(t.chosenOptions(scenario))
	return kind == transport.TCP
}
