// Package exit names brine's exit codes and lets an error carry one.
package exit

import (
	"errors"
	"fmt"
)

// Code is a process exit status.
type Code int

// The codes that users script against.
const (
	Pass Code = iota
	Fail
	BadInput
	Inconclusive
	CouldNotRun
)

// Error ends the program with Code. Err is nil when all has been said already.
type Error struct {
	Code Code
	Err  error
}

func (e *Error) Error() string {
	if e.Err == nil {
		return fmt.Sprintf("exit status %d", e.Code)
	}
	return e.Err.Error()
}

func (e *Error) Unwrap() error { return e.Err }

// Badf reports a mistake in what the user gave: a file, a flag or their combination.
func Badf(format string, args ...any) error {
	return &Error{Code: BadInput, Err: fmt.Errorf(format, args...)}
}

// Silently ends the program with code and no further message.
func Silently(code Code) error {
	if code == Pass {
		return nil
	}
	return &Error{Code: code}
}

// CodeOf returns the code that err carries. Any other error means that brine could not run.
func CodeOf(err error) Code {
	if err == nil {
		return Pass
	}
	if coded, ok := errors.AsType[*Error](err); ok {
		return coded.Code
	}
	return CouldNotRun
}
