// Regress measures what brine's scenarios catch, by running them on copies of Salt with a mistake in each.
// See README.md in this folder.
package main

import (
	"context"
	"embed"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"brine/internal/exit"
)

//go:embed mistakes/*.yaml mutations.yaml python/*.py
var embedded embed.FS

// python returns one of the files in the folder of that name.
func python(name string) string {
	text, err := embedded.ReadFile("python/" + name)
	if err != nil {
		panic(err)
	}
	return string(text)
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	err := newCommand().ExecuteContext(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "regress:", err)
	}
	os.Exit(int(exit.CodeOf(err)))
}

func newCommand() *cobra.Command {
	r := &runner{}
	root := &cobra.Command{Use: "regress", Short: "Measure what brine's scenarios catch", SilenceUsage: true, SilenceErrors: true}
	root.SetFlagErrorFunc(func(_ *cobra.Command, err error) error { return exit.Badf("%w", err) })
	flags := root.PersistentFlags()
	flags.StringVar(&r.release, "salt", "3008.3", "the `release` or virtualenv to copy")
	flags.StringVar(&r.dir, "out", "brine-runs/regress", "the `folder` for the runs; give an earlier one to resume it")
	flags.StringVar(&r.brine, "brine", "", "the `program` that runs the scenarios (default: built from the working tree)")
	flags.StringVar(&r.scenario, "scenario", "", "a `scenario` to run in place of everything and soak")
	flags.StringArrayVar(&r.settings, "set", nil, "a `KEY=VALUE` for brine run --set")
	flags.BoolVar(&r.failFast, "fail-fast", true, "stop each run at its first violation")
	flags.BoolVar(&r.again, "again", false, "on resuming, repeat the runs that caught nothing")
	flags.IntVar(&r.parallel, "parallel", 1, "how many runs go at once")
	flags.DurationVar(&r.timeout, "timeout", 15*time.Minute, "the longest that one run may take")
	root.AddCommand(listCommand(), plantCommand(r), mutateCommand(r))
	return root
}
