package master

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"brine/internal/py/value"
	"brine/master/internal/eauth"
	"brine/master/internal/jobs"
	"brine/master/internal/pattern"
	"brine/master/internal/targets"
)

// serveClear answers the requests of local clients and the API, which are not sealed.
func (m *Master) serveClear(c *call, load *value.Map) any {
	switch load.Text("cmd") {
	case "ping":
		return load
	case "publish":
		return m.servePublish(c, load)
	case "runner":
		return m.serveRunner(c, load)
	case "wheel":
		return m.serveWheel(c, load)
	case "mk_token":
		return m.makeToken(c, load)
	case "get_token":
		return m.eauth.Token(load.Text("token")).Copy()
	case "rm_token":
		return m.eauth.RemoveToken(load.Text("token"))
	}
	m.log.Warn("Refused an unknown clear command", "peer", c.Peer(), "cmd", fmt.Sprintf("%.100s", load.Text("cmd")))
	return value.NewMap()
}

func failure(name string, err error) *value.Map {
	return (&eauth.Refusal{Name: name, Message: err.Error()}).Reply()
}

func (m *Master) makeToken(c *call, load *value.Map) any {
	token, err := m.eauth.NewToken(load)
	if err != nil {
		m.report("Cannot store a token", err)
		return failure("SaltCacheError", errors.New("the master cannot store a token"))
	}
	if token == nil {
		m.log.Warn("Refused a login", "peer", c.Peer())
		return ""
	}
	return token
}

// callerGone is asked just before a clear request takes effect. A caller that
// has given up will ask again or report a failure, and either way must not find it done.
func (m *Master) callerGone(c *call) bool { return !m.quirks[publishForGoneCallers] && c.Gone() }

func (m *Master) servePublish(c *call, load *value.Map) any {
	caller, refusal := m.eauth.Authenticate(load.Map("kwargs"), load.Text("key"))
	if refusal != nil {
		m.log.Warn("Refused a publish", "peer", c.Peer(), "why", refusal)
		return (&eauth.Refusal{Name: "AuthenticationError", Message: "Authentication error occurred."}).Reply()
	}
	j, err := readJob(load)
	if err != nil {
		return failure("SaltInvocationError", err)
	}
	j.user, j.gone = cmp.Or(caller.Name, load.Text("user"), m.settings.user), func() bool { return m.callerGone(c) }
	nobody := "Master could not resolve minions for target " + value.Str(j.target.Expression)
	if err := m.resolve(&j); err != nil {
		m.log.Warn("Refused an invalid target", "user", j.user, "why", err)
		j.resolved, nobody = &targets.Result{}, nobody+": "+err.Error()
	}
	if m.banned(j) || !caller.Root && !m.permit(&j, caller.Permissions, "saltutil.find_job") {
		m.log.Warn("Refused a publish that its user may not make", "user", j.user, "fun", value.Str(j.function))
		return (&eauth.Refusal{Name: "AuthorizationError", Message: "Authorization error occurred."}).Reply()
	}
	result, err := m.publish(j)
	switch {
	case errors.Is(err, errCallerGone):
		m.log.Info("Dropped a publish whose caller has gone", "user", j.user, "fun", value.Str(j.function))
		return unanswered{}
	case err != nil:
		m.report("Cannot publish", err)
		return failure("PublishError", err)
	case result.jid == "":
		return value.NewMap("enc", "clear", "load", value.NewMap("jid", nil, "minions", []any{}, "error", nobody))
	}
	return value.NewMap("enc", "clear", "load", value.NewMap("jid", result.jid, "minions", result.Minions, "missing", result.Missing))
}

// readJob checks the shape of a publish, so that no minion is sent one that it would choke on.
func readJob(load *value.Map) (job, error) {
	options := load.Map("kwargs")
	j := job{
		function: load.Get("fun"), args: load.List("arg"), returner: load.Text("ret"), options: options,
		target: targets.Target{Expression: load.Get("tgt"), Kind: load.Text("tgt_type"), Delimiter: options.Text("delimiter")},
	}
	if load.Bool("jid") {
		j.jid = value.Str(load.Get("jid"))
	}
	functions, several := j.function.([]any)
	if !several {
		functions = []any{j.function}
	}
	unnamed := func(function any) bool { name, _ := function.(string); return name == "" }
	switch {
	case len(functions) == 0 || slices.ContainsFunc(functions, unnamed):
		return j, errors.New("fun must be the name of a function, or a list of names")
	case j.args == nil && load.Bool("arg"):
		return j, errors.New("arg must be a list")
	case several && len(j.args) != len(functions):
		return j, errors.New("a list of functions needs one list of arguments for each")
	case j.jid != "" && (!jobs.ValidJID(j.jid) || j.jid == jidWanted || j.jid == jidUncached):
		return j, fmt.Errorf("%.200q cannot be a jid", j.jid)
	}
	return j, nil
}

// calls returns each function of a job, and its arguments.
func (j job) calls() (functions []string, args [][]any) {
	list, several := j.function.([]any)
	if !several {
		return []string{value.Str(j.function)}, [][]any{j.args}
	}
	for i, function := range list {
		own, _ := j.args[i].([]any)
		functions, args = append(functions, value.Str(function)), append(args, own)
	}
	return functions, args
}

// banned applies publisher_acl_blacklist, which binds root too.
func (m *Master) banned(j job) bool {
	functions, _ := j.calls()
	return pattern.AnyWhole(m.settings.bannedUsers, j.user) ||
		slices.ContainsFunc(functions, func(function string) bool { return pattern.AnyWhole(m.settings.bannedFunctions, function) })
}

// permit reports whether permissions allow every function of j; the function free needs only that there are some.
//
// Minions match a target themselves, and their grains may differ from what the
// master has seen. So a job that is allowed only on the minions foreseen goes to those by name.
func (m *Master) permit(j *job, permissions eauth.Permissions, free string) bool {
	covers := func(compound string) bool {
		ids, err := m.targets.Certain(targets.Target{Expression: compound, Kind: "compound"})
		allowed := make(map[string]bool, len(ids))
		for _, id := range ids {
			allowed[id] = true
		}
		return err == nil && !slices.ContainsFunc(j.resolved.Minions, func(id string) bool { return !allowed[id] })
	}
	least := eauth.Anywhere
	functions, args := j.calls()
	for i, function := range functions {
		if function != free || len(permissions) == 0 {
			least = min(least, permissions.ForJob(function, args[i], covers))
		}
	}
	if least == eauth.OnTheseMinions && !j.target.ByID() {
		j.target = targets.Target{Expression: value.From(j.resolved.Minions), Kind: "list"}
	}
	return least != eauth.Refused
}
