package fault

import (
	"cmp"
	"slices"

	"golang.org/x/sync/errgroup"

	"brine/internal/exit"
	"brine/internal/host/proc"
	"brine/scenarios"
	"brine/sim/history"
	"brine/sim/internal/target"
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

func (s minionScope) eachMinion(env *Env, act func(*target.Daemon) error) error {
	return eachDaemon(env.Running.MinionsOf(string(s.Minions)), act)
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

// includes takes the built-in master for its API, which has no process of its own.
func (s daemonScope) includes(daemon *target.Daemon) bool {
	if s.role() == history.RoleMinion {
		return daemon.Role == history.RoleMinion && (s.Minions == "" || string(s.Minions) == daemon.Group)
	}
	servesAPI := s.role() == history.RoleAPI && daemon.Role == history.RoleMaster && daemon.Salt == nil
	return (daemon.Role == s.role() || servesAPI) && s.reaches(daemon.Master)
}

// beforeStart shows each chosen daemon to adjust, before it first starts.
func (s daemonScope) beforeStart(setup *Setup, adjust func(*target.Daemon)) {
	setup.Start.Prepare = append(setup.Start.Prepare, func(daemon *target.Daemon) {
		if s.includes(daemon) {
			adjust(daemon)
		}
	})
}

func (s daemonScope) eachDaemon(env *Env, act func(*target.Daemon) error) error {
	return eachDaemon(slices.DeleteFunc(env.Running.Daemons(), func(daemon *target.Daemon) bool { return !s.includes(daemon) }), act)
}

// eachDaemon acts on all at once, and waits for them.
func eachDaemon(daemons []*target.Daemon, act func(*target.Daemon) error) error {
	var acting errgroup.Group
	for _, daemon := range daemons {
		acting.Go(func() error { return act(daemon) })
	}
	return acting.Wait()
}

// claimProcesses refuses a target whose processes brine cannot reach into, for the fault of that kind.
func claimProcesses(setup *Setup, kind string) error {
	if err := (masterScope{}).claim(setup, kind); err != nil {
		return err
	}
	if !proc.Observable {
		return exit.Badf("the fault %s needs Linux", kind)
	}
	return nil
}

func hitOn(daemon *target.Daemon, text string) history.Record {
	return history.Record{Master: daemon.Master, Minion: daemon.Minion, Text: text}
}
