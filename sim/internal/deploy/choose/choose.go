// Package choose turns flags into a target. A new way to have masters is a package beside this one, and a case here.
package choose

import (
	"context"
	"io"

	"brine/sim/internal/deploy"
	"brine/sim/internal/deploy/attached"
	"brine/sim/internal/deploy/managed"
)

// Target validates the flags and installs the Salt that they name. What the user
// should know, then and while the target runs, is written to notices.
func Target(ctx context.Context, flags deploy.Flags, notices io.Writer) (deploy.Target, error) {
	switch err := flags.Validate(); {
	case err != nil:
		return nil, err
	case flags.Attached():
		return attached.Resolve(flags, notices)
	}
	return managed.Resolve(ctx, flags, notices)
}
