package fault

import (
	"cmp"
	"slices"

	"golang.org/x/sync/errgroup"

	"brine/internal/event"
	"brine/scenarios"
	"brine/sim/history"
	"brine/sim/internal/daemon"
	"brine/sim/internal/deploy"
)

// minionScope chooses the real minions that a fault acts on.
type minionScope struct {
	Minions scenarios.GroupName `yaml:"minions" doc:"The group, of kind real, whose daemons are affected. By default, every such group."`
}

func (s minionScope) groups(scenario *scenarios.Scenario) []scenarios.Group {
	return slices.DeleteFunc(slices.Clone(scenario.Groups(s.Minions)), func(group scenarios.Group) bool { return !group.Real() })
}

func (s minionScope) Validate(scenario *scenarios.Scenario) error {
	if len(s.groups(scenario)) == 0 {
		return &scenarios.KeyError{Key: "minions", Problem: "this fault needs a group with kind: real, since simulated minions have no process of their own"}
	}
	return nil
}

func (s minionScope) eachMinion(env *Env, act func(*daemon.Daemon) error) error {
	return env.eachDaemon(deploy.DaemonScope{Role: history.RoleMinion, Group: string(s.Minions)}, act)
}

// daemonScope chooses masters, APIs or real minions.
type daemonScope struct {
	Of      string              `yaml:"of" enum:"master,api,minions" doc:"Whose processes are affected. By default the masters', or with the key minions that group's."`
	Minions scenarios.GroupName `yaml:"minions" doc:"The group, of kind real, whose daemons are affected. With of: minions, by default every such group."`
	masterScope
}

func (s daemonScope) role() history.Role {
	if s.Of == "minions" || s.Minions != "" {
		return history.RoleMinion
	}
	return cmp.Or(history.Role(s.Of), history.RoleMaster)
}

func (s daemonScope) Validate(scenario *scenarios.Scenario) error {
	switch {
	case s.Minions != "" && s.Of != "" && s.Of != "minions":
		return &scenarios.KeyError{Key: "minions", Problem: "does not go with of: " + s.Of}
	case s.role() == history.RoleMinion && len(s.Masters) > 0:
		return &scenarios.KeyError{Key: "masters", Problem: "does not go with a fault on minions"}
	case s.role() == history.RoleMinion:
		return minionScope{s.Minions}.Validate(scenario)
	case s.role() == history.RoleAPI && scenario.Master.API == "none":
		return &scenarios.KeyError{Key: "of", Problem: "there is no API; set master.api to cherrypy or tornado"}
	}
	return s.masterScope.Validate(scenario)
}

func (s daemonScope) daemons() deploy.DaemonScope {
	return deploy.DaemonScope{Role: s.role(), Masters: s.Masters, Group: string(s.Minions)}
}

// eachDaemon acts on all at once, and waits for them.
func (e *Env) eachDaemon(scope deploy.DaemonScope, act func(*daemon.Daemon) error) error {
	var acting errgroup.Group
	for _, d := range scope.In(e.Deployment) {
		acting.Go(func() error { return act(d) })
	}
	return acting.Wait()
}

func hitOn(d *daemon.Daemon, detail string) event.FaultHit {
	return event.FaultHit{Subject: d.Subject, Detail: detail}
}
