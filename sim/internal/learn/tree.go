package learn

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"maps"
	"path"
	"slices"
	"strings"

	"brine/internal/event"
	"brine/internal/py/saltyaml"
	"brine/internal/py/value"
	"brine/internal/salt/roots"
	"brine/internal/salt/trace"
	"brine/internal/wire/channel"
)

// mostRead is how much of a file counts. The rest of a larger one changes no request.
const mostRead = 1 << 20

// tree is all that a master serves, as far as it decides what minions ask for.
type tree struct {
	// names has each environment, folder and file of the file server by its digest.
	names map[string]string
	clues *clues
	sum   hash.Hash
}

func (t *tree) fingerprint() string { return hex.EncodeToString(t.sum.Sum(nil)) }

func (c *course) readTree(ctx context.Context, visitor *member) (*tree, error) {
	t := &tree{names: map[string]string{}, clues: newClues(c.Estate.Options), sum: sha256.New()}
	t.name("base")
	fmt.Fprintln(t.sum, c.Estate.MinionSalt.Versions.Salt, c.Estate.MinionSalt.Commit)
	for name, setting := range c.Estate.Options.Named() {
		switch setting.(type) {
		case int64, float64: // Such as worker_threads, which a search varies.
			if name != "file_buffer_size" {
				continue
			}
		}
		// The roots count by their content, wherever they are.
		if name != "file_roots" && name != "pillar_roots" {
			fmt.Fprintln(t.sum, name, value.Repr(setting))
		}
	}
	for served, files := range []map[string]string{c.Scenario.Pillar, c.Scenario.Files} {
		for _, name := range slices.Sorted(maps.Keys(files)) {
			t.add(served == 1, "base", name, int64(len(files[name])), []byte(files[name]))
		}
	}
	if err := t.addRoots(false, c.Estate.Pillars); err != nil {
		return nil, err
	}
	if !c.Estate.OtherBackends {
		return t, t.addRoots(true, c.Estate.States)
	}
	school, err := c.school()
	if err != nil {
		return nil, err
	}
	files, done, err := school.filesFor(ctx, visitor)
	defer done()
	if err == nil {
		err = t.addServed(ctx, files)
	}
	if err != nil {
		return nil, fmt.Errorf("reading the master's files: %w", err)
	}
	return t, nil
}

func (t *tree) name(name string) { t.names[trace.Digest(name)] = name }

// add takes a file of the file server if served is set, and otherwise one of the pillar.
func (t *tree) add(served bool, env, name string, size int64, start []byte) {
	fmt.Fprintf(t.sum, "%t %q %q %d %x\n", served, env, name, size, sha256.Sum256(start))
	for part := name; served && part != "." && part != "/"; part = path.Dir(part) {
		t.name(part)
	}
	t.name(env)
	text, _ := saltyaml.Text("", start) // What is not text holds no clue.
	t.clues.read(served, name, text)
}

func (t *tree) addRoots(served bool, trees *roots.Roots) error {
	for _, env := range trees.Envs() {
		listing, err := trees.List(env, "")
		if err != nil {
			return err
		}
		for _, name := range listing.Files {
			// A repository's own files change with each fetch.
			if file, found := trees.Find(env, name); found && !strings.Contains("/"+name, "/.git/") {
				start, _ := file.Chunk(0, mostRead) // The master cannot read it either.
				t.add(served, env, name, file.Info.Size(), start)
			}
		}
	}
	return nil
}

// addServed reads base and the environments that its top file names. Each branch of a repository is one more, of which it takes only the paths.
func (t *tree) addServed(ctx context.Context, files channel.Files) error {
	envs, err := files.Envs(ctx)
	if err != nil {
		return err
	}
	for _, env := range slices.Concat([]string{"base"}, slices.DeleteFunc(envs, func(env string) bool { return env == "base" })) {
		names, err := files.List(ctx, env, "")
		if err != nil {
			return err
		}
		for _, name := range names {
			var start bytes.Buffer
			switch {
			case env != "base" && !t.clues.words[env]:
			case slices.Contains([]string{".sls", ".jinja", ".j2", ".yaml", ".yml", ".json", ".py"}, path.Ext(name)):
				err = files.FetchSized(ctx, env, name, mostRead, &start)
			default:
				var sum string
				sum, _, err = files.Hash(ctx, env, name)
				start.WriteString(sum)
			}
			if err != nil && !errors.Is(err, channel.ErrNotFound) {
				return err
			}
			t.add(true, env, name, 0, start.Bytes())
		}
	}
	return nil
}

// hide gives the digest of the longest start of a path that the file server has, and reports whether there is more.
func (t *tree) hide(name string) (known string, missing bool) {
	if name == "" {
		return "", false
	}
	name = path.Clean(strings.TrimLeft(name, "/"))
	for part := name; part != "."; part = path.Dir(part) {
		if digest := trace.Digest(part); t.names[digest] != "" {
			return digest, part != name
		}
	}
	return "", true
}

// reveal undoes hide, with a name that no file has for the rest.
func (t *tree) reveal(known string, missing bool) string {
	if !missing {
		return t.names[known]
	}
	return path.Join(t.names[known], event.MissingPart)
}
