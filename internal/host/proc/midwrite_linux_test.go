package proc_test

import (
	"context"
	"fmt"
	"os"
	"syscall"
	"testing"
	"time"

	"brine/internal/host/proc"
	"brine/internal/salt/realsalt/salttest"
)

func sizeOf(path string) int64 {
	info, err := os.Stat(path)
	if err != nil {
		return -1
	}
	return info.Size()
}

func TestAWriterIsSuspendedWithinOneWriteAndFinishesIt(t *testing.T) {
	dir := t.TempDir()
	tree := start(t, fmt.Sprintf(`i=0; while :; do i=$((i+1)); dd if=/dev/zero of='%s'/$i bs=10000 count=1 & sleep 0.1; done`, dir))
	var writer *proc.Writer
	salttest.Eventually(t, "a writer", func() bool {
		var err error
		if writer, err = tree.SuspendWriter(t.Context(), dir, 4096); err != nil {
			t.Fatal(err)
		}
		return writer != nil
	})
	before, _ := os.ReadDir(dir)
	salttest.Eventually(t, "the others to go on", func() bool {
		now, _ := os.ReadDir(dir)
		return len(now) > len(before)+1
	})
	if writer.Written != 4096 || sizeOf(writer.Path) != 4096 {
		t.Errorf("%+v has a file of %d bytes", writer, sizeOf(writer.Path))
	}
	if err := syscall.Kill(writer.PID, syscall.SIGCONT); err != nil {
		t.Fatal(err)
	}
	salttest.Eventually(t, "the file to be finished", func() bool { return sizeOf(writer.Path) == 10000 })
}

func TestATrapThatCatchesNobodyIsTakenAway(t *testing.T) {
	dir, tree := t.TempDir(), start(t, family)
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if writer, err := tree.SuspendWriter(ctx, dir, 4096); writer != nil || err != nil {
		t.Fatalf("got %+v, %v", writer, err)
	}
	salttest.WriteTree(t, dir, map[string]string{"late": "text"})
	sleepers(t, tree.Processes, false)
}
