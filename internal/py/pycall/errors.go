package pycall

import (
	"errors"
	"fmt"
)

// Kind is the class of a Salt exception, which decides how a minion words its answer.
type Kind int

// The kinds of error. Any error that is not an *Error counts as Unexpected.
const (
	Unexpected Kind = iota
	// Failed is CommandExecutionError: the function could not do its work.
	Failed
	// Invalid is SaltInvocationError: an argument makes no sense.
	Invalid
	// Mismatched is TypeError: the arguments do not fit the signature.
	Mismatched
	// Missing means that there is no such function.
	Missing
)

// Error is an error in Salt's words.
type Error struct {
	Kind    Kind
	Message string
}

func (e *Error) Error() string { return e.Message }

// Errorf returns an error of the given kind.
func Errorf(kind Kind, format string, args ...any) error {
	return &Error{kind, fmt.Sprintf(format, args...)}
}

// Failf reports that a function could not do its work.
func Failf(format string, args ...any) error { return Errorf(Failed, format, args...) }

// Invalidf reports an argument that makes no sense.
func Invalidf(format string, args ...any) error { return Errorf(Invalid, format, args...) }

// KindOf classifies err.
func KindOf(err error) Kind {
	if known, ok := errors.AsType[*Error](err); ok {
		return known.Kind
	}
	return Unexpected
}
