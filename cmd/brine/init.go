package main

import (
	"embed"

	"github.com/spf13/cobra"

	"brine/internal/exit"
	"brine/internal/suggest"
)

//go:embed starters
var starters embed.FS

var uses = []string{"guard", "size", "reproduce"}

func newInitCommand() *cobra.Command {
	return &cobra.Command{
		Use:       "init guard|size|reproduce",
		Short:     "Print a commented scenario to start from, which runs as it is",
		Example:   "  brine init reproduce > reproduce.yaml",
		ValidArgs: uses,
		RunE: func(command *cobra.Command, args []string) error {
			if len(args) != 1 {
				return exit.Badf("say what the scenario is for: guard, size or reproduce")
			}
			text, err := starters.ReadFile("starters/" + args[0] + ".yaml")
			if err != nil {
				return exit.Badf("%s", suggest.Among("use", args[0], uses))
			}
			_, err = command.OutOrStdout().Write(text)
			return err
		},
	}
}
