// Package cli runs a tree of commands, and turns its errors into messages and exit codes.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"brine/internal/exit"
)

// Root is the command above all others.
func Root(commands ...*cobra.Command) *cobra.Command {
	root := &cobra.Command{
		Use:           "brine",
		Short:         "Load-test Salt, inject faults and get a verdict",
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(commands...)
	return root
}

// Main carries out the process's command line, and exits.
func Main(root *cobra.Command) {
	stoppers := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // Under nohup, the command is meant to go on.
		stoppers = append(stoppers, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), stoppers...)
	code := Execute(ctx, root)
	stop()
	os.Exit(int(code))
}

// Execute carries out root's command line, and prints what went wrong.
func Execute(ctx context.Context, root *cobra.Command) exit.Code {
	// Cobra reports a bad flag or argument as a plain error, so what tells bad
	// input from a failure to run is whether the command's own code was reached.
	reached := false
	markWhenRun(root, &reached)
	command, err := root.ExecuteContextC(ctx)
	if err != nil && !reached {
		err = exit.Badf("%w\nRun '%s --help' for usage", err, command.CommandPath())
	}
	if coded, ok := errors.AsType[*exit.Error](err); err != nil && (!ok || coded.Err != nil) {
		fmt.Fprintln(root.ErrOrStderr(), "brine:", err)
	}
	return exit.CodeOf(err)
}

func markWhenRun(command *cobra.Command, reached *bool) {
	if run := command.RunE; run != nil {
		command.RunE = func(command *cobra.Command, args []string) error {
			*reached = true
			return run(command, args)
		}
	}
	for _, child := range command.Commands() {
		markWhenRun(child, reached)
	}
}

// Abandonable makes a command that has nothing to clean up end as soon as it is interrupted.
func Abandonable(command *cobra.Command) *cobra.Command {
	run := command.RunE
	command.RunE = func(command *cobra.Command, args []string) error {
		done := make(chan error, 1)
		go func() { done <- run(command, args) }()
		select {
		case err := <-done:
			return err
		case <-command.Context().Done():
			return &exit.Error{Code: exit.Inconclusive, Err: errors.New("interrupted")}
		}
	}
	return command
}

// OutlivingItsReader keeps a command from dying as it writes to a closed pipe, as after a dropped ssh session, so that it can clean up.
func OutlivingItsReader(command *cobra.Command) *cobra.Command {
	run := command.RunE
	command.RunE = func(command *cobra.Command, args []string) error {
		signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
		return run(command, args)
	}
	return command
}
