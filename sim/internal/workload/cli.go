package workload

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"brine/internal/host/proc"
	"brine/internal/py/value"
	"brine/internal/salt/client"
	"brine/sim/history"
)

const (
	// maxArgument stays under Linux's 128 KiB for one argument.
	maxArgument = 100 << 10
	maxOutput   = 256 << 20
)

func viaCLI(ctx context.Context, c *call) Ending {
	metadata, err := value.ToJSON(c.job.Metadata)
	if err != nil {
		return endingOf(err, history.Refused)
	}
	return c.runSalt(ctx, ReadReturns, "--show-jid", "--metadata="+string(metadata))
}

// runSalt runs the salt command, which prints one line of JSON for each minion.
func (c *call) runSalt(ctx context.Context, read func(printed string) (*value.Map, string), flags ...string) Ending {
	words, err := CommandLine(c.job, flags...)
	if err != nil {
		return endingOf(err, history.Refused)
	}
	spec, err := c.master.Command("salt", words...)
	if err != nil {
		return endingOf(err, history.Refused)
	}
	stdout, stderr := &output{call: c}, &output{}
	spec.Stdout, spec.Stderr = stdout, stderr
	err = proc.Run(ctx, spec)
	returns, remarks := read(stdout.kept.String())
	remarks = strings.TrimSpace(remarks + stderr.kept.String())
	_, exited := errors.AsType[proc.Exit](err)
	switch {
	case err != nil && !exited:
		return endingOf(err, history.Unknown)
	case returns.Len() == 0 && strings.Contains(remarks, "No minions matched"):
		return c.turnedDown(ctx, client.ErrNoMinions)
	case err != nil && len(c.leftOut(returns)) > 0:
		return c.turnedDown(ctx, fmt.Errorf("the salt command failed with %w: %.300s", err, remarks))
	}
	return c.shown(returns)
}

// targetFlags are those of the salt command, by type of target.
var targetFlags = map[string]string{
	"list": "-L", "compound": "-C", "pcre": "-E", "grain": "-G", "grain_pcre": "-P", "pillar": "-I", "pillar_pcre": "-J", "ipcidr": "-S", "nodegroup": "-N",
}

// CommandLine returns the arguments with which the salt command runs a job, for ReadReturns to read.
func CommandLine(job client.Job, flags ...string) ([]string, error) {
	words := append([]string{"--out=json", "--out-indent=-1"}, flags...)
	if job.Timeout > 0 {
		words = append(words, fmt.Sprint("--timeout=", wholeSeconds(job.Timeout)))
	}
	if flag := targetFlags[job.TargetType]; flag != "" {
		words = append(words, flag)
	}
	target := value.Str(job.Target)
	if ids, isList := job.Target.([]string); isList {
		target = strings.Join(ids, ",")
	}
	call, err := callWords(job)
	return slices.Concat(words, []string{"--", target}, call), err
}

// callWords are the function and its arguments.
func callWords(job client.Job) ([]string, error) {
	words := []string{job.Function}
	add := func(prefix string, arg any) error {
		text, isText := arg.(string)
		if !isText {
			encoded, err := value.ToJSON(arg)
			if err != nil {
				return err
			}
			text = string(encoded)
		}
		words = append(words, prefix+text)
		return nil
	}
	var problems []error
	for _, arg := range job.Args {
		problems = append(problems, add("", arg))
	}
	for name, arg := range job.Kwargs.Named() {
		problems = append(problems, add(name+"=", arg))
	}
	return words, errors.Join(problems...)
}

// ReadReturns separates the results from whatever else the command printed.
func ReadReturns(printed string) (returns *value.Map, remarks string) {
	returns = value.NewMap()
	var rest strings.Builder
	for line := range strings.Lines(printed) {
		parsed, err := value.ParseJSON([]byte(line))
		if results, isMap := parsed.(*value.Map); err == nil && isMap {
			returns.Update(results)
		} else {
			rest.WriteString(line)
		}
	}
	return returns, rest.String()
}

// output keeps what a command prints, up to a bound. If it has a call, it records the jid of a first line "jid: …".
type output struct {
	kept bytes.Buffer
	call *call
}

func (o *output) Write(data []byte) (int, error) {
	o.kept.Write(data[:min(len(data), maxOutput-o.kept.Len())])
	if line, _, whole := bytes.Cut(o.kept.Bytes()[:min(o.kept.Len(), 100)], []byte("\n")); whole && o.call != nil {
		if jid, ok := strings.CutPrefix(string(line), "jid: "); ok {
			o.call.published(strings.TrimSpace(jid))
		}
		o.call = nil
	}
	return len(data), nil
}
