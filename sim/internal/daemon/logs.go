package daemon

import (
	"bufio"
	"errors"
	"io"
	"log/slog"
	"os"
	"strings"
	"time"

	"brine/internal/event"
	"brine/internal/salt/saltlog"
	"brine/internal/wait"
	"brine/sim/history"
)

// maxEntry bounds one line, and one entry: what is longer is passed on in pieces.
const maxEntry = 64 << 10

const logPeriod = 200 * time.Millisecond

// followLog records the log's entries until stop is called.
func (d *Daemon) followLog() (stop func()) {
	_ = os.Remove(d.Log) // an earlier run's lines must not count against this one
	log := &logReader{path: d.Log, emit: func(text string, outcome history.Outcome) {
		text = strings.ReplaceAll(text, d.Secret, "(password)")
		d.Recorder.Record(&event.Logged{Subject: d.Subject, Daemon: d.Name, Text: text, Outcome: outcome})
		d.reportChildren(text)
	}}
	stopPolling := wait.Every(logPeriod, log.poll)
	return func() {
		stopPolling()
		log.finish()
	}
}

// A logReader follows a growing log, and passes on each entry that is a warning or
// worse, or is outside the log's format. An entry includes its later lines.
type logReader struct {
	path   string
	offset int64
	emit   func(text string, outcome history.Outcome)

	entry   strings.Builder
	outcome history.Outcome
	ignore  bool // the lines being read belong to an entry below warning
}

// poll reads what has been added. An entry is passed on when the next begins, or when
// the log has paused for one poll, since a traceback is written a line at a time.
func (l *logReader) poll() {
	if l.read(false) == 0 {
		l.finish()
	}
}

// finish passes on all that the log holds, an unfinished last line included.
func (l *logReader) finish() {
	l.read(true)
	l.flush()
}

func (l *logReader) read(unfinished bool) (lines int) {
	info, err := os.Stat(l.path)
	if err != nil || info.Size() <= l.offset {
		return 0
	}
	file, err := os.Open(l.path)
	if err != nil {
		return 0
	}
	defer file.Close()
	added := bufio.NewReaderSize(io.NewSectionReader(file, l.offset, info.Size()-l.offset), maxEntry)
	for ; ; lines++ {
		line, err := added.ReadSlice('\n')
		if len(line) == 0 || err != nil && !errors.Is(err, bufio.ErrBufferFull) && !unfinished {
			return lines
		}
		l.offset += int64(len(line))
		l.add(strings.TrimRight(string(line), "\r\n"))
	}
}

func (l *logReader) add(line string) {
	if parsed, ok := saltlog.Parse(line); ok {
		l.flush()
		l.ignore, line = parsed.Level < slog.LevelWarn, parsed.Text
		if parsed.Level >= slog.LevelError {
			l.outcome = history.Failed
		}
	} else if strings.HasPrefix(line, "Traceback (") || strings.HasPrefix(line, "Process ") {
		l.ignore = false
	}
	if l.ignore {
		return
	}
	if l.entry.Len() > maxEntry {
		l.flush()
	}
	l.entry.WriteString(line + "\n")
}

func (l *logReader) flush() {
	if text := strings.TrimSpace(l.entry.String()); text != "" {
		l.emit(text, l.outcome)
	}
	l.entry.Reset()
	l.ignore, l.outcome = false, ""
}
