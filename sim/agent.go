package sim

import (
	"context"
	"io"

	"brine/sim/internal/fleet/agents"
)

// Agents spreads a run's simulated minions over agents, field for field as the
// flags of `brine run` do. The zero value keeps them in this process.
type Agents = agents.Flags

// AgentOptions are the flags of `brine agent`.
type AgentOptions = agents.AgentFlags

// RunAgent takes shares of runs that were started elsewhere, until ctx ends. Log gets a line for each change.
func RunAgent(ctx context.Context, options AgentOptions, log io.Writer) error {
	return agents.Serve(ctx, options, Kinds(), log)
}
