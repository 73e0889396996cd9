package modules

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"brine/internal/py/pycall"
	"brine/internal/py/value"
	"brine/minion/internal/filecache"
	"brine/minion/internal/hostfs"
	"brine/minion/internal/job"
)

func cpModule() module {
	const one, listing = "path, saltenv=None", "saltenv=None, prefix=''"
	return module{
		"cp.cache_dir":            {one + ", !include_empty=False, include_pat=None, exclude_pat=None", "Cache a folder of the file server.", onSource(nil, cpCacheDir)},
		"cp.cache_file":           {one, "Cache a file and return the path of the copy.", onSource(false, cpCacheFile)},
		"cp.cache_files":          {"paths, saltenv=None", "Cache several files and return the paths of the copies.", cpCacheFiles},
		"cp.envs":                 {"", "List the environments.", cpEnvs},
		"cp.get_dir":              {"path, dest, saltenv=None", "Copy a folder of the file server into dest.", onSource(nil, cpGetDir)},
		"cp.get_file":             {"path, dest, saltenv=None, makedirs=False", "Copy a file of the file server to dest.", onSource("", cpGetFile)},
		"cp.get_file_str":         {one, "Return the content of a file.", onSource(false, cpGetFileStr)},
		"cp.get_template":         {"path, dest, template='jinja', saltenv=None, makedirs=False, **kwargs", "Render a file to dest.", onSource("", cpGetTemplate)},
		"cp.get_url":              {"path, dest='', saltenv=None, makedirs=False, !source_hash=None", "Copy a salt:// URL to dest, or with dest=None return its content.", cpGetURL},
		"cp.hash_file":            {one, "Return the hash of a file.", onSource("", cpHashFile)},
		"cp.is_cached":            {one, "Return the path of a file's cached copy, or nothing.", onSource("", cpIsCached)},
		"cp.list_master":          {listing, "List the files of an environment.", cpListMaster},
		"cp.list_master_dirs":     {listing, "List the folders of an environment.", cpListDirs},
		"cp.list_master_symlinks": {listing, "Map the links of an environment to their targets.", cpListSymlinks},
		"cp.list_states":          {"saltenv=None", "List the SLS files of an environment.", cpListStates},
		"cp.stat_file":            {one + ", !octal=True", "Return the mode of a file.", onSource(nil, cpStatFile)},
	}
}

func (s *session) saltenv(a pycall.Args) string {
	return cmp.Or(a.Text("saltenv"), s.options().Text("saltenv"), "base")
}

func (s *session) source(url string, a pycall.Args) (filecache.Source, error) {
	return filecache.Parse(url, s.saltenv(a))
}

// onSource makes a function of the argument "path", which answers ifMissing when there is no such file.
func onSource(ifMissing any, do func(*session, filecache.Source, pycall.Args) (any, error)) handler {
	return func(s *session, a pycall.Args) (any, error) {
		source, err := s.source(a.Text("path"), a)
		if err != nil {
			return nil, err
		}
		result, err := do(s, source, a)
		if errors.Is(err, job.ErrNotFound) {
			return ifMissing, nil
		}
		return result, err
	}
}

// fetchText reads source, and renders it if engine is not empty.
func (s *session) fetchText(source filecache.Source, engine string, variables *value.Map) (string, error) {
	text, err := s.files().Read(s.ctx, source)
	if err != nil || engine == "" {
		return text, err
	}
	return s.Template(engine, text, source, variables)
}

func cpEnvs(s *session, _ pycall.Args) (any, error) { return s.host.Files().Envs(s.ctx) }

func cpListMaster(s *session, a pycall.Args) (any, error) {
	return s.files().List(s.ctx, s.saltenv(a), a.Text("prefix"))
}

func cpListDirs(s *session, a pycall.Args) (any, error) {
	return s.files().Dirs(s.ctx, s.saltenv(a), a.Text("prefix"))
}

func cpListSymlinks(s *session, a pycall.Args) (any, error) {
	return s.files().Symlinks(s.ctx, s.saltenv(a), a.Text("prefix"))
}

func cpListStates(s *session, a pycall.Args) (any, error) {
	return s.files().States(s.ctx, s.saltenv(a))
}

func cpCacheFile(s *session, source filecache.Source, _ pycall.Args) (any, error) {
	return s.files().Get(s.ctx, source)
}

func cpCacheFiles(s *session, a pycall.Args) (any, error) {
	paths := []any{}
	for _, url := range a.Split("paths") {
		path, err := onSource(false, cpCacheFile)(s, a.With("path", url))
		if err != nil {
			return nil, err
		}
		paths = append(paths, path)
	}
	return paths, nil
}

func cpGetURL(s *session, a pycall.Args) (any, error) {
	if a.Given("dest") {
		return onSource(false, cpGetFile)(s, a)
	}
	return onSource(false, cpGetFileStr)(s, a)
}

func cpGetFileStr(s *session, source filecache.Source, _ pycall.Args) (any, error) {
	return s.files().Read(s.ctx, source)
}

func cpIsCached(s *session, source filecache.Source, _ pycall.Args) (any, error) {
	if path, inside := s.files().Place(source); inside && hostfs.Exists(path) {
		return path, nil
	}
	return nil, job.ErrNotFound
}

func cpHashFile(s *session, source filecache.Source, _ pycall.Args) (result any, err error) {
	var sum string
	hashType := cmp.Or(s.options().Text("hash_type"), "sha256")
	if source.Local {
		sum, err = hostfs.Digest(hostfs.File(source.Path), hashType)
	} else {
		sum, hashType, err = s.files().Hash(s.ctx, source.Saltenv, source.Path)
	}
	return value.NewMap("hsum", sum, "hash_type", hashType), err
}

func cpStatFile(s *session, source filecache.Source, _ pycall.Args) (any, error) {
	stMode, err := s.files().StMode(s.ctx, source)
	return string(hostfs.ModeOf(stMode)), err
}

func cpGetFile(s *session, source filecache.Source, a pycall.Args) (any, error) {
	cached, err := s.files().Get(s.ctx, source)
	dest := a.Text("dest")
	if err != nil || dest == "" {
		return cached, err
	}
	if hostfs.IsDir(dest) || strings.HasSuffix(dest, "/") {
		dest = filepath.Join(dest, filepath.Base(source.Path))
	}
	if !hostfs.IsDir(filepath.Dir(dest)) && !a.Bool("makedirs") {
		return false, nil
	}
	return dest, place(dest, hostfs.File(cached), 0o666)
}

func cpGetTemplate(s *session, source filecache.Source, a pycall.Args) (any, error) {
	text, err := s.fetchText(source, a.Text("template"), a.Extra.Update(a.Extra.Map("context")))
	dest := a.Text("dest")
	if err != nil || !hostfs.IsDir(filepath.Dir(dest)) && !a.Bool("makedirs") {
		return "", err
	}
	return dest, place(dest, hostfs.Text(text), 0o600)
}

// place writes a file, through any link, and makes its folder.
func place(dest string, content hostfs.Content, perm os.FileMode) error {
	if dest = hostfs.Resolve(dest); hostfs.Exists(dest) && !hostfs.IsFile(dest) {
		return pycall.Failf("%s exists and is not a regular file", dest)
	}
	if err := os.MkdirAll(filepath.Dir(dest), 0o777); err != nil {
		return err
	}
	return hostfs.Replace(dest, content, perm)
}

func cpCacheDir(s *session, source filecache.Source, a pycall.Args) (any, error) {
	filter, err := filecache.NewFilter(a.Texts("include_pat"), a.Texts("exclude_pat"))
	if err != nil {
		return nil, err
	}
	names, err := filecache.Below(s.ctx, s.files().List, source)
	var paths []string
	for _, name := range names {
		if file := source.Join(name); filter.Admits(file.Path) {
			path, err := s.files().Get(s.ctx, file)
			if err != nil {
				return nil, err
			}
			paths = append(paths, path)
		}
	}
	return paths, err
}

func cpGetDir(s *session, source filecache.Source, a pycall.Args) (any, error) {
	files, filesErr := filecache.Below(s.ctx, s.files().List, source)
	empty, emptyErr := filecache.Below(s.ctx, s.files().EmptyDirs, source)
	if err := errors.Join(filesErr, emptyErr); err != nil {
		return nil, err
	}
	var paths []string
	for i, name := range slices.Concat(files, empty) {
		dest := filepath.Join(a.Text("dest"), filepath.Base(source.Path), name)
		var err error
		if i < len(files) {
			_, err = cpGetFile(s, source.Join(name), a.With("dest", dest).With("makedirs", true))
		} else {
			err = os.MkdirAll(dest, 0o777)
		}
		if err != nil {
			return nil, err
		}
		paths = append(paths, dest)
	}
	slices.Sort(paths)
	return paths, nil
}
