package saltconf_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"brine/internal/py/value"
	"brine/internal/salt/realsalt/salttest"
	"brine/internal/salt/saltconf"
)

func load(t *testing.T, files map[string]string) (*saltconf.Config, error) {
	dir := t.TempDir()
	salttest.WriteTree(t, dir, files)
	return saltconf.Load(dir, saltconf.Master)
}

func mustLoad(t *testing.T, files map[string]string) *saltconf.Config {
	t.Helper()
	config, err := load(t, files)
	if err != nil {
		t.Fatal(err)
	}
	return config
}

func TestFilesReadTheSameHoweverAnEditorSavedThem(t *testing.T) {
	const plain = "auto_accept: True\n# café\nsharedsecret: sésame\nfile_roots:\n  base:\n    - /srv/salt\n"
	want := value.NewMap("auto_accept", true, "sharedsecret", "sésame", "file_roots", value.NewMap("base", []any{"/srv/salt"}))
	windows := strings.ReplaceAll(plain, "\n", "\r\n")
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows)
	for name, text := range map[string]string{
		"plain": plain, "CRLF": windows, "BOM": "\ufeff" + windows, "UTF-16": wide, "CR": strings.ReplaceAll(plain, "\n", "\r"),
		"no last newline": strings.TrimSpace(plain), "trailing blanks": strings.ReplaceAll(plain, "\n", " \t\n"), "markers": "---\n" + plain + "...\n",
	} {
		for _, file := range []string{"master", "master.d/site.conf"} {
			if config, err := load(t, map[string]string{file: text}); err != nil {
				t.Errorf("%s as %s: %v", file, name, err)
			} else if !value.Equal(config.All(), want) {
				t.Errorf("%s as %s gave %v", file, name, config.All())
			}
		}
	}
}

func TestABadFileIsNamedAndNotQuoted(t *testing.T) {
	for text, want := range map[string]string{
		"a: 1\nsharedsecret: hunter2\xe9":   "save the file as UTF-8",
		"a: 1\nsharedsecret: hunter2: x":    "2",
		"a: 1\nsharedsecret: 'hunter2":      "2",
		"a:\n\tsharedsecret: hunter2":       "tab",
		"sharedsecret: hunter2\na: 1\na: 2": "3",
		"sharedsecret = hunter2":            "'option: value'",
		"include: site.conf":                "including itself",
	} {
		_, err := load(t, map[string]string{"master.d/site.conf": text})
		if err == nil {
			t.Errorf("%q was taken", text)
		} else if _, cause, _ := strings.Cut(err.Error(), "site.conf"); !strings.Contains(cause, want) || strings.Contains(cause, "hunter2") {
			t.Errorf("%q gave: %v", text, err)
		}
	}
}

func TestSaltMergesIncludesAsWeDo(t *testing.T) {
	config := mustLoad(t, map[string]string{
		"master":                "timeout: 1\npeer: {a: [x]}\nnodegroups: {main: m}\ninclude: [extra, absent, 'none/*']",
		"master.d/1.conf":       "timeout: 2\npeer: {b: [y]}\nworker_threads: 7",
		"master.d/2.conf":       "timeout: 3\npeer: {b: [z], c: [w]}",
		"master.d/empty.conf":   "# nothing\n",
		"master.d/.hidden.conf": "keysize: 4096",
		"master.d/3.conf.bak":   "keysize: 4096",
		"extra":                 "worker_threads: 8\ninclude: nested",
		"nested":                "nodegroups: {nested: n1}",
	})
	const script = `
import json, sys, salt.config as c
path = sys.argv[1]
options = c.load_config(path, "UNSET")
del options["conf_file"]
includes = options["include"]
options.update(c.include_config("master.d/*.conf", path, verbose=False))
options.update(c.include_config(includes, path, verbose=False))
print(json.dumps(options))`
	salt := salttest.Install(t, salttest.Latest)
	theirs := salttest.Run(t, salt.Env, filepath.Join(salt.Dir, "bin", "python"), "-c", script, filepath.Join(config.Dir(), "master")).JSON(t)
	if !value.Equal(config.All(), theirs) {
		t.Errorf("ours %v\nSalt %v", config.All(), theirs)
	}
	if source := filepath.Base(config.Source("timeout")); source != "2.conf" || !slices.Equal(config.Absent(), []string{"absent"}) {
		t.Errorf("timeout is from %s, and absent are %q", source, config.Absent())
	}
}

func TestEveryMistakeIsReportedAtOnce(t *testing.T) {
	config := mustLoad(t, map[string]string{"master": "ret_port: '4506'\ntimeout: 5s\nauto_accept: 'False'\npublish_port: 70000\nspare: 1\ncachedir:"})
	if config.Port("ret_port", 0) != 4506 || config.String("cachedir", "usual") != "usual" || config.Err() != nil {
		t.Errorf("a quoted number or an empty option was misread: %v", config.Err())
	}
	config.Seconds("timeout", time.Second)
	config.Bool("auto_accept", false)
	config.Port("publish_port", 0)
	for _, name := range []string{"timeout", "auto_accept", "publish_port"} {
		if err := config.Err(); err == nil || !strings.Contains(err.Error(), "master: option "+name) {
			t.Errorf("%s is not in: %v", name, err)
		}
	}
	if unread := config.Unread(); !slices.Equal(unread, []string{"spare"}) {
		t.Errorf("unread: %q", unread)
	}
}

func TestPathsGoUnderRootDir(t *testing.T) {
	config := mustLoad(t, map[string]string{"master": "root_dir: /site\npki_dir: /keys\ncachedir: /site/cache\nsock_dir: /sites\nlog_file: logs/"})
	got := []string{config.PKIDir(), config.CacheDir(), config.SockDir(), config.LogFile(), config.PIDFile()}
	if !slices.Equal(got, []string{"/site/keys", "/site/cache", "/site/sites", "/site/logs/master", "/site/var/run/salt-master.pid"}) {
		t.Errorf("got %q", got)
	}
}

func TestSaltLoadsAMasterAsLoadPathDoes(t *testing.T) {
	dir := t.TempDir()
	files := map[string]string{
		"plain/live": "timeout: 1\ninclude: ['../shared/*/x.conf']", "plain/master.d/z.conf": "timeout: 2\nloop_interval: 2",
		"shared/a/x.conf": "loop_interval: 3", "shared/a-b/x.conf": "loop_interval: 4",
		"moved/live": "default_include: conf/*", "moved/conf/a": "timeout: 3", "moved/master.d/a.conf": "loop_interval: 5",
		"none/live": "default_include:\ntimeout: 4", "none/master.d/a.conf": "timeout: 5",
	}
	salttest.WriteTree(t, dir, files)
	const script = `
import json, sys, salt.config
print(json.dumps({path: [salt.config.master_config(path)[name] for name in ("timeout", "loop_interval")] for path in sys.argv[1:]}))`
	paths, salt := []string{dir + "/plain/live", dir + "/moved/live", dir + "/none/live"}, salttest.Install(t, salttest.Latest)
	for _, path := range paths { // Without an id, Salt would look up the host's name.
		salttest.WriteTree(t, filepath.Dir(path), map[string]string{"live": "id: m\n" + files[strings.TrimPrefix(path, dir+"/")]})
	}
	theirs := salttest.Run(t, salt.Env, append([]string{salt.Python, "-c", script}, paths...)...).JSON(t)
	for _, path := range paths {
		config, err := saltconf.LoadPath(path, saltconf.Master)
		if err != nil {
			t.Fatal(err)
		}
		if ours := []any{config.Int("timeout", 5), config.Int("loop_interval", 60)}; !value.Equal(theirs.Get(path), value.From(ours)) {
			t.Errorf("%s: ours %v, Salt's %v", path, ours, theirs.Get(path))
		}
	}
}
