package run

import (
	"strings"
	"testing"
)

func TestARunIsEndedBeforeItsMemoryIs(t *testing.T) {
	var ended error
	look := memoryGuard(1<<30, func(err error) { ended = err })
	if look(800 << 20); ended != nil {
		t.Errorf("with room left: %v", ended)
	}
	if look(1000 << 20); ended == nil || !strings.Contains(ended.Error(), "1000 MiB of the 1.0 GiB") {
		t.Errorf("near the limit: %v", ended)
	}
}
