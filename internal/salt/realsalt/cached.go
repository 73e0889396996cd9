package realsalt

import (
	"io/fs"
	"os"
	"path/filepath"

	"brine/internal/host/cachedir"
)

// Cached is a complete install in the cache.
type Cached struct {
	Dir string
	// Versions has no Salt if the folder holds the dependencies of checkouts.
	Versions    Versions
	Differences []string
	// Unusable says why Open would not use it as it is, or is "".
	Unusable string
}

// ListCached returns what the cache holds, with the installs that other versions of brine made at the end.
func ListCached() ([]Cached, error) {
	root, err := cachedir.Dir("salt")
	if err != nil {
		return nil, err
	}
	var current, others []Cached
	for _, pattern := range []string{"recipe-*/*/", "*/"} {
		markers, _ := fs.Glob(os.DirFS(root), pattern+completeMarker)
		for _, marker := range markers {
			env := &venv{dir: filepath.Join(root, filepath.Dir(marker))}
			note, runs := env.note()
			recorded, err := readRecord(env.dir, note)
			entry := Cached{Dir: env.dir, Versions: recorded.Versions, Differences: recorded.Differences}
			switch {
			case filepath.Base(filepath.Dir(env.dir)) != filepath.Base(saltShelf()):
				entry.Unusable = "another version of brine installed it"
				others = append(others, entry)
				continue
			case !runs:
				entry.Unusable = "its Python has gone"
			case err != nil:
				entry.Unusable = "it is damaged"
			}
			current = append(current, entry)
		}
	}
	return append(current, others...), nil
}
