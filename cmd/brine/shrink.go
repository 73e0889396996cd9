package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"brine/internal/exit"
	"brine/internal/py/shlex"
	"brine/internal/salt/realsalt"
	"brine/scenarios"
	"brine/sim"
	"brine/sim/result"
	"brine/sim/search"
)

func newShrinkCommand() *cobra.Command {
	var f searchFlags
	var file, check string
	command := &cobra.Command{
		Use:   "shrink DIR --out FILE",
		Short: "Cut a failed run down to the smallest scenario that fails in the same way",
		Long: `Take away minions, faults, workloads and time while the same check fails for the same
cause, on the target and with the quirks of the run saved in DIR.

Exit status: 0 written, 2 bad input, 3 interrupted or the failure did not come back, 4 could not run.`,
		Example: "  brine shrink runs/failed --out smallest.yaml",
		Args:    cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			if err := checkNewFile(file); err != nil {
				return err
			}
			failed, err := result.Load(args[0])
			if err != nil {
				return exit.Badf("%s is not the folder of a finished run: %w", args[0], err)
			}
			if err := f.takeTargetOf(command, failed); err != nil {
				return err
			}
			f.options.Dir = filepath.Join(args[0], "shrink")
			return f.loadAndSearch(command, filepath.Join(args[0], sim.ScenarioFile), func(options search.Options, scenario *scenarios.Scenario) error {
				return search.Shrink(command.Context(), options, scenario, failed, check, file)
			})
		},
	}
	f.borrow(command, "allow-code")
	command.Flags().StringVar(&file, "out", "", "the scenario `file` to write")
	command.Flags().StringVar(&check, "check", "", "the failed `check` to keep (default: the first)")
	command.Flags().IntVar(&f.repeat, "repeat", 3, "give each smaller scenario `N` runs to fail twice in")
	return command
}

// checkNewFile finds out before the work that its result can be written.
func checkNewFile(file string) error {
	if file == "" {
		return exit.Badf("give --out, the scenario file to write")
	}
	created, err := os.OpenFile(file, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if os.IsExist(err) {
		return exit.Badf("%s exists, and brine does not write over it; give --out another file", file)
	} else if err != nil {
		return exit.Badf("--out: %w", err)
	}
	created.Close()
	return os.Remove(file)
}

// takeTargetOf reads the flags of a saved run. The folder may be a stranger's, so it gives no consent to anything.
func (f *searchFlags) takeTargetOf(command *cobra.Command, run *result.Result) error {
	var saved runFlags
	reader := &cobra.Command{}
	saved.addTo(reader)
	if err := reader.ParseFlags(run.Repeat.Command); err != nil {
		return exit.Badf("the run's command cannot be read: %w", err)
	}
	if saved.inventoryPath != "" {
		return exit.Badf("the run's minions came from an inventory, which a shrunk scenario could not hold; name them under members, and shrink that run")
	}
	f.options = saved.options
	target := f.options.Target
	if target.Master+target.MasterConfig != "" {
		return exit.Badf("the run was on a running master, which shrink would make fail again and again; repeat it with --salt, and shrink that run")
	}
	namesFiles := target.Python+target.FileRoot+target.PillarRoot+target.MasterOverlay != "" || len(target.PythonPackages) > 0 || f.options.Learn ||
		slices.ContainsFunc([]string{target.Salt, target.SaltMaster, target.SaltMinion}, realsalt.NamesFolder)
	warning := fmt.Sprintf("the run's flags name files, whose code would run with your rights: %s", shlex.Join(target.Args()))
	if namesFiles && !f.allowCode && !consents(command, warning) {
		return exit.Badf("%s\nGive --allow-code to go on", warning)
	}
	return nil
}
