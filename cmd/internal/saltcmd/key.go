package saltcmd

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"brine/internal/exit"
	"brine/internal/py/value"
	"brine/internal/salt/output"
	"brine/internal/salt/saltconf"
	"brine/internal/wire/crypt"
	"brine/master"
)

type keyCommand struct {
	*cobra.Command
	dir, generate, generateDir, hashType string
	keyBits                              int
	yes                                  bool
	// included tells, for each key folder, whether accepting or rejecting also takes from it.
	included   map[string]*bool
	includeAll bool

	config *saltconf.Config
	output output.Options
}

// keyAction is a flag that takes a glob, and has a twin that means every key.
type keyAction struct{ name, short, help string }

func keyActions() []keyAction {
	return []keyAction{
		{"list", "l", "list the keys that are accepted, unaccepted, rejected or denied"},
		{"accept", "a", "accept the pending keys that match a glob"},
		{"reject", "r", "reject the pending keys that match a glob"},
		{"delete", "d", "delete the keys that match a glob"},
		{"print", "p", "print the public keys that match a glob"},
		{"finger", "f", "print the fingerprints of the keys that match a glob"},
	}
}

func newKeyCommand() *cobra.Command {
	k := &keyCommand{included: map[string]*bool{}, Command: &cobra.Command{
		Use:   "key",
		Short: "List, accept, reject and delete minions' keys, as salt-key does",
		Args:  cobra.NoArgs,
	}}
	flags := k.Flags()
	exclusive := []string{"gen-keys"}
	for _, action := range keyActions() {
		flags.StringP(action.name, action.short, "", action.help)
		flags.BoolP(action.name+"-all", strings.ToUpper(action.short), false, "as --"+action.name+", for all")
		exclusive = append(exclusive, action.name, action.name+"-all")
	}
	for folder, name := range map[string]string{"minions": "accepted", "minions_rejected": "rejected", "minions_denied": "denied"} {
		k.included[folder] = flags.Bool("include-"+name, false, "accept or reject "+name+" keys too")
	}
	flags.BoolVar(&k.includeAll, "include-all", false, "as --include-accepted and --include-rejected")
	flags.StringVarP(&k.dir, "config-dir", "c", defaultConfigDir(), "folder of the master file")
	flags.BoolVarP(&k.yes, "yes", "y", false, "do not ask before a change")
	flags.StringVar(&k.hashType, "hash-type", "", "hash of fingerprints, in place of hash_type")
	flags.StringVar(&k.generate, "gen-keys", "", "write a new key pair as NAME.pem and NAME.pub")
	flags.StringVar(&k.generateDir, "gen-keys-dir", ".", "folder for --gen-keys")
	flags.IntVar(&k.keyBits, "keysize", crypt.KeyBits, "bits for --gen-keys")
	k.MarkFlagsMutuallyExclusive(exclusive...)
	outputFlags := output.AddFlags(flags)
	k.RunE = func(*cobra.Command, []string) (err error) {
		if k.generate != "" {
			return k.generatePair()
		}
		if k.output, err = outputFlags.Options(k.OutOrStdout()); err == nil {
			k.config, err = saltconf.Load(k.dir, saltconf.Master)
		}
		if err != nil {
			return exit.Badf("%w", err)
		}
		return k.run()
	}
	return k.Command
}

func (k *keyCommand) run() error {
	action, glob := "list", "*"
	for _, candidate := range keyActions() {
		if all, _ := k.Flags().GetBool(candidate.name + "-all"); all {
			action = candidate.name
		} else if flag := k.Flags().Lookup(candidate.name); flag.Changed {
			action, glob = candidate.name, flag.Value.String()
		}
	}
	kwargs := value.NewMap("match", glob)
	switch action {
	case "accept", "reject", "delete":
		return k.change(action, glob)
	case "finger":
		kwargs.Set("hash_type", k.hashType)
	case "list":
		if glob == "*" {
			kwargs.Set("match", "all")
		}
	}
	found, err := k.call("key."+action, kwargs)
	if err != nil {
		return err
	}
	if action == "list" {
		found.Delete("local")
	} else if found.Len() == 0 {
		return k.nothingMatches(glob, "keys")
	}
	return k.output.Print(k.OutOrStdout(), found, "key", 0)
}

func (k *keyCommand) call(function string, kwargs *value.Map) (*value.Map, error) {
	result, err := master.CallKey(k.Context(), k.config, function, kwargs)
	found, _ := result.(*value.Map)
	return found, err
}

func (k *keyCommand) nothingMatches(glob, what string) error {
	return &exit.Error{Code: exit.Fail, Err: fmt.Errorf("the glob %q matches no %s", glob, what)}
}

// change acts on exactly the keys that the user was shown, whatever signs in meanwhile.
func (k *keyCommand) change(action, glob string) error {
	found, err := k.call("key.glob_match", value.NewMap("match", glob))
	if err != nil {
		return err
	}
	kwargs, what := value.NewMap("match", found), "keys"
	if action != "delete" {
		opposite, keyword := "minions_rejected", "include_rejected"
		if action == "reject" {
			opposite, keyword = "minions", "include_accepted"
		}
		taken := map[string]bool{"minions_pre": true, opposite: k.includeAll || *k.included[opposite], "minions_denied": *k.included["minions_denied"]}
		for _, folder := range slices.DeleteFunc(found.Names(), func(folder string) bool { return taken[folder] }) {
			found.Delete(folder)
		}
		kwargs, what = kwargs.Set(keyword, true).Set("include_denied", true), "unaccepted keys"
	}
	if found.Len() == 0 {
		return k.nothingMatches(glob, what)
	}
	done, out := strings.TrimSuffix(action, "e")+"ed", k.OutOrStdout()
	fmt.Fprintf(out, "The following keys are going to be %s:\n", done)
	if err := k.output.Print(out, found, "key", 0); err != nil {
		return err
	}
	if !k.yes && !confirm(k.InOrStdin(), out, action != "delete") {
		return &exit.Error{Code: exit.Fail, Err: errors.New("no key was changed")}
	}
	if _, err := k.call("key."+action+"_dict", kwargs); err != nil {
		return err
	}
	for _, folder := range found.Names() {
		for _, id := range found.Strings(folder) {
			fmt.Fprintf(out, "Key for minion %s %s.\n", id, done)
		}
	}
	return nil
}

// confirm takes the end of input for no, so that a script without --yes changes nothing.
func confirm(in io.Reader, out io.Writer, byDefault bool) bool {
	choices := "[N/y]"
	if byDefault {
		choices = "[n/Y]"
	}
	fmt.Fprintf(out, "Proceed? %s ", choices)
	line, err := bufio.NewReader(in).ReadString('\n')
	answer := strings.ToLower(strings.TrimSpace(line))
	return strings.HasPrefix(answer, "y") || answer == "" && err == nil && byDefault
}

func (k *keyCommand) generatePair() error {
	if k.generate != filepath.Base(k.generate) {
		return exit.Badf("--gen-keys takes a name, not a path: give the folder as --gen-keys-dir")
	}
	for _, suffix := range []string{".pem", ".pub"} {
		path := filepath.Join(k.generateDir, k.generate+suffix)
		if _, err := os.Lstat(path); err == nil {
			return exit.Badf("%s exists already", path)
		}
	}
	_, err := crypt.LoadOrCreateKey(k.generateDir, k.generate, k.keyBits)
	return err
}
