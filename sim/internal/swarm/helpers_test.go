package swarm

import (
	"context"
	"os"
	"slices"
	"strings"
	"testing"

	"brine/internal/realsalt/salttest"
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

// chosenReleases reads BRINE_TEST_RELEASES, which is "all" or versions with spaces between. It is nil if that is unset.
func chosenReleases() []string {
	chosen := os.Getenv("BRINE_TEST_RELEASES")
	if chosen == "all" {
		chosen = "2016.3.1 2017.7.2 2018.3.3 3003 3004.2 3005.1 3006.9 3006.30 3007.1 3007.14 3007.17 3008.3 3008.6"
	}
	return slices.Collect(strings.FieldsSeq(chosen))
}
