package jobs

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"brine/internal/py/value"
	"brine/internal/salt/realsalt/salttest"
)

func mustSave(t *testing.T, cache *Cache, id string, load *value.Map, wantFirst bool) {
	t.Helper()
	if first, err := cache.SaveReturn("1", id, load); err != nil || first != wantFirst {
		t.Fatalf("the return of %s: first is %v, and the error %v", id, first, err)
	}
}

// fillLargeJob stores returns of which most are alike, and some of those are links.
func fillLargeJob(t *testing.T, cache *Cache) *value.Map {
	t.Helper()
	unusual := []*value.Map{
		value.NewMap("return", false, "out", "nested"), value.NewMap("return", true), value.NewMap("return", true, "retcode", 1, "out", "nested"),
	}
	want := value.NewMap()
	for i := range manyAlike + 200 {
		id, load := fmt.Sprint("web-", i), value.NewMap("return", true, "out", "nested")
		if i%50 == 0 {
			load = unusual[i%len(unusual)]
		}
		mustSave(t, cache, id, load, true)
		want.Set(id, load)
	}
	if last, err := os.Lstat(filepath.Join(cache.path("1"), fmt.Sprint("web-", want.Len()-1))); err != nil || last.Mode()&fs.ModeSymlink == 0 {
		t.Fatalf("the last return is not a link: %v", err)
	}
	return want
}

func TestEachMinionOfALargeJobKeepsItsOwnFirstReturn(t *testing.T) {
	dir := t.TempDir()
	cache := open(t, dir)
	want := fillLargeJob(t, cache)
	for _, id := range []string{"web-0", "web-1", fmt.Sprint("web-", want.Len()-1)} {
		mustSave(t, cache, id, value.NewMap("return", true, "out", "nested"), false)
		mustSave(t, cache, id, value.NewMap("return", "another"), false)
	}
	if got, err := open(t, dir).Returns("1"); err != nil || !value.Equal(got, want) {
		t.Errorf("the cache holds %d returns of %d, or other ones: %v", got.Len(), want.Len(), err)
	}
}

func TestNoReturnLinksToOneThatHasGone(t *testing.T) {
	cache := open(t, t.TempDir())
	usual := fillLargeJob(t, cache).Map("web-1")
	if err := os.RemoveAll(cache.path("1")); err != nil {
		t.Fatal(err)
	}
	if err := cache.Save("1", value.NewMap("fun", "test.ping"), nil, false); err != nil {
		t.Fatal(err)
	}
	mustSave(t, cache, "late", usual, true)
	if got, err := cache.Returns("1"); err != nil || !value.Equal(got, value.NewMap("late", usual)) {
		t.Errorf("the cache holds %v, %v", got, err)
	}
}

func TestSaltReadsAndRemovesALargeJob(t *testing.T) {
	dir := t.TempDir()
	cache := open(t, filepath.Join(dir, "jobs"))
	want := fillLargeJob(t, cache)
	answer := salttest.Ask(t, "testdata/read_cache.py", []string{dir})[0]
	if got, err := value.ParseJSON([]byte(answer.Text)); err != nil || !value.Equal(got, want) {
		t.Errorf("Salt read %.300v: %v", answer, err)
	}
	if left, err := cache.List(); err != nil || len(left) > 0 {
		t.Errorf("Salt left %v: %v", left, err)
	}
}
