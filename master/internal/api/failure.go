package api

import (
	"errors"
	"fmt"
	"net/http"

	"brine/internal/py/value"
	"brine/internal/salt/client"
)

// failure is an answer other than success. A 4xx or a 503 promises that the
// command did not run; a 504 says that it may have.
type failure struct {
	status  int
	message string
	// jid is the job that may have run.
	jid string
	// completed are the results of the request's earlier commands, which did run.
	completed []any
}

func (f *failure) Error() string { return f.message }

func failf(status int, format string, args ...any) error {
	return &failure{status: status, message: fmt.Sprintf(format, args...)}
}

func badRequest(format string, args ...any) error {
	return failf(http.StatusBadRequest, format, args...)
}

func failureOf(err error) *failure {
	if known, ok := errors.AsType[*failure](err); ok {
		return known
	}
	f := &failure{status: http.StatusInternalServerError, message: err.Error()}
	switch refusal, refused := errors.AsType[*client.Refusal](err); {
	case refused && refusal.Denied():
		f.status, f.message = http.StatusUnauthorized, refusal.Message
	case errors.Is(err, client.ErrUnreachable), refused && mastersOwnFault(refusal):
		f.status = http.StatusServiceUnavailable
	case client.NothingRan(err):
		f.status = http.StatusBadRequest
	case errors.Is(err, client.ErrUnknown):
		f.status = http.StatusGatewayTimeout
	}
	return f
}

// mastersOwnFault reports a sound request that the master had no means or room to carry out.
func mastersOwnFault(refusal *client.Refusal) bool {
	return refusal.Name == "PublishError" || refusal.Name == "SaltRunnerError"
}

// aboutJob names the job in an error that leaves its outcome open, so that the caller can look it up.
func aboutJob(jid string, err error) error {
	if !errors.Is(err, client.ErrUnknown) {
		return err
	}
	f := failureOf(err)
	f.jid = jid
	return f
}

func (f *failure) body() *value.Map {
	body := value.NewMap("status", f.status, "return", f.message)
	if f.jid != "" {
		body.Set("jid", f.jid)
	}
	if len(f.completed) > 0 {
		body.Set("completed", f.completed)
	}
	return body
}
