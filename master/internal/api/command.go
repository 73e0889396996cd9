package api

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"brine/internal/py/value"
	"brine/internal/salt/client"
)

const (
	maxCommands = 1000
	maxSeconds  = 365 * 24 * 60 * 60
)

// command is one item of a request's body, which Salt calls a lowstate chunk.
type command struct{ *value.Map }

func newCommand(pairs ...any) command { return command{value.NewMap(pairs...)} }

// commands reads the body: one map, or a list of them.
func (x *exchange) commands() ([]command, error) {
	body, err := x.body()
	if err != nil {
		return nil, err
	}
	items, isList := body.([]any)
	if !isList {
		items = []any{body}
	}
	var commands []command
	for _, item := range items {
		if low, _ := item.(*value.Map); low.Len() > 0 {
			commands = append(commands, command{low})
		}
	}
	if len(commands) == 0 || len(commands) < len(items) || len(commands) > maxCommands {
		return nil, badRequest("Lowstates must be a list of 1 to %d maps, or one map.", maxCommands)
	}
	return commands, nil
}

// text reads a field that YAML or JSON may have made a number.
func (c command) text(name string) string {
	if c.Get(name) == nil {
		return ""
	}
	return value.Str(c.Get(name))
}

// flag reads a boolean, which a form sends as text.
func (c command) flag(name string) bool {
	return c.Bool(name) && !strings.EqualFold(c.Text(name), "false") && c.Text(name) != "0"
}

func (c command) seconds(name string) (time.Duration, error) {
	if c.Get(name) == nil {
		return 0, nil
	}
	if seconds, err := strconv.ParseFloat(c.text(name), 64); err == nil && seconds >= 0 && seconds <= maxSeconds {
		return time.Duration(seconds * float64(time.Second)), nil
	}
	return 0, badRequest("%s must be a number of seconds, not %.60s.", name, value.Repr(c.Get(name)))
}

// arguments reads arg, of which one may stand without a list, and kwarg.
func (c command) arguments() (args []any, kwargs *value.Map, err error) {
	args, isList := c.Get("arg").([]any)
	if !isList && c.Get("arg") != nil {
		args = []any{c.Get("arg")}
	}
	if c.Map.Map("kwarg") == nil && c.Bool("kwarg") {
		return nil, nil, badRequest("kwarg must be a map.")
	}
	return args, c.Map.Map("kwarg"), nil
}

func (c command) credentials() client.Credentials {
	return client.Credentials{Token: c.text("token"), Eauth: c.text("eauth"), Username: c.text("username"), Password: c.text("password")}
}

// task is a command that has been checked. It returns the items that it adds to the answer.
type task func(ctx context.Context) ([]any, error)

// single makes a task of what adds one item.
func single(run func(ctx context.Context) (any, error)) task {
	return func(ctx context.Context) ([]any, error) {
		result, err := run(ctx)
		if err != nil {
			return nil, err
		}
		return []any{result}, nil
	}
}

// clients are the values of a command's client field.
func clients() map[string]func(*handler, command) (task, error) {
	return map[string]func(*handler, command) (task, error){
		"local":        (*handler).local,
		"local_async":  (*handler).localAsync,
		"local_batch":  (*handler).localBatch,
		"local_subset": (*handler).localSubset,
		"runner":       (*handler).runner,
		"runner_async": (*handler).runnerAsync,
		"wheel":        (*handler).wheel,
		"wheel_async":  (*handler).wheelAsync,
	}
}

func clientNames() []string { return slices.Sorted(maps.Keys(clients())) }

func (h *handler) prepare(x *exchange, low command) (task, error) {
	name, credentials := low.text("client"), low.credentials()
	prepare := clients()[name]
	switch {
	case prepare == nil:
		return nil, badRequest("Invalid client specified: '%.60s'. The clients are %s.", name, strings.Join(clientNames(), ", "))
	case !slices.Contains(h.enabled, name):
		return nil, badRequest("Client disabled: '%s'. Add to 'netapi_enable_clients' master config option to enable.", name)
	case credentials.Token == "" && credentials.Eauth == "":
		return nil, failf(http.StatusUnauthorized, "No authentication credentials given")
	case low.Text("fun") == "":
		return nil, badRequest("fun must name the function to run.")
	case credentials.Token == "":
		if err := h.checkAddress(x, credentials); err != nil {
			return nil, err
		}
	}
	return prepare(h, low)
}

// execute checks every command before it runs the first, and then runs them in turn.
func (h *handler) execute(x *exchange, commands ...command) ([]any, error) {
	tasks := make([]task, len(commands))
	for i, low := range commands {
		var err error
		if tasks[i], err = h.prepare(x, low); err != nil {
			return nil, err
		}
	}
	results := []any{}
	for _, run := range tasks {
		items, err := run(x.context())
		results = append(results, items...)
		if err != nil {
			f := failureOf(err)
			f.completed = results
			return nil, f
		}
	}
	return results, nil
}

// executeAs is execute with the token of the caller's session.
func (h *handler) executeAs(x *exchange, commands ...command) ([]any, error) {
	token, err := x.token()
	if err != nil {
		return nil, err
	}
	for _, low := range commands {
		low.Set("token", token)
	}
	return h.execute(x, commands...)
}
