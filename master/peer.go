package master

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"brine/internal/host/atomicfile"
	"brine/internal/py/saltyaml"
	"brine/internal/py/value"
	"brine/master/internal/jobs"
	"brine/master/internal/pattern"
	"brine/master/internal/trust"
)

// publishAuthDir holds a file for each job that a minion published, with its id.
func (m *Master) publishAuthDir() string { return filepath.Join(m.settings.cacheDir, "publish_auth") }

// publishForPeer serves publish.publish, within the option peer. A refusal is an empty map.
func (m *Master) publishForPeer(id string, load *value.Map) (any, error) {
	j, err := m.readPeerJob(id, load)
	if err != nil {
		m.log.Warn("Refused a minion's publish", "id", id, "why", err)
		return value.NewMap(), nil
	}
	result, err := m.publish(j)
	if err != nil || result.jid == "" {
		return value.NewMap(), err
	}
	if err := os.MkdirAll(m.publishAuthDir(), 0o750); err != nil {
		return nil, err
	}
	err = atomicfile.Write(filepath.Join(m.publishAuthDir(), result.jid), []byte(id), 0o600)
	return value.NewMap("jid", result.jid, "minions", result.Minions), err
}

func (m *Master) readPeerJob(id string, load *value.Map) (job, error) {
	parse := func(words []any) []any {
		return saltyaml.JoinArgs(saltyaml.ParseArgs(words, load.Strings("no_parse")...))
	}
	// Only these fields are the minion's to choose.
	request := value.NewMap("fun", load.Get("fun"), "arg", parse(load.List("arg")), "tgt", load.Get("tgt"),
		"tgt_type", load.Get("tgt_type"), "ret", load.Get("ret"), "kwargs", value.NewMap("id", id))
	if names := strings.Split(load.Text("fun"), ","); len(names) > 1 {
		var args []any
		for _, line := range load.Strings("arg") {
			args = append(args, saltyaml.JoinArgs(saltyaml.ParseArgs(strings.Fields(line))))
		}
		request.Set("fun", names).Set("arg", args)
	}
	j, err := readJob(request)
	if err != nil {
		return j, err
	}
	j.user = m.settings.user
	if err := j.target.CheckNoProbe(); err != nil {
		return j, err
	}
	if err := m.resolve(&j); err != nil {
		return j, err
	}
	functions, _ := j.calls()
	recursive := slices.ContainsFunc(functions, func(function string) bool { return strings.HasPrefix(function, "publish.") })
	if recursive || m.banned(j) || !m.permit(&j, pattern.Granted(m.settings.peer, id), "") {
		return j, errors.New("the option peer does not allow " + value.Str(j.function))
	}
	return j, nil
}

// returnsForPeer shows a minion the returns so far of a job that it published itself.
func (m *Master) returnsForPeer(id string, load *value.Map) (any, error) {
	shown, jid := value.NewMap(), value.Str(load.Get("jid"))
	if !jobs.ValidJID(jid) {
		return shown, nil
	}
	if publisher, _ := os.ReadFile(filepath.Join(m.publishAuthDir(), jid)); string(publisher) != id {
		return shown, nil
	}
	returns, err := m.jobs.Returns(jid)
	for _, minion := range returns.Names() {
		entry := value.NewMap("ret", returns.Map(minion).Get("return"))
		if out, ok := returns.Map(minion).Lookup("out"); ok {
			entry.Set("out", out)
		}
		shown.Set(minion, entry)
	}
	return shown, err
}

// runForPeer serves publish.runner, within the option peer_run.
func (m *Master) runForPeer(ctx context.Context, request *trust.Request) (any, error) {
	load := request.Load
	if !pattern.AnyPrefix(pattern.Granted(m.settings.peerRun, request.ID), load.Text("fun")) {
		m.log.Warn("Refused a runner that the option peer_run does not allow", "id", request.ID, "fun", load.Text("fun"))
		return value.NewMap(), nil
	}
	i := invocation{kind: runner, function: load.Text("fun"), user: m.settings.user, jid: m.nextJID()}
	i.args, i.kwargs = saltyaml.ParseArgs(load.List("arg"), load.Strings("no_parse")...)
	return m.invoke(ctx, i).Get("return"), nil
}
