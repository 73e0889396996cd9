package pillar

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	"brine/internal/py/saltyaml"
	"brine/internal/py/shlex"
	"brine/internal/py/value"
	"brine/internal/salt/saltlog"
)

const (
	commandTimeout = 5 * time.Minute
	// pipeGrace is how long a command's children may keep its output open after it has ended.
	pipeGrace = 5 * time.Second
)

// plainID matches the ids that mean only themselves to a shell, however the
// command quotes "%s" and whatever it hands the id on to. No quoting of ours could promise that.
var plainID = regexp.MustCompile(`^[\pL\pN_][\pL\pN_.@:+-]*$`)

// jsonCommand runs without a shell and reads stderr too, as Salt's cmd_json does.
func jsonCommand(line string) (fetcher, error) {
	words, err := shlex.Words(line)
	if err == nil && len(words) == 0 {
		err = errors.New("the command is empty")
	}
	if err != nil {
		return nil, fmt.Errorf("cmd_json: %w", err)
	}
	parse := func(output []byte) (any, error) { return saltyaml.ParseJSON(string(output)) }
	return command{words: words, withStderr: true, parse: parse}.fetch, nil
}

func yamlCommand(line string) (fetcher, error) {
	parse := func(output []byte) (any, error) { return saltyaml.Load("", output) }
	return command{words: []string{"/bin/sh", "-c", line}, parse: parse}.fetch, nil
}

type command struct {
	words      []string
	withStderr bool
	parse      func([]byte) (any, error)
}

func (c command) fetch(b *build) (*value.Map, error) {
	words := slices.Clone(c.words)
	for i, word := range words {
		if strings.Contains(word, "%s") && !plainID.MatchString(b.request.ID) {
			return nil, errors.New("the minion id is not safe to put in a command; use letters, digits and _ . @ : + -")
		}
		words[i] = strings.ReplaceAll(word, "%s", b.request.ID)
	}
	ctx, cancel := context.WithTimeout(b.ctx, commandTimeout)
	defer cancel()
	output := &boundedOutput{}
	runErr := c.run(ctx, words, output)
	switch {
	case output.overflowed:
		return nil, errTooMuchOutput
	case ctx.Err() != nil:
		return nil, fmt.Errorf("the command did not finish: %w", ctx.Err())
	}
	result, err := c.parse(output.data)
	if err != nil || runErr != nil {
		// Salt only logs these, and uses whatever parses. The command and its output may hold secrets.
		b.log.Log(b.ctx, saltlog.LevelCritical, "The command of an external pillar failed, or its output failed to parse",
			"program", words[0], "minion", b.request.ID, "error", errors.Join(runErr, err))
	}
	data, isMap := result.(*value.Map)
	if !isMap && value.Truthy(result) {
		return nil, errors.New("the command's output is not a dictionary")
	}
	return data, nil
}

func (c command) run(ctx context.Context, words []string, output *boundedOutput) error {
	process := exec.CommandContext(ctx, words[0], words[1:]...)
	if process.Stdout = output; c.withStderr {
		process.Stderr = output
	}
	process.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	process.Cancel = func() error { return syscall.Kill(-process.Process.Pid, syscall.SIGKILL) }
	process.WaitDelay = pipeGrace
	return process.Run()
}

var errTooMuchOutput = fmt.Errorf("the command printed more than %d MiB", saltyaml.MaxBytes>>20)

type boundedOutput struct {
	data       []byte
	overflowed bool
}

func (o *boundedOutput) Write(p []byte) (int, error) {
	if len(o.data)+len(p) > saltyaml.MaxBytes {
		o.overflowed = true
		return 0, errTooMuchOutput
	}
	o.data = append(o.data, p...)
	return len(p), nil
}
