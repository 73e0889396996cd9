package main

import (
	"github.com/spf13/cobra"

	"brine/sim"
)

func newAgentCommand() *cobra.Command {
	var options sim.AgentOptions
	command := &cobra.Command{
		Use:   "agent",
		Short: "Run a share of the fleet for a run started elsewhere",
		Long: `Run a share of the simulated minions for each 'brine run --agents N', until stopped.

The agent waits for the NATS server, so it may start before the run.`,
		Example: "  brine agent\n  brine agent --nats tls://nats.example:4222 --nats-creds agent.creds",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			return sim.RunAgent(command.Context(), options, command.ErrOrStderr())
		},
	}
	options.AddTo(command.Flags())
	return command
}
