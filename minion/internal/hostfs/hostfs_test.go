package hostfs_test

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"brine/internal/py/value"
	"brine/minion/internal/hostfs"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func fileWith(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	check(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func modeOf(path string) hostfs.Mode { return must(hostfs.Stat(path, false)).Perm() }

func TestModesAreOctalHoweverTheyAreWritten(t *testing.T) {
	for given, want := range map[any]hostfs.Mode{nil: "", int64(644): "0644", "0644": "0644", "0o750": "0750", "'600'": "0600", "4755": "4755"} {
		if got, err := hostfs.ParseMode(given); got != want || err != nil {
			t.Errorf("%v: got %q, %v", given, got, err)
		}
	}
	for _, given := range []any{"", "rwx", int64(888), "17777", int64(-1), true} {
		if got, err := hostfs.ParseMode(given); err == nil || !strings.Contains(err.Error(), "must be octal") {
			t.Errorf("%v: got %q, %v", given, got, err)
		}
	}
	for file, folder := range map[hostfs.Mode]hostfs.Mode{"": "", "0640": "0750", "4604": "0705"} {
		if got := file.Searchable(); got != folder {
			t.Errorf("a folder for %s: got %s", file, got)
		}
	}
}

func TestDiffs(t *testing.T) {
	const head = "--- \n+++ \n"
	for _, c := range []struct{ old, updated, want string }{
		{"a\n", "a\n", ""},
		{"", "a\n", head + "@@ -0,0 +1 @@\n+a\n"},
		{"1\n2\n3\n4\n5\n", "1\n2\n3\n4\né", head + "@@ -2,4 +2,4 @@\n 2\n 3\n 4\n-5\n+é"},
		{"\x00", "\x01\x02a", "Replace binary file"},
		{"\xff\xfe\xfd\xfc", "a", "Replace binary file with text file"},
		{"a" + strings.Repeat("é", 300), "a\x00", "Replace text file with binary file"},
		{"a", strings.Repeat("a", 2<<20+1), "Replace large file"},
	} {
		if got, err := hostfs.Diff(hostfs.Text(c.old), hostfs.Text(c.updated)); got != c.want || err != nil {
			t.Errorf("%.20q to %.20q: got %.80q, %v", c.old, c.updated, got, err)
		}
	}
}

func TestReplaceIsAllOrNothingAndKeepsTheMode(t *testing.T) {
	path, broken := fileWith(t, "old"), errors.New("broken")
	check(t, os.Chmod(path, 0o751))
	err := hostfs.ReplaceWith(path, 0o600, func(w io.Writer) error {
		must(io.WriteString(w, "half"))
		return broken
	})
	if got := must(hostfs.Read(path)); !errors.Is(err, broken) || got != "old" || len(must(os.ReadDir(filepath.Dir(path)))) != 1 {
		t.Errorf("a failed write left %q or a draft, and gave %v", got, err)
	}
	check(t, hostfs.Replace(path, hostfs.Text("new"), 0o600))
	if got := must(hostfs.Read(path)); got != "new" || modeOf(path) != "0751" {
		t.Errorf("got %q with mode %s", got, modeOf(path))
	}
	if got := hostfs.Describe(hostfs.Replace(path+"/below", hostfs.Text(""), 0o600)); got != "[Errno 20] Not a directory: '"+path+"/below'" {
		t.Errorf("the error reads %s", got)
	}
}

func TestAppendEndsAnOpenLineFirst(t *testing.T) {
	for before, want := range map[string]string{"": "b\nc\n", "a": "a\nb\nc\n", "a\n": "a\nb\nc\n"} {
		path := fileWith(t, before)
		check(t, errors.Join(hostfs.Touch(path), hostfs.Append(path, []string{"b", "c"})))
		if got := must(hostfs.Read(path)); got != want {
			t.Errorf("%q became %q", before, got)
		}
	}
}

func TestPermsReportWhatTheyChange(t *testing.T) {
	path := fileWith(t, "")
	check(t, os.Symlink(path, path+".link"))
	perms := hostfs.Perms{User: int64(os.Geteuid()), Mode: "0640"}
	for _, c := range []struct {
		followLink bool
		changes    string
		mode       hostfs.Mode
	}{{false, "{}", "0600"}, {true, "{'mode': '0640'}", "0640"}, {true, "{}", "0640"}} {
		if got := must(perms.Apply(path+".link", c.followLink)); value.Repr(got) != c.changes || modeOf(path) != c.mode {
			t.Errorf("%+v: got %v and mode %s", c, got, modeOf(path))
		}
	}
	if _, err := (hostfs.Perms{User: "no-such-user", Mode: "0666"}).Apply(path, true); err == nil || modeOf(path) != "0640" {
		t.Errorf("an unknown user gave %v and mode %s", err, modeOf(path))
	}
}

func TestMkdirAllSetsOnlyTheFoldersThatItMakes(t *testing.T) {
	dir := t.TempDir()
	before := modeOf(dir)
	check(t, hostfs.Perms{Mode: "0710"}.MkdirAll(dir+"/a/b/"))
	if modeOf(dir) != before || modeOf(dir+"/a") != "0710" || modeOf(dir+"/a/b") != "0710" {
		t.Errorf("got %s, %s and %s", modeOf(dir), modeOf(dir+"/a"), modeOf(dir+"/a/b"))
	}
}

func TestResolveFollowsLinksToNowhereAndEndsOnALoop(t *testing.T) {
	dir := must(filepath.EvalSymlinks(t.TempDir()))
	check(t, errors.Join(os.Symlink("b", dir+"/a"), os.Symlink(dir+"/absent", dir+"/b"), os.Symlink("loop", dir+"/loop")))
	for name, want := range map[string]string{"/a": "/absent", "/absent": "/absent", "/loop": "/loop"} {
		if got := hostfs.Resolve(dir + name); got != dir+want {
			t.Errorf("%s: got %s", name, got)
		}
	}
}
