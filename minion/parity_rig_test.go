package minion_test

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"brine/internal/py/saltyaml"
	"brine/internal/py/shlex"
	"brine/internal/py/value"
	"brine/internal/salt/client"
	"brine/internal/salt/realsalt/salttest"
	"brine/internal/salt/saltconf"
	"brine/minion/internal/hostfs"
)

// twins is a real minion and a brine minion under one real master, each with a folder of its own to change.
type twins struct {
	master       *salttest.Master
	client       *client.Client
	theirs, ours *twin
}

type twin struct {
	*salttest.Minion
	work string
}

func startTwins(t *testing.T) *twins {
	master := salttest.NewMaster(t, salttest.Latest, salttest.MasterOptions{
		Config: value.NewMap("peer", value.NewMap(".*", []string{"test.echo"})),
		Files:  smallTrees(),
	})
	for from, to := range map[string]string{"files": master.FileRoot, "pillar": master.PillarRoot} {
		if err := os.CopyFS(to, os.DirFS(filepath.Join("testdata/parity", from))); err != nil {
			t.Fatal(err)
		}
	}
	// Git keeps no empty folder.
	if err := os.Mkdir(filepath.Join(master.FileRoot, "assets/site/empty"), 0o755); err != nil {
		t.Fatal(err)
	}
	dev := salttest.TempDir(t)
	salttest.WriteTree(t, dev, map[string]string{"staged.sls": "staged in {{ saltenv }}: test.succeed_without_changes\n"})
	master.Configure(t, value.NewMap("file_roots", value.NewMap("base", []string{master.FileRoot}, "dev", []string{dev})))
	master.Start(t)
	config, err := saltconf.Load(master.ConfigDir(), saltconf.Master)
	if err != nil {
		t.Fatal(err)
	}
	options := client.FromConfig(config)
	options.Timeout = salttest.Patience
	w := &twins{master: master, client: client.New(options), theirs: newTwin(t, master, "twin-salt"), ours: newTwin(t, master, "twin-brine")}
	t.Cleanup(w.client.Close)
	w.theirs.Start(t)
	w.ours.StartBrine(t)
	master.AwaitMinion(t, w.theirs.Minion)
	master.AwaitMinion(t, w.ours.Minion)
	return w
}

func newTwin(t *testing.T, master *salttest.Master, id string) *twin {
	work := salttest.TempDir(t)
	minion := master.NewMinion(t, salttest.Latest, id, value.NewMap("grains", value.NewMap("work", work, "role", "web")))
	salttest.WriteTree(t, minion.ConfigDir(), map[string]string{"grains": "role: overridden\nrack: {row: 7}\n"})
	salttest.WriteTree(t, filepath.Join(work, "old"), map[string]string{
		"edited": "one\n2\nthree\nfour", "secret": "old secret\n", "binary": "\x00\x01", "untouched": "as it was\n",
		"linked": "behind the link\n", "log": "already here\nlast line is open", "loose/file": "x", "loose/sub/file": "x",
		"tidy/stray": "x", "tidy/spared.keep": "x", "tidy/folder/stray": "x", "site/stray": "x", "site/index.html": "old\n",
		"all/own": "x", "in-the-way": "x", "forced": "x", "doomed": "x", "doomed-folder/file": "x", "blocks-link": "x", "yields-to-link": "x",
	})
	for link, target := range map[string]string{"link-to-file": "linked", "wrong-link": "secret"} {
		if err := os.Symlink(target, filepath.Join(work, "old", link)); err != nil {
			t.Fatal(err)
		}
	}
	return &twin{minion, work}
}

// start publishes a command line, and returns a function that waits for the answer.
func (w *twins) start(t *testing.T, to *twin, line string) (jid string, wait func() *value.Map) {
	t.Helper()
	other := "daemon"
	if os.Geteuid() != 0 {
		other = value.Str(hostfs.UserName(os.Geteuid()))
	}
	words, err := shlex.Words(strings.NewReplacer("@WORK", to.work, "@ID", to.ID, "@USER", other).Replace(line))
	if err != nil {
		t.Fatal(err)
	}
	args, kwargs := saltyaml.ParseArgs(words[1:])
	running, err := w.client.Start(t.Context(), client.Job{Target: to.ID, Function: words[0], Args: args, Kwargs: kwargs})
	if err != nil {
		t.Fatalf("%s: %v", line, err)
	}
	return running.JID, func() *value.Map {
		var answer *value.Map
		_, err := running.Wait(t.Context(), func(r client.Return) {
			answer = value.NewMap("return", r.Value, "retcode", r.Retcode, "success", r.Data.Get("success"), "out", r.Out)
		})
		if answer == nil {
			t.Errorf("%s: no answer from %s: %v", line, to.ID, err)
		}
		return answer
	}
}

func (w *twins) ask(t *testing.T, to *twin, line string) *value.Map {
	t.Helper()
	_, wait := w.start(t, to, line)
	return wait()
}

// agree sends a command line to both minions, reports each difference, and returns Salt's answer.
func (w *twins) agree(t *testing.T, line string) *value.Map {
	t.Helper()
	_, waitForTheirs := w.start(t, w.theirs, line)
	_, waitForOurs := w.start(t, w.ours, line)
	var theirs, ours any
	var waits sync.WaitGroup
	waits.Go(func() { theirs = w.theirs.neutral("", waitForTheirs()) })
	waits.Go(func() { ours = w.ours.neutral("", waitForOurs()) })
	waits.Wait()
	if line == "cp.envs" {
		// Salt's master takes them from a set.
		for _, answer := range []any{theirs, ours} {
			sortByText(answer.(*value.Map).List("return"))
		}
	}
	for _, difference := range differences(line, theirs, ours) {
		t.Error(difference)
	}
	return theirs.(*value.Map)
}

// pythonOnly matches messages that go on with a docstring or a traceback.
var pythonOnly = regexp.MustCompile(`^(Passed invalid arguments.*|The minion function caused an exception)`)

// neutral takes out of an answer what differs between two real minions too: times,
// pids, inodes, each one's names, and the order of what Salt takes from a set or a folder.
func (m *twin) neutral(key string, v any) any {
	switch v := v.(type) {
	case *value.Map:
		entries := value.NewMap()
		for name, item := range v.Named() {
			if !slices.Contains([]string{"start_time", "duration", "pid", "inode", "atime", "mtime", "ctime"}, name) {
				entries.Set(m.neutral("", name), m.neutral(name, item))
			}
		}
		return entries
	case []any:
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = m.neutral("", item)
		}
		if key == "removed" {
			sortByText(items)
		}
		return items
	case string:
		v = strings.NewReplacer(m.work, "@WORK", m.Dir, "@ROOT", m.ID, "@ID").Replace(v)
		if strings.HasPrefix(v, "#### ") || strings.HasPrefix(v, "The following files will be changed") {
			return strings.Join(slices.Sorted(strings.SplitSeq(v, "\n")), "\n")
		}
		if start := pythonOnly.FindString(v); start != "" {
			return start
		}
		return v
	}
	return v
}

func sortByText(items []any) {
	slices.SortFunc(items, func(a, b any) int { return strings.Compare(value.Str(a), value.Str(b)) })
}

func differences(where string, theirs, ours any) []string {
	theirMap, _ := theirs.(*value.Map)
	ourMap, _ := ours.(*value.Map)
	if theirMap == nil || ourMap == nil {
		if value.Equal(theirs, ours) {
			return nil
		}
		return []string{fmt.Sprintf("%s\n  salt: %s\n brine: %s", where, value.Repr(theirs), value.Repr(ours))}
	}
	var found []string
	for _, key := range theirMap.Copy().Update(ourMap).Names() {
		if theirMap.Has(key) != ourMap.Has(key) {
			found = append(found, fmt.Sprintf("%s > %s: only one has it\n  salt: %v\n brine: %v", where, key, theirMap.Get(key), ourMap.Get(key)))
		} else {
			found = append(found, differences(where+" > "+key, theirMap.Get(key), ourMap.Get(key))...)
		}
	}
	return found
}

// snapshot maps each path in the minion's folder to its type, mode, owner and content.
func (m *twin) snapshot(t *testing.T) *value.Map {
	t.Helper()
	files := value.NewMap()
	err := filepath.WalkDir(m.work, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		content, _ := os.Readlink(path)
		if info.Mode().IsRegular() {
			content, err = hostfs.Read(path)
		}
		owner := info.Sys().(*syscall.Stat_t)
		files.Set(path, fmt.Sprintf("%v %d:%d %q", info.Mode(), owner.Uid, owner.Gid, content))
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return m.neutral("", files).(*value.Map)
}

func (w *twins) sameFiles(t *testing.T) *value.Map {
	t.Helper()
	theirs := w.theirs.snapshot(t)
	for _, difference := range differences("files", theirs, w.ours.snapshot(t)) {
		t.Error(difference)
	}
	return theirs
}
