package modules

import (
	"cmp"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"brine/internal/py/pycall"
	"brine/internal/py/value"
	"brine/minion/internal/command"
	"brine/minion/internal/hostfs"
)

func (s *session) shell(a pycall.Args) string {
	return cmp.Or(a.Text("shell"), s.host.Grains().Text("shell"), "/bin/sh")
}

// commandSpec reads all of cmd's arguments but the command itself.
func commandSpec(a pycall.Args) (spec command.Spec, err error) {
	spec = command.Spec{Dir: a.Text("cwd"), Stdin: a.Text("stdin"), MergeStderr: a.Bool("redirect_stderr")}
	if !a.Bool("stdin_raw_newlines") {
		spec.Stdin = strings.ReplaceAll(spec.Stdin, `\n`, "\n")
	}
	if spec.Timeout, err = a.Seconds("timeout"); err != nil {
		return spec, err
	}
	umask, err := hostfs.ParseMode(a.Get("umask"))
	if err != nil {
		return spec, pycall.Failf("Invalid umask: '%s'", a.Text("umask"))
	}
	if spec.Umask = fs.FileMode(umask.Bits()); a.Given("umask") && spec.Umask == 0 {
		return spec, pycall.Failf("Zero umask is not allowed.")
	}
	if spec.Env, err = commandEnv(a); err != nil {
		return spec, err
	}
	if a.Bool("runas") {
		if spec.User, err = become(a.Text("runas"), spec.Env); err != nil {
			return spec, err
		}
	}
	if spec.Dir == "" {
		if spec.Dir = hostfs.ExpandHome("~" + a.Text("runas")); !hostfs.IsDir(spec.Dir) {
			spec.Dir = "/"
		}
	}
	return spec, checkWorkingDir(spec.Dir)
}

func checkWorkingDir(dir string) error {
	if !filepath.IsAbs(dir) || !hostfs.IsDir(dir) {
		return pycall.Failf("Specified cwd '%s' either not absolute or does not exist", dir)
	}
	return nil
}

func inheritedEnv() map[string]string {
	env := map[string]string{}
	for _, pair := range os.Environ() {
		name, text, _ := strings.Cut(pair, "=")
		env[name] = text
	}
	// A child must not speak to systemd in the minion's name.
	delete(env, "NOTIFY_SOCKET")
	return env
}

func commandEnv(a pycall.Args) (map[string]string, error) {
	env := inheritedEnv()
	if a.Bool("clean_env") {
		clear(env)
	}
	if a.Bool("reset_system_locale") {
		env["LANGUAGE"] = "C"
		for category := range strings.FieldsSeq("CTYPE NUMERIC TIME COLLATE MONETARY MESSAGES PAPER NAME ADDRESS TELEPHONE MEASUREMENT IDENTIFICATION") {
			env["LC_"+category] = "C"
		}
	}
	for _, item := range a.List("env") {
		variables, ok := item.(*value.Map)
		if !ok {
			return nil, pycall.Invalidf("Invalidly-formatted 'env' parameter. See documentation.")
		}
		for name, v := range variables.Named() {
			if env[name] = value.Str(v); v == nil {
				env[name] = ""
			}
		}
	}
	if a.Bool("prepend_path") {
		env["PATH"] = strings.TrimSuffix(a.Text("prepend_path")+":"+env["PATH"], ":")
	}
	return env, nil
}

// become returns the credential of the named user, or nil if that is the
// minion's own, and puts the user's name and home in env.
func become(name string, env map[string]string) (*syscall.Credential, error) {
	account, err := user.Lookup(name)
	if err != nil {
		return nil, pycall.Failf("User '%s' is not available", name)
	}
	env["USER"], env["LOGNAME"], env["HOME"] = name, name, account.HomeDir
	credential := &syscall.Credential{Uid: idNumber(account.Uid), Gid: idNumber(account.Gid)}
	if int(credential.Uid) == os.Geteuid() {
		return nil, nil
	}
	groups, err := account.GroupIds()
	for _, group := range groups {
		credential.Groups = append(credential.Groups, idNumber(group))
	}
	return credential, err
}

// idNumber reads an id from the user database, which holds only numbers on Unix.
func idNumber(id string) uint32 {
	n, _ := strconv.ParseUint(id, 10, 32)
	return uint32(n)
}
