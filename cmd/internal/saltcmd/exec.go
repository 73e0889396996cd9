package saltcmd

import (
	"cmp"
	"math"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"brine/internal/exit"
	"brine/internal/py/saltyaml"
	"brine/internal/py/value"
	"brine/internal/salt/client"
	"brine/internal/salt/output"
	"brine/internal/salt/saltconf"
)

// execResends makes three attempts in all, as in Salt. The job runs once, because its jid is chosen here.
const execResends = 2

type targetFlag struct{ name, short, targetType, meaning string }

func targetFlags() []targetFlag {
	return []targetFlag{
		{"pcre", "E", "pcre", "a regular expression over ids"},
		{"list", "L", "list", "ids, with commas or spaces between"},
		{"grain", "G", "grain", "a grain and a glob: os:Deb*"},
		{"grain-pcre", "P", "grain_pcre", "a grain and a regular expression"},
		{"pillar", "I", "pillar", "a pillar key and a glob"},
		{"pillar-pcre", "J", "pillar_pcre", "a pillar key and a regular expression"},
		{"ipcidr", "S", "ipcidr", "an address or subnet"},
		{"compound", "C", "compound", "an expression such as 'G@os:Debian and web*'"},
		{"nodegroup", "N", "nodegroup", "one of the master's nodegroups"},
	}
}

type execFlags struct {
	configDir, delimiter, metadata, returner, quirk string
	noParse                                         []string
	timeout, batchWait                              float64
	subset                                          int
	batch                                           client.Batch
	login                                           client.Credentials
	output                                          *output.Flags

	async, static, showJID, verbose, hideTimeout, summary bool
}

func newExecCommand() *cobra.Command {
	var flags execFlags
	command := &cobra.Command{
		Use:   "exec TARGET FUNCTION [ARGUMENT...] [NAME=VALUE...]",
		Short: "Run a function on minions, as `salt` does",
		Long: "Run a function on minions, through the master on this host: brine's or Salt's.\n\n" +
			"Exits 0 if every minion succeeded, 1 if one failed or stayed silent, and 2 if none matched.",
		Example: "  brine exec '*' test.ping\n  brine exec -G os:Debian --batch 25% state.apply nginx test=True",
		Args:    cobra.MinimumNArgs(2),
		RunE:    flags.run,
	}
	flags.declare(command.Flags())
	var targets []string
	for _, target := range targetFlags() {
		command.Flags().BoolP(target.name, target.short, false, "TARGET is "+target.meaning)
		targets = append(targets, target.name)
	}
	command.MarkFlagsMutuallyExclusive(targets...)
	command.MarkFlagsMutuallyExclusive("async", "batch")
	command.MarkFlagsMutuallyExclusive("async", "static")
	command.MarkFlagsRequiredTogether("eauth", "username")
	return command
}

func (f *execFlags) declare(set *pflag.FlagSet) {
	aliases := map[string]string{"batch-size": "batch", "auth": "eauth", "external-auth": "eauth"}
	set.SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		return pflag.NormalizedName(cmp.Or(aliases[name], name))
	})
	set.StringVarP(&f.configDir, "config-dir", "c", defaultConfigDir(), "the folder of the master's configuration")
	set.Float64VarP(&f.timeout, "timeout", "t", 0, "seconds to wait before asking minions whether they are still at work (default: the master's timeout)")
	set.BoolVar(&f.async, "async", false, "print the jid and do not wait")
	set.BoolVarP(&f.static, "static", "s", false, "print all returns at the end, as one document")
	set.StringVarP(&f.batch.Size, "batch", "b", "", "run on only this many minions at a time, or this percentage")
	set.Float64Var(&f.batchWait, "batch-wait", 0, "seconds between a return and the reuse of its place in the batch")
	set.BoolVar(&f.batch.FailHard, "failhard", false, "stop a batch at the first failure")
	set.IntVar(&f.subset, "subset", 0, "run on this many of the targeted minions, chosen at random")
	set.StringVar(&f.delimiter, "delimiter", "", "what separates the levels of a grain or pillar target (default \":\")")
	set.StringVar(&f.metadata, "metadata", "", "YAML or JSON that is stored with the job and copied into its returns")
	set.StringVar(&f.returner, "return", "", "returners that the minions also send their results to")
	set.StringSliceVar(&f.noParse, "no-parse", nil, "names of NAME=VALUE arguments whose values stay text")
	set.BoolVar(&f.showJID, "show-jid", false, "print the jid first")
	set.BoolVarP(&f.verbose, "verbose", "v", false, "print the jid first, as a heading")
	set.BoolVar(&f.hideTimeout, "hide-timeout", false, "do not print the minions that stayed silent")
	set.BoolVar(&f.summary, "summary", false, "count the returns at the end")
	set.StringVarP(&f.login.Eauth, "eauth", "a", "", "log in by this external_auth system, not with the master's key")
	set.StringVar(&f.login.Username, "username", "", "the user for --eauth")
	set.StringVar(&f.login.Password, "password", "", "the password for --eauth (default: $SALTAPI_PASS)")
	set.StringVar(&f.quirk, "quirk", "", "use the mechanism of a known bug: "+client.ResendWithoutJID)
	f.output = output.AddFlags(set)
}

func (f *execFlags) run(command *cobra.Command, words []string) error {
	job, err := f.job(command.Flags(), words)
	if err != nil {
		return err
	}
	format, err := f.output.Options(command.OutOrStdout())
	if err != nil {
		return exit.Badf("%w", err)
	}
	config, err := saltconf.Load(f.configDir, saltconf.Master)
	if err != nil {
		return exit.Badf("%w", err)
	}
	options := client.FromConfig(config)
	if err := config.Err(); err != nil {
		return exit.Badf("%w", err)
	}
	master := client.New(options)
	defer master.Close()
	run := &execRun{execFlags: f, master: master, format: format, out: command.OutOrStdout(), errors: command.ErrOrStderr()}
	return run.finish(run.perform(command.Context(), job))
}

func (f *execFlags) job(set *pflag.FlagSet, words []string) (client.Job, error) {
	job := client.Job{Target: words[0], Function: words[1], Returner: f.returner, Resends: execResends}
	job.Args, job.Kwargs = saltyaml.ParseArgs(words[2:], f.noParse...)
	for _, target := range targetFlags() {
		if chosen, _ := set.GetBool(target.name); chosen {
			job.TargetType = target.targetType
		}
	}
	if job.TargetType == "list" {
		job.Target = strings.Fields(strings.ReplaceAll(words[0], ",", " "))
	}
	if f.delimiter != "" {
		job.Extra = value.NewMap("delimiter", f.delimiter)
	}
	if f.metadata != "" {
		job.Metadata = saltyaml.Yamlify(f.metadata)
	}
	if f.login.Eauth != "" {
		job.Credentials = f.login
		job.Credentials.Password = cmp.Or(f.login.Password, os.Getenv("SALTAPI_PASS"))
	}
	var timeoutErr, waitErr error
	job.Timeout, timeoutErr = secondsFlag("timeout", f.timeout)
	f.batch.Wait, waitErr = secondsFlag("batch-wait", f.batchWait)
	switch {
	case strings.Contains(job.Function, ","):
		return job, exit.Badf("several functions in one job (%s) are not supported: run each by itself", job.Function)
	case f.quirk != "" && f.quirk != client.ResendWithoutJID:
		return job, exit.Badf("--quirk: the only quirk of this command is %s, not %q", client.ResendWithoutJID, f.quirk)
	case set.Changed("subset") && f.subset < 1:
		return job, exit.Badf("--subset must be at least 1")
	case set.Changed("batch") && f.batch.Validate() != nil:
		return job, exit.Badf("--batch: %w", f.batch.Validate())
	}
	return job, cmp.Or(timeoutErr, waitErr)
}

func secondsFlag(name string, seconds float64) (time.Duration, error) {
	if !(seconds >= 0 && seconds <= math.MaxInt32) {
		return 0, exit.Badf("--%s must be a number of seconds, not %v", name, seconds)
	}
	return time.Duration(seconds * float64(time.Second)), nil
}
