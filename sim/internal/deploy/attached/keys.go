package attached

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"brine/internal/exit"
	"brine/internal/py/shlex"
	"brine/sim/internal/deploy"
)

// keyFolders are the states of a key, as the pki folder and the wheel name them.
func keyFolders() []string {
	return []string{"minions", "minions_pre", "minions_rejected", "minions_denied"}
}

// addedKeysFile lists, in the run's folder, the keys that a running master may still hold.
// It is written before they are added, so that it is there even after a crash.
const addedKeysFile = "added-keys.txt"

// removalTimeout bounds the taking away of keys, which also follows an interrupt.
const removalTimeout = time.Minute

// A keyKeeper adds keys to a master that was running already, and takes them away.
type keyKeeper interface {
	// known returns the ids of the master's keys, in every state.
	known(ctx context.Context) ([]string, error)
	// add sees to it that these public keys, by id, are accepted.
	add(ctx context.Context, keys map[string]string) error
	// remove takes away what add added without rotating the shared key, or says why it cannot.
	// With that error come the ids that are left, unless it could not find out.
	remove(ctx context.Context) (left []string, err error)
}

func (d *deployment) Admit(ctx context.Context, keys map[string]string) error {
	known, err := d.keys.known(ctx)
	if err != nil {
		return fmt.Errorf("listing the master's keys: %w", err)
	}
	clashes := slices.DeleteFunc(known, func(id string) bool { return keys[id] == "" })
	if slices.Sort(clashes); len(clashes) > 0 {
		clashes = slices.Compact(clashes)
		return exit.Badf("the master already has keys for %d of this run's ids, such as %s, and brine leaves them alone: rename the group, or if an earlier run left them, remove them as its %s says",
			len(clashes), clashes[0], addedKeysFile)
	}
	ids := slices.Sorted(maps.Keys(keys))
	// salt-key would take these as patterns, and remove the keys of others.
	if odd := slices.IndexFunc(ids, func(id string) bool { return strings.ContainsAny(id, "*?[],/\\'\" \n") || !filepath.IsLocal(id) }); odd >= 0 {
		return exit.Badf("the id %q is not safe to add to a running master", ids[odd])
	}
	if err := d.listAddedKeys(ids); err != nil {
		return err
	}
	return d.keys.add(ctx, keys)
}

// listAddedKeys appends the commands that remove these keys, each short enough for any shell.
func (d *deployment) listAddedKeys(ids []string) error {
	var text strings.Builder
	for some := range slices.Chunk(ids, 500) {
		fmt.Fprintf(&text, "salt-key%s --yes --rotate-aes-key=False --delete '%s'\n", d.configFlag(), strings.Join(some, ","))
	}
	if err := os.MkdirAll(d.order.Dir, 0o755); err != nil {
		return err
	}
	file, err := os.OpenFile(filepath.Join(d.order.Dir, addedKeysFile), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text.String())
	return errors.Join(err, file.Close())
}

func (d *deployment) configFlag() string {
	if d.config == nil {
		return ""
	}
	return " -c " + shlex.Quote(d.config.Dir())
}

// removeKeys does not fail the run for keys that must stay, since the verdict stands: it prints what to do.
func (d *deployment) removeKeys() error {
	ctx, cancel := context.WithTimeout(context.Background(), removalTimeout)
	defer cancel()
	list := filepath.Join(d.order.Dir, addedKeysFile)
	left, reason := d.keys.remove(ctx)
	if reason == nil {
		return os.RemoveAll(list)
	}
	// The list may have ids that others' minions took in the meantime.
	if len(left) > 0 {
		if err := errors.Join(os.Remove(list), d.listAddedKeys(left)); err != nil {
			return err
		}
	}
	commands, err := os.ReadFile(list)
	if len(commands) > 1000 {
		commands = []byte("sh " + addedKeysFile)
	}
	deploy.Notef(d.notices, "this run's keys are still on the master: %v. To remove them without rotating the shared key, run on the master (the commands are in %s):\n  %s",
		reason, list, strings.TrimSpace(string(commands)))
	return err
}
