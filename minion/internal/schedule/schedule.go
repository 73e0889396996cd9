// Package schedule reads Salt's schedule option and says when each entry is due.
package schedule

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/robfig/cron/v3"

	"brine/internal/py/saltyaml"
	"brine/internal/py/value"
)

const (
	maxEntries  = 1000
	maxInterval = 100 * 365 * 24 * time.Hour
)

// Entry is one scheduled job.
type Entry struct {
	Name     string
	Function string
	// Arg is the arguments as a publish carries them.
	Arg      []any
	Metadata *value.Map
	// MaxRunning is how many of its runs may overlap.
	MaxRunning int
	// ReturnJID is what its returns have for a jid, "req" or "nocache", and empty if it sends none.
	ReturnJID string
	// Source is the entry as it was written.
	Source *value.Map

	window
	every              time.Duration
	calendar           cron.Schedule // Set unless every is.
	runOnStart         bool
	splayMin, splayMax time.Duration
}

// Parse returns the enabled entries, and an error that names each one it had to leave out.
func Parse(schedule *value.Map) ([]*Entry, error) {
	if enabled, set := schedule.Lookup("enabled"); set && !value.Truthy(enabled) {
		return nil, nil
	}
	if schedule.Len() > maxEntries {
		return nil, fmt.Errorf("a schedule may have %d entries, and this one has %d", maxEntries, schedule.Len())
	}
	var entries []*Entry
	var problems []error
	for name, item := range schedule.Named() {
		source, _ := item.(*value.Map)
		if enabled, set := source.Lookup("enabled"); name == "enabled" || (set && !value.Truthy(enabled)) {
			continue
		}
		entry, err := parseEntry(name, source)
		if err != nil {
			problems = append(problems, fmt.Errorf("entry %q: %w", name, err))
			continue
		}
		entries = append(entries, entry)
	}
	return entries, errors.Join(problems...)
}

func parseEntry(name string, source *value.Map) (*Entry, error) {
	known := []string{"function", "name", "enabled", "args", "kwargs", "metadata", "maxrunning", "return_job", "jid_include",
		"seconds", "minutes", "hours", "days", "cron", "when", "once", "run_on_start", "splay", "after", "until", "range"}
	for _, key := range source.Names() {
		if !slices.Contains(known, key) {
			return nil, fmt.Errorf("%s is not supported", key)
		}
	}
	entry := &Entry{Name: name, Function: source.Text("function"), Metadata: source.Map("metadata"), MaxRunning: 1, ReturnJID: "req", Source: source}
	if entry.Function == "" {
		return nil, errors.New("it needs a function")
	}
	if (source.Get("args") != nil && source.List("args") == nil) || (source.Get("kwargs") != nil && source.Map("kwargs") == nil) {
		return nil, errors.New("args must be a list, and kwargs a mapping")
	}
	entry.Arg = saltyaml.JoinArgs(source.List("args"), source.Map("kwargs"))
	if source.Has("maxrunning") {
		most, _ := source.Int("maxrunning")
		if entry.MaxRunning = int(most); most < 1 {
			return nil, errors.New("maxrunning must be a whole number from 1")
		}
	}
	if returns, set := source.Lookup("return_job"); set && !value.Truthy(returns) {
		entry.ReturnJID = ""
	} else if returns == "nocache" {
		entry.ReturnJID = "nocache"
	}
	return entry, errors.Join(entry.parseTiming(source), entry.parseSplay(source.Get("splay")), entry.parseWindow(source))
}

func (e *Entry) parseTiming(source *value.Map) (err error) {
	for key, unit := range map[string]time.Duration{"seconds": time.Second, "minutes": time.Minute, "hours": time.Hour, "days": 24 * time.Hour} {
		part, ok := duration(source.Get(key), unit)
		if !ok {
			return fmt.Errorf("%s must be a number from 0, of less than a century", key)
		}
		e.every += part
	}
	e.runOnStart = source.Bool("run_on_start")
	calendars := slices.DeleteFunc([]string{"cron", "when", "once"}, func(key string) bool { return !source.Has(key) })
	switch {
	case e.every > 0 && len(calendars) == 0:
		e.every = max(e.every, time.Second)
		e.runOnStart = e.runOnStart || !source.Has("run_on_start")
	case e.every > 0 || len(calendars) != 1:
		return errors.New("it needs exactly one of an interval, cron, when and once")
	default:
		if e.calendar, err = parseCalendar(calendars[0], source.Get(calendars[0])); err != nil {
			return fmt.Errorf("%s: %w", calendars[0], err)
		}
	}
	return nil
}

func parseCalendar(key string, v any) (cron.Schedule, error) {
	if key == "cron" {
		return cron.NewParser(cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow | cron.Descriptor).Parse("TZ=Local " + value.Str(v))
	}
	times, err := parseMoments(v)
	if key == "once" && (len(times) != 1 || !times[0].dated) {
		return nil, errors.New("it must look like 2030-01-31T17:00:00")
	}
	return times, err
}

func (e *Entry) parseSplay(splay any) error {
	var start any
	if span, ok := splay.(*value.Map); ok {
		start, splay = span.Get("start"), span.Get("end")
	}
	var startOK, endOK bool
	e.splayMin, startOK = duration(start, time.Second)
	e.splayMax, endOK = duration(splay, time.Second)
	if !startOK || !endOK || e.splayMax < e.splayMin {
		return errors.New("splay must be a number of seconds, or a start and an end in that order")
	}
	return nil
}

func duration(v any, unit time.Duration) (time.Duration, bool) {
	count, ok := v.(float64)
	if whole, isWhole := v.(int64); isWhole || v == nil {
		count, ok = float64(whole), true
	}
	length := count * float64(unit)
	return time.Duration(length), ok && length >= 0 && length < float64(maxInterval)
}

// Next returns how long after now the entry is due, or false if it never is again.
func (e *Entry) Next(now time.Time, first bool, random *rand.Rand) (time.Duration, bool) {
	splay := e.splayMin + time.Duration(random.Int64N(int64(e.splayMax-e.splayMin)+1))
	if first && e.runOnStart {
		return splay, true
	}
	if e.every > 0 {
		return e.every + splay, true
	}
	due := e.calendar.Next(now)
	return due.Sub(now) + splay, due.After(now)
}

// Frequency is how often the entry is due in a second. It is 0 for one that does not go on.
func (e *Entry) Frequency() float64 {
	if e.every > 0 {
		return 1 / (e.every + (e.splayMin+e.splayMax)/2).Seconds()
	}
	const sampled = 14
	first := e.calendar.Next(time.Now())
	last := first
	for range sampled {
		next := e.calendar.Next(last)
		if !next.After(last) {
			return 0
		}
		last = next
	}
	return sampled / last.Sub(first).Seconds()
}
