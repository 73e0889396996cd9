// Package fileserver answers minions' requests for files in the shapes of Salt's roots backend.
package fileserver

import (
	"bytes"
	"compress/gzip"
	"errors"
	"strings"

	"brine/internal/py/value"
	"brine/internal/salt/roots"
)

// Server serves a set of roots. Each method takes a request's load.
type Server struct {
	Roots    *roots.Roots
	HashType string
	// ChunkSize is file_buffer_size.
	ChunkSize int
}

// Commands returns the methods by the names of their requests.
func (s Server) Commands() map[string]func(load *value.Map) (any, error) {
	return map[string]func(*value.Map) (any, error){
		"_file_envs":           func(*value.Map) (any, error) { return value.From(s.Roots.Envs()), nil },
		"_file_find":           s.describe,
		"_file_hash":           s.hash,
		"_file_hash_and_stat":  s.hashAndStat,
		"_serve_file":          s.serve,
		"_file_list":           s.lister(func(l roots.Listing) any { return l.Files }),
		"_dir_list":            s.lister(func(l roots.Listing) any { return l.Dirs }),
		"_file_list_emptydirs": s.lister(func(l roots.Listing) any { return l.EmptyDirs }),
		"_symlink_list":        s.lister(func(l roots.Listing) any { return l.Links }),
	}
}

func environment(load *value.Map) string {
	if name := load.Get("saltenv"); name != nil {
		return value.Str(name)
	}
	return "base"
}

// find reads a path as Salt does: "?saltenv=dev" picks the environment, unless a leading "|" escapes it.
func (s Server) find(load *value.Map) (roots.File, bool) {
	env := environment(load)
	path, escaped := strings.CutPrefix(load.Text("path"), "|")
	if !escaped {
		var query string
		path, query, _ = strings.Cut(path, "?")
		for parameter := range strings.SplitSeq(query, "&") {
			if name, ok := strings.CutPrefix(parameter, "saltenv="); ok {
				env = name
			}
		}
	}
	return s.Roots.Find(env, path)
}

func (s Server) describe(load *value.Map) (any, error) {
	file, ok := s.find(load)
	if !ok {
		return value.NewMap("path", "", "rel", ""), nil
	}
	return value.NewMap("path", file.Path, "rel", file.Rel, "stat", file.Stat(), "back", "roots"), nil
}

func (s Server) hash(load *value.Map) (any, error) {
	file, ok := s.find(load)
	if !ok {
		return "", nil
	}
	return s.digest(file)
}

func (s Server) hashAndStat(load *value.Map) (any, error) {
	file, ok := s.find(load)
	if !ok {
		return []any{"", nil}, nil
	}
	digest, err := s.digest(file)
	return []any{digest, file.Stat()}, err
}

func (s Server) digest(file roots.File) (any, error) {
	sum, err := s.Roots.Hash(file, s.HashType)
	return value.NewMap("hash_type", s.HashType, "hsum", sum), err
}

func (s Server) serve(load *value.Map) (any, error) {
	file, found := s.find(load)
	offset, ok := load.Int("loc")
	if !found || !ok || offset < 0 {
		return value.NewMap("data", "", "dest", ""), nil
	}
	data, err := file.Chunk(offset, s.ChunkSize)
	reply := value.NewMap("data", string(data), "dest", file.Rel)
	if err != nil || !load.Bool("gzip") || len(data) == 0 {
		return reply, err
	}
	level, _ := load.Int("gzip")
	var packed bytes.Buffer
	writer, _ := gzip.NewWriterLevel(&packed, int(min(max(level, gzip.BestSpeed), gzip.BestCompression)))
	_, err = writer.Write(data)
	err = errors.Join(err, writer.Close())
	return reply.Set("data", packed.String()).Set("gzip", load.Get("gzip")), err
}

func (s Server) lister(pick func(roots.Listing) any) func(*value.Map) (any, error) {
	return func(load *value.Map) (any, error) {
		listing, err := s.Roots.List(environment(load), load.Text("prefix"))
		return value.From(pick(listing)), err
	}
}
