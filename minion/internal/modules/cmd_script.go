package modules

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"

	"brine/internal/py/pycall"
	"brine/internal/py/value"
	"brine/minion/internal/hostfs"
	"brine/minion/internal/job"
)

func cmdScript(s *session, a pycall.Args) (any, error) {
	arguments, err := scriptArguments(a)
	if err != nil {
		return nil, err
	}
	if a.Bool("cwd") {
		if err := checkWorkingDir(a.Text("cwd")); err != nil {
			return nil, err
		}
	}
	source, err := s.source(a.Text("source"), a)
	if err != nil {
		return nil, err
	}
	variables, err := a.Map("context")
	if err != nil {
		return nil, err
	}
	text, err := s.fetchText(source, a.Text("template"), variables)
	if errors.Is(err, job.ErrNotFound) {
		// Salt leaves the job's own retcode at 0 here.
		return value.NewMap("pid", 0, "retcode", 1, "stdout", "", "stderr", "", "cache_error", true), nil
	}
	if err != nil {
		return nil, err
	}
	path, err := writeScript(a.Text("cwd"), filepath.Ext(source.Path), text)
	defer os.Remove(path)
	if err == nil {
		_, err = hostfs.Perms{User: a.Get("runas"), Mode: "0500"}.Apply(path, false)
	}
	if err != nil {
		return nil, err
	}
	// The shell is there for a script without a "#!" line. It reads none of the arguments.
	argv := append([]string{s.shell(a), "-c", `exec "$0" "$@"`, path}, arguments...)
	return s.runCommand(argv, a.With("cmd", a.Get("source")))
}

func scriptArguments(a pycall.Args) ([]string, error) {
	if line, ok := a.Get("args").(string); ok {
		return words(line)
	}
	return a.Texts("args"), nil
}

func writeScript(dir, extension, text string) (string, error) {
	// A child forked while the file is open for writing would make running it fail as "text file busy".
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	file, err := os.CreateTemp(dir, "__salt.tmp.*"+extension)
	if err != nil {
		return "", err
	}
	_, err = file.WriteString(text)
	return file.Name(), errors.Join(err, file.Close())
}
