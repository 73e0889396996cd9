package main

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"brine/internal/salt/realsalt"
)

func newSaltCommand() *cobra.Command {
	var options realsalt.Options
	open := func(command *cobra.Command, name string) (*realsalt.Install, error) {
		options.Progress = command.ErrOrStderr()
		return realsalt.Open(command.Context(), name, options)
	}
	salt := &cobra.Command{
		Use:   "salt",
		Short: "Manage the cache of real Salt releases",
		Args:  cobra.NoArgs,
		RunE:  func(command *cobra.Command, _ []string) error { return command.Help() },
	}
	salt.PersistentFlags().StringVar(&options.Python, "python", "", "the Python `interpreter` to install on (default: the version that the release bundles)")
	salt.AddCommand(&cobra.Command{
		Use:     "install RELEASE...",
		Short:   "Install releases of Salt into the cache",
		Example: "  brine salt install 3008.3 2018.3.3",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(command *cobra.Command, names []string) error {
			for _, name := range names {
				install, err := open(command, name)
				if err != nil {
					return err
				}
				versions := install.Versions
				fmt.Fprintf(command.OutOrStdout(), "Salt %s (Python %s, pyzmq %s) is in %s\n", versions.Salt, versions.Python, versions.PyZMQ, install.Dir)
			}
			return nil
		},
	}, &cobra.Command{
		Use:     "path RELEASE",
		Short:   "Print the folder of a release, installing it first if need be",
		Example: `  "$(brine salt path 3008.3)/bin/salt" --version`,
		Args:    cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, names []string) error {
			install, err := open(command, names[0])
			if err != nil {
				return err
			}
			_, err = fmt.Fprintln(command.OutOrStdout(), install.Dir)
			return err
		},
	}, &cobra.Command{
		Use:   "list",
		Short: "List the releases in the cache, and how each differs from what ships",
		Args:  cobra.NoArgs,
		RunE:  func(command *cobra.Command, _ []string) error { return listSalts(command.OutOrStdout()) },
	})
	return salt
}

func listSalts(to io.Writer) error {
	cached, err := realsalt.ListCached()
	if err != nil {
		return err
	}
	if len(cached) == 0 {
		_, err := fmt.Fprintln(to, "The cache holds no Salt. To add one: brine salt install RELEASE")
		return err
	}
	out := tabwriter.NewWriter(to, 0, 0, 2, ' ', 0)
	fmt.Fprintln(out, "Salt\tPython\tFolder\tState")
	for _, install := range cached {
		state := cmp.Or(strings.Join(install.Differences, "; "), "as it ships")
		if install.Unusable != "" {
			state = "not used: " + install.Unusable
		}
		fmt.Fprintf(out, "%s\t%s\t%s\t%s\n", cmp.Or(install.Versions.Salt, "checkouts"), install.Versions.Python, install.Dir, state)
	}
	return out.Flush()
}
