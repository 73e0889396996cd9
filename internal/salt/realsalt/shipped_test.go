package realsalt

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"brine/internal/host/cachedir"
)

func lockPath(minor, ending string) string {
	return "requirements/static/pkg/py" + minor + "/" + runtime.GOOS + ending
}

func TestBundledPython(t *testing.T) {
	const notes = "doc/topics/releases/"
	for _, test := range []struct {
		release, want string
		files         source
	}{
		{"3004.2", "", nil},
		{"3006.26", "3.10", nil},
		{"3006.27", "3.11", nil},
		{"3008.9", "3.14", nil},
		{"3008.9", "3.15", source{notes + "3008.8.md": "- Move the packaged Python to 3.15"}},
		{"3008.7", "3.14", source{notes + "3008.8.md": "- Move the packaged Python to 3.15"}},
		{"3008.9", "3.14", source{notes + "3008.8.md": "- Move the packaged Python to 3.16, for which nothing is locked"}},
		{"3008.9", "3.14", source{notes + "3008.8.md": "- Move the onedir Python to 3.11"}},
		{"3007.2", "3.10", source{notes + "3007.0.md": "- Moved the onedir Python version to 3.11"}},
		{"3007.2", "3.10", source{notes + "3007.2.md": "- Move the onedir Python from 3.10.1 to 3.11.2 on the 3006.x branch."}},
		{"3007.2", "3.11", source{notes + "3007.2.md": "- Move the onedir Python from 3.10.1 to 3.11.2 on the 3007.x branch."}},
		{"3008.0", "3.11", source{buildSettings: "nox_version: 1\npython_version: \"3.11.9\"\n"}},
	} {
		from := source{lockPath("3.11", ".txt"): "a==1", lockPath("3.15", ".lock"): "a==1"}
		maps.Copy(from, test.files)
		release, _ := leadingRelease(test.release)
		if r := from.recipe(release); r.bundled != test.want || test.want != "" && r.pythons[0] != test.want {
			t.Errorf("%s with %q: bundles %q, and runs on %q; want %q", test.release, test.files, r.bundled, r.pythons, test.want)
		}
	}
}

func TestReadingALock(t *testing.T) {
	from := source{
		lockPath("3.14", ".txt"): "stale==1",
		lockPath("3.14", ".lock"): "# made by a tool\n--index-url x\nJinja2==3.1.6\n    # via salt\nzc.lockfile==1.4   # via cherrypy\r\n\n" +
			"certifi==2024.7.4 ; python_version >= \"3.10\"\nrequests[socks]==2.0 \\\n  --hash=sha256:00\nfork @ file:///fork\n",
	}
	want := []pin{{"jinja2", "3.1.6", ""}, {"zc.lockfile", "1.4", ""}, {"certifi", "2024.7.4", `; python_version >= "3.10"`}, {"requests", "2.0", ""}, {name: "fork"}}
	if got := from.lock("3.14"); !slices.Equal(got, want) {
		t.Errorf("read %q", got)
	}
}

// fakePython makes virtualenvs whose pip notes what it installs in the file "installed", and has no version that ends in ".404".
const fakePython = `#!/bin/sh
PATH=/usr/bin:/bin
case "$*" in
"-m venv "*) mkdir -p "$3/bin" "$3/lib/pythonMINOR/site-packages/setuptools-${SETUPTOOLS:-65.5.0}.dist-info"; cp "$0" "$3/bin/python" ;;
"-m pip download "*) mkdir "$9"; cp "$SDIST" "$9" ;;
"-m pip install "*.404*|"-m pip install "*gone*) exit 1 ;;
"-m pip install "*) shift 5; echo "$@" >>"${0%/bin/python}/installed" ;;
-I*) echo 1.9 ;;
*sys.executable*) echo "MINOR $0" ;;
*) echo '{"salt": "3008.9", "python": "MINOR.0"}' ;;
esac`

// A machine has a cache of its own, and only the programs that a test gives it.
type machine struct {
	*testing.T
	bin string
}

func newMachine(t *testing.T, pythons ...string) machine {
	m := machine{t, t.TempDir()}
	t.Setenv(cachedir.Variable, t.TempDir())
	t.Setenv("PATH", m.bin)
	for _, minor := range pythons {
		m.program("python"+minor, strings.ReplaceAll(fakePython, "MINOR", minor))
	}
	return m
}

func (m machine) program(name, script string) {
	if err := os.WriteFile(filepath.Join(m.bin, name), []byte(script), 0o755); err != nil {
		m.Fatal(err)
	}
}

// publish makes files the sdist that pip finds.
func (m machine) publish(files source) {
	tree := fstest.MapFS{}
	for name, text := range files {
		tree["salt-3008.9/"+name] = &fstest.MapFile{Data: []byte(text)}
	}
	file, err := os.Create(filepath.Join(m.TempDir(), "salt-3008.9.tar.gz"))
	if err != nil {
		m.Fatal(err)
	}
	zipped := gzip.NewWriter(file)
	archive := tar.NewWriter(zipped)
	if err := errors.Join(archive.AddFS(tree), archive.Close(), zipped.Close(), file.Close()); err != nil {
		m.Fatal(err)
	}
	m.Setenv("SDIST", file.Name())
}

// open returns the install, what pip put into it, and what the user was told.
func (m machine) open(name string) (install *Install, installed, told string) {
	m.Helper()
	var progress strings.Builder
	install, err := Open(m.Context(), name, Options{Progress: &progress})
	if err != nil {
		m.Fatal(err, progress.String())
	}
	text, _ := os.ReadFile(filepath.Join(filepath.Dir(install.scripts), "installed"))
	return install, string(text), progress.String()
}

func TestInstallFollowsItsSource(t *testing.T) {
	m := newMachine(t, "3.14", "3.15")
	m.publish(source{
		"doc/topics/releases/3008.8.md": "- Move the packaged Python to 3.15",
		lockPath("3.14", ".lock"):       "pyzmq==14\nsetproctitle==1",
		lockPath("3.15", ".lock"):       "pyzmq==15\nsetproctitle==1",
	})
	install, installed, told := m.open("3008.9")
	if install.Versions.Python != "3.15.0" || !strings.HasPrefix(installed, "--no-deps pyzmq==15 setproctitle==1\n") {
		t.Errorf("Python %s has:\n%s", install.Versions.Python, installed)
	}
	if install.Differences != nil || strings.Contains(told, "note:") {
		t.Errorf("it differs in %q, and the user read:\n%s", install.Differences, told)
	}
}

func TestASetuptoolsThatALockWouldBreakIsReplacedFirst(t *testing.T) {
	m := newMachine(t, "3.14")
	m.Setenv("SETUPTOOLS", "79.0.1")
	m.publish(source{lockPath("3.14", ".lock"): "jaraco.functools==2.0\nsetproctitle==1"})
	if _, installed, _ := m.open("3008.9"); !strings.HasPrefix(installed, "setuptools<71\n--no-deps jaraco.functools==2.0") {
		t.Errorf("pip was asked for:\n%s", installed)
	}
}

func TestInstallSaysHowItDiffers(t *testing.T) {
	m := newMachine(t, "3.11")
	m.publish(source{lockPath("3.11", ".lock"): "a==1\nmsgpack==1.404\nb==2\ngone==3\nfork @ file:///fork\ntimelib==4"})
	want := []string{
		"it runs on Python 3.11, not on the bundled 3.14",
		"fork is left out, as it is not locked to a version",
		"msgpack is 1.9, as the locked 1.404 did not install",
		"gone is left out, as the locked 3 did not install",
		"setproctitle is added, to tell the master's processes apart",
	}
	first, installed, _ := m.open("3008.9")
	for _, requirement := range []string{"a==1", "msgpack==1.*", "b==2", "timelib==4", "setproctitle"} {
		if !slices.Contains(strings.Fields(installed), requirement) {
			t.Errorf("%s is not among:\n%s", requirement, installed)
		}
	}
	_ = WriteTree(first.Dir, map[string]string{"bin/salt-master": ""})
	for _, name := range []string{"3008.9", first.Dir} {
		if install, _, told := m.open(name); !slices.Equal(install.Differences, want) || !strings.Contains(told, "is not as it ships: "+strings.Join(want, "; ")) {
			t.Errorf("%s differs in %q, and the user read:\n%s", name, install.Differences, told)
		}
	}
}

func TestTheBlamedPackageIsTriedAlone(t *testing.T) {
	pins := parseLock("a==1\nb==1\ncffi==1\nd==1")
	for failure, want := range map[string]string{
		"ERROR: No matching distribution found for cffi==1": "[cffi==1]",
		"Because there is no version of\n  cffi==1 and":     "[cffi==1]",
		"Failed to build `d==1`\nFailed to build cffi":      "[cffi==1]",
		"Failed building wheel for other":                   "[a==1 b==1]",
	} {
		if first, rest := splitAtSuspect(pins, errors.New(failure)); fmt.Sprint(first) != want || len(first)+len(rest) != len(pins) {
			t.Errorf("%q gave %v and %v", failure, first, rest)
		}
	}
}

func TestInstallGivesUpOnAnIndexThatHasNothing(t *testing.T) {
	m := newMachine(t, "3.14")
	m.publish(source{lockPath("3.14", ".lock"): strings.Repeat("gone==1\n", 2*maxSubstitutes)})
	if _, err := Open(t.Context(), "3008.9", Options{}); err == nil || !strings.Contains(err.Error(), "locked packages do not install") {
		t.Errorf("got %v", err)
	}
}

func TestOlderInstallDoesNotPassForANewOne(t *testing.T) {
	m := newMachine(t, "3.14")
	m.publish(source{lockPath("3.14", ".lock"): "setproctitle==1"})
	old, _ := cachedir.Dir("salt", "3008.9")
	_ = WriteTree(old, map[string]string{completeMarker: `{"salt": "3008.9", "python": "3.11.7"}`, "bin/salt-master": ""})
	_ = os.Symlink(filepath.Join(m.bin, "python3.14"), filepath.Join(old, "bin", "python"))
	install, _, _ := m.open("3008.9")
	if install.Dir == old || install.Versions.Python != "3.14.0" {
		t.Errorf("got %+v", install)
	}
	if _, _, told := m.open(old); !strings.Contains(told, "an earlier brine installed it") {
		t.Errorf("of its folder the user read %q", told)
	}
	cached, err := ListCached()
	if err != nil || len(cached) != 2 || cached[0].Dir != install.Dir || cached[0].Unusable != "" || cached[1].Dir != old || cached[1].Unusable == "" {
		t.Errorf("the cache lists %+v, %v", cached, err)
	}
}

func TestCheckoutRunsOnItsOwnLock(t *testing.T) {
	m, dir := newMachine(t, "3.11", "3.14"), t.TempDir()
	for _, step := range []struct{ lock, want, difference string }{
		{"pyzmq==1\nsetproctitle==1", "pyzmq==1", ""},
		{"pyzmq==2\nsetproctitle==1", "pyzmq==2", ""},
		{"", "pyzmq", "its source locks no packages for Python 3.11, so brine chose their versions"},
	} {
		_ = WriteTree(dir, source{"salt/version.py": "", buildSettings: `python_version: "3.11.9"`, lockPath("3.11", ".lock"): step.lock})
		install, installed, _ := m.open(dir)
		if install.Versions.Python != "3.11.0" || !slices.Contains(strings.Fields(installed), step.want) || strings.Join(install.Differences, "") != step.difference {
			t.Errorf("%q gave %+v, with:\n%s", step.lock, install, installed)
		}
	}
}

func TestMissingPythonIsInstalled(t *testing.T) {
	const script = "#!/bin/sh\nPATH=/usr/bin:/bin\nput() { mkdir -p \"$1/bin\"; cp \"${0%%/*}/spare\" \"$1/bin/python\"; }\n%s"
	for installer, body := range map[string]string{
		"micromamba": `put "$5"`,
		"uv":         `[ "$2" = install ] && put "$5/cpython-$6.2-linux"`,
		"pyenv":      `if [ "$1" = root ]; then echo "${0%/*}"; else put "${0%/*}/versions/$3.2"; fi`,
	} {
		t.Run(installer, func(t *testing.T) {
			m := newMachine(t, "3.11")
			m.program("spare", strings.ReplaceAll(fakePython, "MINOR", "3.14"))
			m.program("micromamba", "#!/bin/sh\nexit 1")
			m.program(installer, fmt.Sprintf(script, body))
			for attempt := range 2 {
				var told strings.Builder
				python, err := obtainPython(t.Context(), []string{"3.14", "3.11"}, Options{Progress: &told})
				if python.minor != "3.14" || strings.Contains(told.String(), "with "+installer) != (attempt == 0) {
					t.Errorf("attempt %d gave %v, %v, and the user read:\n%s", attempt, python, err, &told)
				}
			}
		})
	}
}
