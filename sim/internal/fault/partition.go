package fault

import (
	"context"
	"slices"

	"brine/internal/event"
	"brine/scenarios"
	"brine/sim/internal/deploy"
	"brine/sim/internal/proxy"
)

// partition cuts some peers of a cluster off from the others. Minions and callers still reach them all.
type partition struct {
	Masters   []int  `yaml:"masters" required:"" min:"0" doc:"The peers on one side, counted from 0."`
	Direction string `yaml:"direction" enum:"both,from,to" doc:"Holds up what goes both ways, only what those peers send, or only what is sent to them."`
}

func newPartition() any { return &partition{Direction: "both"} }

func (f *partition) Validate(scenario *scenarios.Scenario) error {
	if side := slices.Compact(slices.Sorted(slices.Values(f.Masters))); !scenario.Master.Cluster || len(side) >= scenario.Master.Count {
		return &scenarios.KeyError{Key: "masters", Problem: "a partition needs master.cluster, and peers on each side"}
	}
	return masterScope{f.Masters}.Validate(scenario)
}

func (*partition) Needs(*scenarios.Scenario) deploy.Needs {
	return deploy.Needs{Links: []deploy.LinkScope{{Peer: deploy.PeerCluster}}}
}

func (f *partition) Inject(ctx context.Context, env *Env) error {
	env.clusterCut()
	defer env.OutageEnded()
	for _, link := range env.Deployment.(deploy.Links).Links() {
		from, to := slices.Contains(f.Masters, link.Master), slices.Contains(f.Masters, link.To)
		if link.Peer == deploy.PeerCluster && from != to && (f.Direction == "both" || from == (f.Direction == "from")) {
			defer link.Stall(proxy.Stall{Caught: func(proxy.Connection) {
				env.Hit(event.FaultHit{Subject: event.Subject{Master: link.Master}, Detail: "connection to " + deploy.MasterName(link.To)})
			}})()
		}
	}
	<-ctx.Done()
	return nil
}

// clusterCut records an outage through every peer of a cluster, since nothing says which of them a minion is with.
func (e *Env) clusterCut() {
	for master := 0; e.Scenario.Master.Cluster && master < e.Scenario.Master.Count; master++ {
		e.OutageStarted(event.OutageStarted{Subject: event.Subject{Master: master}})
	}
}
