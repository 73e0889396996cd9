// Package saltlog writes and reads log lines in Salt's format, so that one
// reader serves the logs of real and built-in daemons.
package saltlog

import (
	"errors"
	"log/slog"
	"strings"

	"brine/internal/suggest"
)

// Salt's levels that slog lacks.
const (
	LevelGarbage  = slog.LevelDebug - 8
	LevelTrace    = slog.LevelDebug - 4
	LevelProfile  = slog.LevelDebug + 2
	LevelCritical = slog.LevelError + 4
	LevelQuiet    = slog.LevelError + 100
)

// levels is in rising order.
var levels = []struct {
	name  string
	level slog.Level
}{
	{"all", LevelGarbage}, {"garbage", LevelGarbage}, {"trace", LevelTrace}, {"debug", slog.LevelDebug},
	{"profile", LevelProfile}, {"info", slog.LevelInfo}, {"warn", slog.LevelWarn}, {"warning", slog.LevelWarn},
	{"error", slog.LevelError}, {"critical", LevelCritical}, {"quiet", LevelQuiet},
}

// ParseLevel reads one of Salt's level names, in any letter case.
func ParseLevel(name string) (slog.Level, error) {
	var names []string
	for _, known := range levels {
		if strings.EqualFold(known.name, name) {
			return known.level, nil
		}
		names = append(names, known.name)
	}
	return 0, errors.New(suggest.Unknown("log level", name, names))
}

func levelName(level slog.Level) string {
	name := "garbage"
	for _, known := range levels {
		if known.level <= level {
			name = known.name
		}
	}
	return strings.ToUpper(name)
}
