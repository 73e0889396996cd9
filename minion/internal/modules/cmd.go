package modules

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"brine/internal/py/pycall"
	"brine/internal/py/shlex"
	"brine/internal/py/value"
	"brine/minion/internal/command"
	"brine/minion/internal/hostfs"
)

// The parameters that the functions share, in the runs in which Salt has them.
const (
	cmdWho     = "cwd=None, stdin=None, runas=None, !group=None, shell=None, python_shell=None, env=None, "
	cmdLogging = "umask=None, !output_encoding=None, output_loglevel='debug', !log_callback=None, hide_output=False, " +
		"timeout=None, reset_system_locale=True, "
	cmdByName = "*, !use_vt=False, !bg=False, prepend_path=None, success_retcodes=None, success_stdout=None, success_stderr=None"
	cmdLine   = "cmd, " + cmdWho + "clean_env=False, !template=None, rstrip=True, " + cmdLogging +
		"ignore_retcode=False, " + cmdByName + ", stdin_raw_newlines=False, redirect_stderr="
	cmdScriptSignature = "source, args=None, " + cmdWho + "template=None, " + cmdLogging + "saltenv=None, " + cmdByName + ", context=None"
)

func cmdModule() module {
	return module{
		"cmd.has_exec":       {"cmd", "Say whether a program is on the PATH.", cmdHasExec},
		"cmd.retcode":        {cmdLine + "True", "Run a command and return its exit status.", field("retcode", cmdRunAll)},
		"cmd.run":            {cmdLine + "True", "Run a command and return its output.", field("stdout", cmdRunAll)},
		"cmd.run_all":        {cmdLine + "False", "Run a command and return its pid, retcode, stdout and stderr.", cmdRunAll},
		"cmd.run_stderr":     {cmdLine + "False", "Run a command and return its stderr.", field("stderr", cmdRunAll)},
		"cmd.run_stdout":     {cmdLine + "False", "Run a command and return its stdout.", field("stdout", cmdRunAll)},
		"cmd.script":         {cmdScriptSignature, "Fetch a script, run it and return its pid, retcode, stdout and stderr.", cmdScript},
		"cmd.script_retcode": {cmdScriptSignature, "Fetch a script, run it and return its exit status.", field("retcode", cmdScript)},
		"cmd.shell":          {cmdLine + "True", "Run a command through a shell and return its output.", field("stdout", cmdShell)},
		"cmd.which":          {"cmd", "Return the path of a program, or None.", cmdWhich},
	}
}

// field makes a function that returns one entry of another's answer.
func field(name string, whole handler) handler {
	return func(s *session, a pycall.Args) (any, error) {
		answer, err := whole(s, a)
		entries, _ := answer.(*value.Map)
		return entries.Get(name), err
	}
}

func cmdWhich(_ *session, a pycall.Args) (any, error) {
	if path, _ := command.Find(a.Text("cmd"), inheritedEnv()["PATH"]); command.IsExecutable(path) {
		return path, nil
	}
	return nil, nil
}

func cmdHasExec(s *session, a pycall.Args) (any, error) {
	path, err := cmdWhich(s, a)
	return path != nil, err
}

func cmdShell(s *session, a pycall.Args) (any, error) {
	return cmdRunAll(s, a.With("python_shell", a.Get("python_shell") != false))
}

func cmdRunAll(s *session, a pycall.Args) (any, error) {
	argv, err := s.argv(a)
	if err != nil {
		return nil, err
	}
	return s.runCommand(argv, a)
}

// argv uses a shell by default only for a job's own function. A template has to ask for one, as in Salt.
func (s *session) argv(a pycall.Args) ([]string, error) {
	shell := s.shell(a)
	if !command.IsExecutable(shell) {
		return nil, pycall.Failf("The shell %s is not available", shell)
	}
	if _, isList := a.Get("cmd").([]any); isList {
		return a.Texts("cmd"), nil
	}
	if a.Bool("python_shell") || !a.Given("python_shell") && s.depth == 0 {
		return []string{shell, "-c", a.Text("cmd")}, nil
	}
	return words(a.Text("cmd"))
}

func words(line string) ([]string, error) {
	argv, err := shlex.Words(line)
	if err != nil {
		return nil, pycall.Invalidf("%v", err)
	}
	return argv, nil
}

func (s *session) runCommand(argv []string, a pycall.Args) (*value.Map, error) {
	spec, err := commandSpec(a)
	if err != nil {
		return nil, err
	}
	spec.Argv = argv
	ended, err := command.Run(s.ctx, spec)
	switch {
	case errors.Is(err, command.ErrTooMuchOutput):
		return nil, pycall.Failf("Command '%s' failed: %v", a.Text("cmd"), err)
	case err != nil:
		return nil, pycall.Failf("Unable to run command '%s', reason: %s", a.Text("cmd"), hostfs.Describe(err))
	case ended.TimedOut:
		// Salt leaves the job's own retcode at 0 here.
		message := fmt.Sprintf("%s : Timed out after %s seconds", a.Text("cmd"), a.Text("timeout"))
		return value.NewMap("stdout", message, "stderr", "", "retcode", 1, "pid", ended.PID), nil
	}
	if forgiven(ended, a) {
		ended.Retcode = 0
	}
	if !a.Bool("ignore_retcode") {
		s.retcode = ended.Retcode
	}
	return value.NewMap("pid", ended.PID, "retcode", ended.Retcode, "stdout", shown(ended.Stdout, a), "stderr", shown(ended.Stderr, a)), nil
}

func forgiven(ended command.Result, a pycall.Args) bool {
	holdsAny := func(output, argument string) bool {
		return slices.ContainsFunc(a.Split(argument), func(text string) bool { return strings.Contains(output, text) })
	}
	return slices.Contains(a.Split("success_retcodes"), fmt.Sprint(ended.Retcode)) ||
		holdsAny(ended.Stdout, "success_stdout") || holdsAny(ended.Stderr, "success_stderr")
}

func shown(output string, a pycall.Args) string {
	if a.Bool("hide_output") {
		return ""
	}
	// Mapping turns each byte that is not UTF-8 into U+FFFD.
	output = strings.Map(func(r rune) rune { return r }, output)
	if a.Get("rstrip") == false {
		return output
	}
	return strings.TrimRightFunc(output, unicode.IsSpace)
}
