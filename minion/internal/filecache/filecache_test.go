package filecache_test

import (
	"context"
	"errors"
	"io"
	"slices"
	"testing"

	"brine/minion/internal/filecache"
	"brine/minion/internal/hostfs"
	"brine/minion/internal/job"
)

// server announces the hash of one text and sends another, for any path.
type server struct {
	job.Files
	announced, sent string
	fetches         int
}

func (s *server) Hash(context.Context, string, string) (string, string, error) {
	sum, err := hostfs.Digest(hostfs.Text(s.announced), "sha256")
	return sum, "sha256", err
}

func (s *server) Fetch(_ context.Context, _, _ string, w io.Writer) error {
	s.fetches++
	_, err := io.WriteString(w, s.sent)
	return err
}

func TestACopyIsFetchedOnceAndSurvivesADamagedTransfer(t *testing.T) {
	files := &server{announced: "one", sent: "one"}
	cache, source := filecache.Cache{Files: files, Dir: t.TempDir()}, filecache.Source{Saltenv: "base", Path: "a/b"}
	for range 2 {
		if text, err := cache.Read(t.Context(), source); text != "one" || err != nil || files.fetches != 1 {
			t.Fatalf("got %q, %v after %d fetches", text, err, files.fetches)
		}
	}
	files.announced, files.sent = "two", "tw"
	if _, err := cache.Get(t.Context(), source); err == nil {
		t.Error("a short transfer was accepted")
	}
	path, _ := cache.Place(source)
	if text, _ := hostfs.Read(path); text != "one" {
		t.Errorf("the copy is now %q", text)
	}
}

func TestAFolderMayBecomeAFileAndBack(t *testing.T) {
	cache := filecache.Cache{Files: &server{announced: "x", sent: "x"}, Dir: t.TempDir()}
	for _, path := range []string{"a/b/c", "a", "a/b/c"} {
		if text, err := cache.Read(t.Context(), filecache.Source{Saltenv: "base", Path: path}); text != "x" || err != nil {
			t.Errorf("%s: got %q, %v", path, text, err)
		}
	}
}

func TestNoNameLeadsOutOfItsFolder(t *testing.T) {
	cache := filecache.Cache{Files: &server{}, Dir: t.TempDir()}
	for _, url := range []string{"salt://../x", "salt://x?saltenv=.."} {
		source, _ := filecache.Parse(url, "base")
		if _, err := cache.Get(t.Context(), source); !errors.Is(err, job.ErrNotFound) {
			t.Errorf("%s: got %v", url, err)
		}
	}
	list := func(context.Context, string, string) ([]string, error) {
		return []string{"site/a", "site/../b", "site2/c"}, nil
	}
	if names, _ := filecache.Below(t.Context(), list, filecache.Source{Path: "site"}); !slices.Equal(names, []string{"a"}) {
		t.Errorf("got %q", names)
	}
}
