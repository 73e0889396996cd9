package saltcmd

import (
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"brine/internal/exit"
	"brine/internal/py/saltyaml"
	"brine/internal/py/value"
	"brine/internal/salt/match"
	"brine/internal/salt/output"
	"brine/internal/salt/saltconf"
	"brine/internal/salt/saltlog"
	"brine/minion"
)

type callFlags struct {
	configDir, id, master, logLevel string
	fileRoots, pillarRoots, noParse []string
	output                          *output.Flags

	local, grains, passRetcode, unreported bool
}

func newCallCommand() *cobra.Command {
	var f callFlags
	command := &cobra.Command{
		Use:   "call FUNCTION [ARGUMENT...] [NAME=VALUE...]",
		Short: "Run a function on this host, as `salt-call` does",
		Long: "Run a function on this host, with the files and pillar of its master or, with --local, of its own folders.\n\n" +
			"Exits 0 if the function succeeded, 1 if it failed, and 255 if there is no such function.",
		Example: "  brine call state.apply test=True\n  brine call --local --file-root ./salt state.apply nginx",
		RunE:    f.run,
	}
	set := command.Flags()
	set.StringVarP(&f.configDir, "config-dir", "c", defaultConfigDir(), "the folder of the minion's configuration")
	set.BoolVar(&f.local, "local", false, "use no master")
	set.StringArrayVar(&f.fileRoots, "file-root", nil, "with --local, a folder of the base environment's files")
	set.StringArrayVar(&f.pillarRoots, "pillar-root", nil, "with --local, a folder of the base environment's pillar")
	set.StringVar(&f.id, "id", "", "the minion's id")
	set.StringVar(&f.master, "master", "", "the master's address")
	set.BoolVarP(&f.grains, "grains", "g", false, "print the grains")
	set.BoolVar(&f.passRetcode, "retcode-passthrough", false, "exit with the function's own retcode")
	set.BoolVar(&f.unreported, "no-return-event", false, "do not send the result to the master")
	set.StringSliceVar(&f.noParse, "no-parse", nil, "names of NAME=VALUE arguments whose values stay text")
	set.StringVarP(&f.logLevel, "log-level", "l", "warning", "the least level that is logged to stderr")
	f.output = output.AddFlags(set)
	command.MarkFlagsMutuallyExclusive("local", "master")
	return command
}

func (f *callFlags) run(command *cobra.Command, words []string) error {
	if f.grains == (len(words) > 0) {
		return exit.Badf("give either a function, such as test.ping, or --grains")
	}
	if f.grains {
		words, f.local = []string{"grains.items"}, true
	}
	format, formatErr := f.output.Options(command.OutOrStdout())
	level, levelErr := saltlog.ParseLevel(f.logLevel)
	config, configErr := f.config(command.Flags().Changed("config-dir"))
	if err := errors.Join(formatErr, levelErr, configErr); err != nil {
		return exit.Badf("%w", err)
	}
	answer, err := minion.Call(command.Context(), config, minion.Invocation{
		Function: words[0], Arg: saltyaml.JoinArgs(saltyaml.ParseArgs(words[1:], f.noParse...)), Unreported: f.unreported,
		Log: slog.New(saltlog.NewHandler(command.ErrOrStderr(), "brine.call", level)),
	})
	if err != nil {
		return err
	}
	if err := format.Print(command.OutOrStdout(), value.NewMap("local", answer.Return), answer.Out, answer.Retcode); err != nil {
		return err
	}
	// An exit status has eight bits, and a failure must not wrap round to 0.
	if status := answer.Retcode & 0xff; answer.Retcode == 0 || f.passRetcode && status != 0 {
		return exit.Silently(exit.Code(status))
	}
	return exit.Silently(exit.Fail)
}

// config lays the flags over the minion's files. --local needs none, unless their folder was named.
func (f *callFlags) config(dirNamed bool) (*saltconf.Config, error) {
	config, err := saltconf.Load(f.configDir, saltconf.Minion)
	if errors.Is(err, fs.ErrNotExist) && f.local && !dirNamed {
		config, err = saltconf.FromMap(saltconf.Minion, "the defaults", nil), nil
	}
	if err != nil {
		return nil, err
	}
	if f.local {
		config.Set("file_client", "local", "--local")
	}
	for option, text := range map[string]string{"id": f.id, "master": f.master} {
		if text != "" {
			config.Set(option, text, "--"+option)
		}
	}
	if len(f.fileRoots)+len(f.pillarRoots) > 0 && config.Raw("file_client") != "local" && config.Raw("master_type") != "disable" {
		return nil, errors.New("--file-root and --pillar-root need --local: otherwise the master's folders are used")
	}
	return config, errors.Join(setRoots(config, "file_roots", "--file-root", f.fileRoots), setRoots(config, "pillar_roots", "--pillar-root", f.pillarRoots))
}

func setRoots(config *saltconf.Config, option, flag string, dirs []string) error {
	var absolute []string
	for _, dir := range dirs {
		path, err := filepath.Abs(dir)
		if err == nil {
			_, err = os.ReadDir(path)
		}
		if err != nil {
			return err
		}
		absolute = append(absolute, match.Literal(path))
	}
	if len(dirs) > 0 {
		config.Set(option, value.NewMap("base", absolute), flag)
	}
	return nil
}
