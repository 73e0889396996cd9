package state

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"brine/minion/internal/filecache"
	"brine/minion/internal/hostfs"
)

// strays lists what clean would remove from the state's folder: all but the paths
// in own, those that exclude_pat matches, and those of the file states that it requires.
func (c call) strays(own []string) ([]string, error) {
	if !hostfs.IsDir(c.name) {
		return nil, nil
	}
	filter, err := filecache.NewFilter(nil, c.Texts("exclude_pat"))
	if err != nil {
		return nil, err
	}
	required, err := c.requiredPaths()
	if err != nil {
		return nil, err
	}
	kept := map[string]bool{}
	keep := func(path string) {
		for ; !kept[path]; path = filepath.Dir(path) {
			kept[path] = true
		}
	}
	for _, path := range append(required, own...) {
		keep(path)
	}
	var found []string
	err = walk(c.name, func(path string, _ fs.DirEntry) {
		if relative, _ := filepath.Rel(c.name, path); !filter.Admits(relative) {
			keep(path)
		}
		found = append(found, path)
	})
	var strays []string
	for _, path := range found {
		if !kept[path] {
			strays = append(strays, path)
		}
	}
	return strays, err
}

func (c call) requiredPaths() ([]string, error) {
	var paths []string
	for _, need := range c.chunk.Needs {
		if need.Kind != "require" || need.Chunk.Module != "file" {
			continue
		}
		other, err := c.prepare(c.ctx, need.Chunk)
		if err != nil {
			return nil, err
		}
		other.name = filepath.Clean(hostfs.ExpandHome(other.name))
		paths = append(paths, other.name)
		if !hostfs.IsDir(other.name) || !strings.HasPrefix(other.name+"/", c.name+"/") {
			continue
		}
		inside, err := other.contents()
		if err != nil {
			return nil, err
		}
		paths = append(paths, inside...)
	}
	return paths, nil
}

// contents lists what a state on a folder answers for.
func (c call) contents() (paths []string, err error) {
	if c.chunk.Function == "recurse" {
		tree, err := c.listTree()
		return tree.paths(c.name), err
	}
	err = walk(c.name, func(path string, _ fs.DirEntry) { paths = append(paths, path) })
	return paths, err
}

// removeAll returns the paths that it removed, without those that went with their folder.
func removeAll(paths []string) ([]string, error) {
	var removed []string
	for _, path := range paths {
		if _, err := os.Lstat(path); os.IsNotExist(err) {
			continue
		}
		if err := os.RemoveAll(path); err != nil {
			return removed, err
		}
		removed = append(removed, path)
	}
	return removed, nil
}
