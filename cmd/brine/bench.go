package main

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"brine/internal/exit"
	"brine/internal/safetext"
	"brine/reports"
	"brine/sim"
	"brine/sim/result"
)

// builtinSide names the built-in master and minion as a side.
const builtinSide = "builtin"

// costFlags are those of the commands that compare costs.
type costFlags struct {
	options                     sim.BenchOptions
	tolerance, latencyTolerance string
}

func (f *costFlags) addTo(command *cobra.Command) {
	command.Flags().DurationVar(&f.options.Budget, "budget", 4*time.Minute, "the `time` after which a comparison of costs stops, clear or not")
	command.Flags().StringVar(&f.tolerance, "tolerance", "3%", "how much more CPU or memory is no regression, as a `percentage`")
	command.Flags().StringVar(&f.latencyTolerance, "latency-tolerance", "20%", "how much more latency is no regression, as a `percentage`")
}

func (f *costFlags) read() (err error) {
	o := &f.options
	if o.Tolerance, err = parseShare("tolerance", f.tolerance); err != nil {
		return err
	}
	if o.LatencyTolerance, err = parseShare("latency-tolerance", f.latencyTolerance); err != nil {
		return err
	}
	if o.Budget <= 0 || o.Tolerance == 0 || o.LatencyTolerance == 0 {
		return exit.Badf("--budget and the tolerances must be above zero, since no measurement can show that two costs are the same")
	}
	return nil
}

type benchFlags struct {
	runFlags
	costFlags
	baseSets, headSets []string
	asJSON             bool
}

func newBenchCommand() *cobra.Command {
	var f benchFlags
	command := &cobra.Command{
		Use:   "bench [SCENARIO] --base X --head Y",
		Short: "Say which of two Salts or configurations costs more",
		Long: `Put two Salts or configurations under the same load at the same time, and say which costs more.
With no scenario, it measures each kind of request by itself.

A side is a release, the folder of a checkout or virtualenv, "` + builtinSide + `", or a master's configuration
file or folder, which runs on --salt.

Exit status: 0 no regression, 1 a regression, 2 bad input, 3 undecided, 4 could not run.`,
		Example: "  brine bench --base 3008.3 --head ~/src/salt --profile\n  brine bench steady-pings --salt 3008.3 --base old/master --head new/master\n" +
			"  brine bench --base 3008.3 --head 3008.3 --head-set master.config.job_cache=false",
		Args: cobra.MaximumNArgs(1),
		RunE: f.run,
	}
	f.borrow(command, "salt", "python", "python-package", "set", "minions", "inventory", "seed", "allow-code", "file-root", "pillar-root", "master-overlay", "learn", "traces")
	f.costFlags.addTo(command)
	flags, o := command.Flags(), &f.costFlags.options
	flags.Lookup("salt").Usage = "the `release` or folder of Salt for a side that is a configuration (default: the built-in master)"
	flags.StringVar(&o.Base.Name, "base", "", "the `side` to compare with")
	flags.StringVar(&o.Head.Name, "head", "", "the `side` that may cost more")
	flags.StringArrayVar(&f.baseSets, "base-set", nil, "as --set, a `PATH=VALUE` for the base alone")
	flags.StringArrayVar(&f.headSets, "head-set", nil, "as --set, a `PATH=VALUE` for the head alone")
	flags.StringVar(&o.Only, "only", "", "measure just this `figure`, such as 'pillar CPU'")
	flags.BoolVar(&o.Profile, "profile", false, "afterwards, sample both sides and name the functions that grew")
	flags.StringVar(&o.Dir, "out", "", "the `folder` for the reports and the runs (default: a new one under brine-runs)")
	flags.BoolVar(&f.asJSON, "json", false, "print the answer as JSON, and nothing else on stdout")
	return command
}

func (f *benchFlags) run(command *cobra.Command, args []string) error {
	o := &f.costFlags.options
	if o.Base.Name == "" || o.Head.Name == "" {
		return exit.Badf("give --base and --head, each a release, a checkout or a master's configuration")
	}
	if err := f.costFlags.read(); err != nil {
		return err
	}
	if err := cmp.Or(f.fill(command, &o.Base, f.baseSets, args), f.fill(command, &o.Head, f.headSets, args)); err != nil {
		return err
	}
	if f.runFlags.options.Target.Salt != "" && !isConfiguration(o.Base.Options.Target.MasterOverlay) && !isConfiguration(o.Head.Options.Target.MasterOverlay) {
		return exit.Badf("--salt is for a side that is a master's configuration, and neither is")
	}
	if o.Profile && (o.Base.Options.Target.Salt == "" || o.Head.Options.Target.Salt == "") {
		return exit.Badf("--profile samples Python, so both sides must be real Salt")
	}
	o.Dir, o.Progress = cmp.Or(o.Dir, filepath.Join("brine-runs", time.Now().Format("bench-20060102-150405"))), command.ErrOrStderr()
	found, err := sim.Bench(command.Context(), *o)
	if err != nil {
		return err
	}
	found.Repeat.Command = append([]string{"brine"}, os.Args[1:]...)
	err = reports.SaveBench(o.Dir, found)
	command.PrintErrln("The page is", safetext.Line(filepath.Join(o.Dir, "index.html")))
	if f.asJSON {
		err = errors.Join(err, printJSON(command.OutOrStdout(), found))
	} else {
		err = errors.Join(err, reports.BenchText(command.OutOrStdout(), found))
	}
	return exitFor(&result.Result{Verdict: found.Verdict}, err)
}

func (f *benchFlags) fill(command *cobra.Command, side *sim.BenchSide, sets, args []string) (err error) {
	side.Options = f.runFlags.options
	switch target := &side.Options.Target; {
	case isConfiguration(side.Name) && target.MasterOverlay != "":
		return exit.Badf("%s is a master's configuration, so --master-overlay cannot give another", side.Name)
	case isConfiguration(side.Name):
		target.MasterOverlay = side.Name
	case side.Name == builtinSide:
		target.Salt, target.Python, target.PythonPackages = "", "", nil
	default:
		target.Salt = side.Name
	}
	side.Name = strings.Join(append([]string{side.Name}, sets...), " ")
	shared := f.sets
	f.sets = slices.Concat(shared, sets)
	defer func() { f.sets = shared }()
	if len(args) > 0 {
		side.Scenario, err = f.load(command, args[0])
		return err
	}
	if side.Sets = f.overrides(command); f.inventoryPath != "" || side.Options.Learn || side.Options.Traces != "" {
		return exit.Badf("--inventory, --learn and --traces need a scenario, such as estate")
	}
	return nil
}

// isConfiguration tells a master's configuration from a Salt, whose folder has no file of that name.
func isConfiguration(path string) bool {
	return slices.ContainsFunc([]string{path, filepath.Join(path, "master")}, func(file string) bool {
		info, err := os.Stat(file)
		return err == nil && info.Mode().IsRegular() && path != ""
	})
}
