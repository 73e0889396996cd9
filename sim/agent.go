package sim

import (
	"context"
	"io"

	"brine/sim/internal/shard"
)

// Agents spreads a run's simulated minions over agents, field for field as the
// flags of `brine run` do. The zero value keeps them in this process.
type Agents = shard.Flags

// AgentOptions are the flags of `brine agent`.
type AgentOptions = shard.AgentFlags

// RunAgent takes shares of runs that were started elsewhere, until ctx ends. Log gets a line for each change.
func RunAgent(ctx context.Context, options AgentOptions, log io.Writer) error {
	return shard.Serve(ctx, options, Kinds(), log)
}
