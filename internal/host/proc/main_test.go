package proc_test

import (
	"testing"

	"brine/cmd/reexec"
)

func TestMain(m *testing.M) {
	reexec.Serve()
	m.Run()
}
