package client

import (
	"errors"
	"fmt"
	"strings"

	"brine/internal/py/value"
)

// Every error of a call is one of these or a *Refusal.
var (
	// ErrUnknown means that the master may or may not have acted on the request.
	ErrUnknown = errors.New("outcome unknown")
	// ErrUnreachable means that the request was never sent.
	ErrUnreachable = errors.New("cannot reach the master")
	// ErrInvalid means that the request was wrong, and so was not sent.
	ErrInvalid = errors.New("invalid request")
	// ErrNoMinions means that the target matched nothing, so nothing was published.
	ErrNoMinions = errors.New("no minions matched the target")
)

// Refusal is the master's answer that it will not carry out a request.
type Refusal struct {
	// Name is that of Salt's exception, such as AuthenticationError, or empty.
	Name    string
	Message string
}

func (r *Refusal) Error() string { return "the master refused: " + r.Message }

// Denied reports whether the credentials were wrong or did not permit the request.
func (r *Refusal) Denied() bool {
	return strings.HasSuffix(r.Name, "AuthenticationError") || r.Name == "AuthorizationError"
}

// NothingRan reports whether err proves that the request had no effect.
func NothingRan(err error) bool {
	_, refused := errors.AsType[*Refusal](err)
	return refused || errors.Is(err, ErrUnreachable) || errors.Is(err, ErrInvalid) || errors.Is(err, ErrNoMinions)
}

func badCredentials() error {
	return &Refusal{Name: "AuthenticationError", Message: "Authentication error occurred."}
}

// replyMap returns a reply that is a map and no refusal.
func replyMap(reply any) (*value.Map, error) {
	switch reply := reply.(type) {
	case *value.Map:
		if detail := reply.Map("error"); detail != nil {
			return nil, &Refusal{Name: detail.Text("name"), Message: value.Str(detail.Get("message"))}
		}
		if reply.Has("error") {
			return nil, &Refusal{Message: value.Str(reply.Get("error"))}
		}
		return reply, nil
	case string:
		if reply == "" { // How masters before 2018 deny any request, and all deny mk_token.
			return nil, badCredentials()
		}
		if reply == "bad load" {
			return nil, &Refusal{Message: reply}
		}
	}
	return nil, unexpected(reply)
}

// unexpected covers a master's report of an exception, which may have come after it acted.
func unexpected(reply any) error {
	return fmt.Errorf("%w: the master answered %.200s", ErrUnknown, value.Repr(reply))
}
