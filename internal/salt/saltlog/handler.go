package saltlog

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"brine/internal/salt/saltconf"
)

const timeLayout = "2006-01-02 15:04:05,000"

// Open returns a daemon's logger, which writes to stderr at log_level and to
// log_file at log_level_logfile, and the function that closes the file. The
// name, such as "brine.master", is on every line. Mistakes in those options go
// to config.Err. A failed write to one place does not stop the other.
func Open(config *saltconf.Config, name string, stderr io.Writer) (*slog.Logger, func() error, error) {
	consoleLevel := levelOption(config, "log_level", slog.LevelWarn)
	fileLevel := levelOption(config, "log_level_logfile", consoleLevel)
	console := NewHandler(stderr, name, consoleLevel)
	path := config.LogFile()
	if path == "" || fileLevel == LevelQuiet {
		return slog.New(console), func() error { return nil }, nil
	}
	file := &followedFile{path: path}
	if err := file.open(); err != nil {
		return nil, nil, fmt.Errorf("log_file: %w; set log_file or root_dir to a place that you can write", err)
	}
	return slog.New(slog.NewMultiHandler(NewHandler(file, name, fileLevel), console)), file.Close, nil
}

func levelOption(config *saltconf.Config, option string, fallback slog.Level) slog.Level {
	name := config.String(option, "")
	if name == "" {
		return fallback
	}
	level, err := ParseLevel(name)
	if err != nil {
		config.Failf(option, "%w", err)
		return fallback
	}
	return level
}

type handler struct {
	mu    *sync.Mutex
	out   io.Writer
	name  string
	least slog.Level
	group string
	attrs string
}

// NewHandler writes each record at or above least as one line, with its attributes as key=value:
//
//	2026-01-01 00:00:00,000 [name][ERROR   ][pid] text
func NewHandler(out io.Writer, name string, least slog.Level) slog.Handler {
	return handler{mu: new(sync.Mutex), out: out, name: name, least: least}
}

func (h handler) Enabled(_ context.Context, level slog.Level) bool { return level >= h.least }

func (h handler) WithGroup(name string) slog.Handler {
	h.group += name + "."
	return h
}

func (h handler) WithAttrs(attrs []slog.Attr) slog.Handler {
	for _, attr := range attrs {
		h.attrs += formatAttr(h.group, attr)
	}
	return h
}

// oneLine keeps text that a peer chose from passing for a log line of its own.
var oneLine = strings.NewReplacer("\n", `\n`, "\r", `\r`, "\x1b", `\x1b`)

// longestText bounds what a peer can make one line hold.
const longestText = 16 << 10

func (h handler) Handle(_ context.Context, record slog.Record) error {
	text := record.Message + h.attrs
	record.Attrs(func(attr slog.Attr) bool {
		text += formatAttr(h.group, attr)
		return true
	})
	if len(text) > longestText {
		text = fmt.Sprintf("%s... (%d bytes in all)", strings.ToValidUTF8(text[:longestText], ""), len(text))
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	_, err := fmt.Fprintf(h.out, "%s [%s][%-8s][%d] %s\n",
		record.Time.Format(timeLayout), h.name, levelName(record.Level), os.Getpid(), oneLine.Replace(text))
	return err
}

func formatAttr(group string, attr slog.Attr) string {
	v := attr.Value.Resolve()
	if v.Kind() == slog.KindGroup {
		if attr.Key != "" {
			group += attr.Key + "."
		}
		var all strings.Builder
		for _, member := range v.Group() {
			all.WriteString(formatAttr(group, member))
		}
		return all.String()
	}
	if attr.Key == "" {
		return ""
	}
	text := v.String()
	if text == "" || strings.ContainsFunc(text, func(r rune) bool { return r == ' ' || r == '"' || !unicode.IsPrint(r) }) {
		text = strconv.Quote(text)
	}
	return " " + group + attr.Key + "=" + text
}
