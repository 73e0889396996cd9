package master

import (
	"context"
	"errors"
	"slices"
	"strings"

	"brine/internal/py/value"
	"brine/internal/salt/match"
	"brine/master/internal/jobs"
	"brine/master/internal/trust"
)

// Minions use these in place of a jid for jobs that they start themselves.
const (
	jidWanted   = "req"
	jidUncached = "nocache"
)

// takeReturn acknowledges a return only once it is in the job cache, and fires it only once.
func (m *Master) takeReturn(_ context.Context, request *trust.Request) (any, error) {
	id, load, jid := request.ID, request.Load, value.Str(request.Load.Get("jid"))
	if id == "" || !load.Has("return") || load.Get("jid") == nil || !jobs.ValidJID(jid) {
		m.log.Warn("Ignoring a return without a valid id, jid or result", "id", id)
		return nil, nil
	}
	first, err := true, error(nil)
	switch jid {
	case jidUncached:
	case jidWanted:
		// Only the nonce can tell a resend from another run of the same function.
		if request.Nonce != "" && !m.announced.Add(id, request.Nonce) && !m.quirks[fireEveryReturn] {
			return nil, nil
		}
		if jid, err = m.adopt(id, load); err != nil {
			m.report("Cannot record a minion's own job", err)
			jid = m.nextJID()
			load.Set("jid", jid)
		}
		fallthrough
	default:
		if first, err = m.jobs.SaveReturn(jid, id, load); err != nil {
			// With the disk full, listeners should still hear of it.
			first, err = m.announced.Add(id, jid), errors.Join(errUnacknowledged, err)
		} else {
			first = first && !m.announced.Has(id, jid)
		}
	}
	if first || m.quirks[fireEveryReturn] {
		m.fire("salt/job/"+jid+"/ret/"+id, load)
		m.fireFailedStates(jid, id, load)
		m.waiting.tell(jid, id, load.Get("return"))
	}
	return nil, err
}

// adopt gives a jid to a job that a minion ran by itself, as under salt-call.
func (m *Master) adopt(id string, load *value.Map) (string, error) {
	jid, err := m.newJID()
	if err != nil {
		return "", err
	}
	if !load.Has("arg") {
		load.Set("arg", load.List("fun_args"))
	}
	load.Set("jid", jid).Set("tgt_type", "glob").Set("tgt", id)
	return jid, m.jobs.Save(jid, load, []string{id}, load.Bool("nocache"))
}

// fireFailedStates adds the two events that Salt fires for each failed state of a run.
func (m *Master) fireFailedStates(jid, id string, load *value.Map) {
	function := load.Text("fun")
	if !load.Bool("retcode") || function != "state.highstate" && function != "state.sls" {
		return
	}
	for key, item := range load.Map("return").Named() {
		state, _ := item.(*value.Map)
		if state.Get("result") != false {
			continue
		}
		parts := strings.Split(key, "_|-")
		name := parts[0] + "." + parts[len(parts)-1]
		state = state.Copy().Set("retcode", load.Get("retcode"))
		m.relay(id, name, state)
		state.Update(value.NewMap("jid", jid, "id", id, "success", false, "return", "Error: "+name, "fun", function))
		if user, ok := load.Lookup("user"); ok {
			state.Set("user", user)
		}
		m.fire("salt/job/"+jid+"/sub/"+id+"/error/"+function, state)
	}
}

// relayEvents serves _minion_event, which holds one event or a list of them.
func (m *Master) relayEvents(id string, load *value.Map) (any, error) {
	if !load.Has("events") && load.Has("tag") && load.Has("data") {
		tag := value.Str(load.Get("tag"))
		if tag == "_salt_error" {
			m.log.Error("A minion reports an error", "id", id, "message", load.Map("data").Text("message"))
		}
		m.relay(id, tag, load)
	}
	for _, item := range load.List("events") {
		event, _ := item.(*value.Map)
		data, tag := event.Map("data"), event.Text("tag")
		if data == nil {
			data = event
		}
		if prefix := load.Text("pretag"); prefix != "" {
			m.relay(id, prefix+"/"+tag, data)
		}
		m.relay(id, tag, data)
	}
	return nil, nil
}

func (m *Master) relay(id, tag string, data *value.Map) {
	if forged(id, tag, data) {
		m.log.Warn("Dropped a minion's event that only the master may fire", "id", id, "tag", tag)
		return
	}
	m.fire(tag, data)
}

// forged reports whether a listener could take a minion's event for the master's word, or for another minion's.
func forged(id, tag string, data *value.Map) bool {
	reserved := []string{
		"", "*\n*", "key", "salt/key", "salt/auth", "salt/run/*", "salt/wheel/*", "salt/cloud/*", "salt/cluster/*", "syndic/*",
		"salt/job/*/new", "salt/job/*/publish", "salt/job/*/return", "salt/job/*/ret/*", "salt/job/*/error",
	}
	if slices.ContainsFunc(reserved, func(pattern string) bool { return match.Glob(pattern, tag) }) {
		return true
	}
	// Salt's client takes any event under a job's tag, or its bare jid, for a return or a list of targets.
	_, bareJID := jobs.StartTime(tag[:min(len(tag), 20)])
	aboutJob := bareJID || strings.HasPrefix(tag, "salt/job/")
	return aboutJob && (data.Has("minions") || data.Has("id") && data.Text("id") != id)
}
