package swarm

import (
	"context"
	"testing"

	"brine/internal/salt/realsalt/salttest"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func patiently(t testing.TB) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), salttest.Patience)
	t.Cleanup(cancel)
	return ctx
}
