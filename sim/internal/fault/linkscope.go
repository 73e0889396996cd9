package fault

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"brine/scenarios"
	"brine/sim/history"
	"brine/sim/internal/deploy"
	"brine/sim/internal/proxy"
)

// linkScope chooses the links that a fault acts on.
type linkScope struct {
	Link    string              `yaml:"link" enum:"minions,api,cli,client,balancer" doc:"Whose link to the master: that of minions, salt-api, the salt command, or brine's own client, which also starts runners. A cluster's balancer is on that of minions."`
	Minions scenarios.GroupName `yaml:"minions" doc:"The group whose links are affected. By default, all."`
	masterScope
}

func newLinkScope() linkScope { return linkScope{Link: string(deploy.PeerMinions)} }

const balancer = "balancer"

func (s linkScope) ofMinions() bool {
	return s.Link == string(deploy.PeerMinions) || s.Link == balancer
}

func (s linkScope) links() deploy.LinkScope {
	if s.Link == balancer {
		s.Link = string(deploy.PeerMinions)
	}
	return deploy.LinkScope{Peer: deploy.Peer(s.Link), Masters: s.Masters, Group: string(s.Minions)}
}

func (s linkScope) Validate(scenario *scenarios.Scenario) error {
	switch {
	case s.Minions != "" && !s.ofMinions():
		return &scenarios.KeyError{Key: "minions", Problem: "goes with link: minions, since no group owns the " + s.Link + " link"}
	case s.Link == balancer && !scenario.Master.Cluster:
		return &scenarios.KeyError{Key: "link", Problem: "there is no balancer without master.cluster"}
	case s.ofMinions() && scenario.Master.Cluster && len(s.Masters) > 0:
		return &scenarios.KeyError{Key: "masters", Problem: "the minions of a cluster have one link, to its balancer; master-down and partition reach single peers"}
	case s.Link == string(deploy.PeerAPI) && scenario.Master.API == "none":
		return &scenarios.KeyError{Key: "link", Problem: "there is no API; set master.api to cherrypy or tornado"}
	}
	return s.masterScope.Validate(scenario)
}

// Needs has proxies put on the chosen links.
func (s linkScope) Needs(*scenarios.Scenario) deploy.Needs {
	return deploy.Needs{Links: []deploy.LinkScope{s.links()}}
}

func (s linkScope) paths(env *Env) (paths []path) {
	for _, link := range env.Deployment.(deploy.Links).Links() {
		if s.links().Includes(link) {
			paths = append(paths, path{link})
		}
	}
	return paths
}

// messageScope chooses messages on those links.
type messageScope struct {
	linkScope
	Request     string            `yaml:"request" enum:"sign-in,return,pillar,file,event,mine,peer,publish,runner,wheel,token" doc:"Only this kind of request and its reply. A job counts as publish. By default, any."`
	Direction   string            `yaml:"direction" enum:"request,reply,job" doc:"Only requests to the master, its replies, or jobs going out to minions. By default, all."`
	Probability scenarios.Percent `yaml:"probability" doc:"The share of the chosen messages that is affected."`
	Hits        int               `yaml:"hits" min:"1" doc:"Stops after this many hits. By default, no limit."`
}

func newMessageScope() messageScope { return messageScope{linkScope: newLinkScope(), Probability: 1} }

// Validate refuses a scope that no message can be in.
func (s messageScope) Validate(scenario *scenarios.Scenario) error {
	kinds := strings.Fields("publish runner wheel token")
	if s.ofMinions() {
		kinds = strings.Fields("sign-in return pillar file event mine peer publish")
	}
	jobs, publish := s.Direction == string(proxy.Job), s.Request == string(proxy.Publish)
	switch {
	case s.Request != "" && !slices.Contains(kinds, s.Request):
		return &scenarios.KeyError{Key: "request", Problem: fmt.Sprintf("the %s link carries only %s; choose one of them, or another link", s.Link, strings.Join(kinds, ", "))}
	case jobs && !s.ofMinions():
		return &scenarios.KeyError{Key: "direction", Problem: "jobs go out only on link: minions"}
	case jobs && s.Request != "" && !publish:
		return &scenarios.KeyError{Key: "direction", Problem: "a job is no " + s.Request + "; choose request or reply"}
	case publish && s.ofMinions() && s.Direction != "" && !jobs:
		return &scenarios.KeyError{Key: "direction", Problem: "minions send no publish; set link to api, cli or client, or direction to job"}
	case s.Probability == 0:
		return &scenarios.KeyError{Key: "probability", Problem: "0% would affect nothing"}
	}
	return s.linkScope.Validate(scenario)
}

// intercept has act decide on each chosen message until ctx ends, and then lets go of what is held.
// Act records the hit. Any directions given are the only ones in which it is asked.
func (s messageScope) intercept(ctx context.Context, env *Env, act func(path, *proxy.Message) proxy.Action, only ...proxy.Direction) error {
	if s.Direction != "" {
		only = []proxy.Direction{proxy.Direction(s.Direction)}
	}
	chance := s.newLottery(env)
	var unreadable atomic.Int64
	chosen := func(m *proxy.Message) bool {
		if len(only) > 0 && !slices.Contains(only, m.Direction) {
			return false
		}
		if s.Request != "" && m.Subject().Kind == proxy.Unreadable {
			unreadable.Add(1)
		}
		return (s.Request == "" || string(m.Subject().Kind) == s.Request) && ctx.Err() == nil && chance.draw()
	}
	var heals []func() error
	for _, p := range s.paths(env) {
		heals = append(heals, p.Apply(proxy.Rule{
			Decide: func(m *proxy.Message) proxy.Action {
				if !chosen(m) {
					return proxy.Action{}
				}
				return act(p, m)
			},
			Held: func(m *proxy.Message, took time.Duration) {
				p.hindered(env, m, history.Slowed, took)
			},
			Stranded: func(m *proxy.Message) {
				// A reply is stranded because its caller gave up, and is no further loss.
				if m.Direction != proxy.Reply {
					p.lost(env, m)
				}
			},
		}))
	}
	<-ctx.Done()
	var err error
	for _, heal := range heals {
		err = cmp.Or(heal(), err)
	}
	if n := unreadable.Load(); n > 0 {
		err = errors.Join(err, fmt.Errorf("%d messages were under a key that the proxy had not seen, so their kind is not known", n))
	}
	return err
}
