package saltlog

import (
	"errors"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"brine/internal/py/value"
	"brine/internal/salt/saltconf"
)

func TestAPeersTextStaysOneBoundedLine(t *testing.T) {
	var out strings.Builder
	log := slog.New(NewHandler(&out, "test", slog.LevelWarn))
	log.Info("unseen")
	log.Warn("id a\n[ERROR   ] forged", "long", strings.Repeat("x", 1<<20))
	line, ok := Parse(out.String())
	if !ok || line.Level != slog.LevelWarn || !strings.HasPrefix(line.Text, `id a\n[ERROR   ] forged long=x`) || out.Len() > 2*longestText {
		t.Errorf("the log holds %d bytes: %.200q", out.Len(), out.String())
	}
}

func TestLinesOfSaltAreRead(t *testing.T) {
	for text, want := range map[string]Line{
		"[ERROR   ] Unpack failed\r\n":                                       {slog.LevelError, "Unpack failed"},
		"2026-01-01 00:00:00,123 [salt.minion      :1234][CRITICAL][77] [a]": {LevelCritical, "[a]"},
	} {
		if got, ok := Parse(text); !ok || got != want {
			t.Errorf("%q gave %v, %v", text, got, ok)
		}
	}
	if line, ok := Parse("Traceback (most recent call last):"); ok {
		t.Errorf("a traceback gave %v", line)
	}
}

func TestTheLogFollowsARotation(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "log")
	log, closeLog, err := Open(saltconf.FromMap(saltconf.Master, "", value.NewMap("root_dir", dir, "log_file", "log")), "test", io.Discard)
	if err != nil {
		t.Fatal(err)
	}
	log.Warn("before")
	moved := os.Rename(path, path+".1")
	log.Warn("after")
	if err := errors.Join(moved, closeLog()); err != nil {
		t.Fatal(err)
	}
	for file, want := range map[string]string{path + ".1": "before", path: "after"} {
		text, _ := os.ReadFile(file)
		if line, _ := Parse(string(text)); line.Text != want {
			t.Errorf("%s holds %q", file, text)
		}
	}
}
