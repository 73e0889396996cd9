package schedule

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"brine/internal/py/value"
)

// moment is a date and time, or a time of every day, or of one day of the week.
type moment struct {
	at      time.Time
	dated   bool
	weekly  bool
	weekday time.Weekday
}

// parseMoment reads the usual few of the forms that Salt leaves to dateutil, in local time.
func parseMoment(v any) (m moment, err error) {
	// YAML reads a bare 17:00 as a number in base 60, which the error then shows.
	text := strings.ToUpper(strings.TrimSpace(value.Str(v)))
	first, rest, _ := strings.Cut(text, " ")
	for day := time.Sunday; day <= time.Saturday; day++ {
		if name := strings.ToUpper(day.String()); first == name || first == name[:3] {
			m.weekly, m.weekday, text = true, day, rest
		}
	}
	for _, date := range []string{"", "2006-01-02 ", "2006-01-02T"} {
		for _, clock := range []string{"15:04", "15:04:05", "3PM", "3 PM", "3:04PM", "3:04 PM", "3:04:05PM", "3:04:05 PM"} {
			m.dated = date != ""
			if m.at, err = time.ParseInLocation(date+clock, text, time.Local); err == nil && (!m.dated || !m.weekly) {
				return m, nil
			}
		}
	}
	return m, fmt.Errorf("%s is not a time such as '17:00', 'Monday 5:00pm' or '2030-01-31 17:00:00'", value.Repr(v))
}

// seenFrom is the moment as Salt reads it on some day: on that day, or the first fitting one after it.
func (m moment) seenFrom(day time.Time) time.Time {
	if m.dated {
		return m.at
	}
	ahead := 0
	if m.weekly {
		ahead = int(m.weekday-day.Weekday()+7) % 7
	}
	return time.Date(day.Year(), day.Month(), day.Day()+ahead, m.at.Hour(), m.at.Minute(), m.at.Second(), 0, time.Local)
}

// moments are the times of a when or a once.
type moments []moment

func parseMoments(v any) (all moments, err error) {
	items, listed := v.([]any)
	if !listed {
		items = []any{v}
	}
	for _, item := range items {
		m, err := parseMoment(item)
		if err != nil {
			return nil, err
		}
		all = append(all, m)
	}
	return all, nil
}

// Next is the earliest after now, or the zero time.
func (all moments) Next(now time.Time) (earliest time.Time) {
	for _, m := range all {
		due := m.seenFrom(now)
		if !due.After(now) {
			due = m.seenFrom(now.AddDate(0, 0, 1))
		}
		if due.After(now) && (earliest.IsZero() || due.Before(earliest)) {
			earliest = due
		}
	}
	return earliest
}

// window is when an entry may run. A bound that is not set is nil.
type window struct {
	after, until, start, end *moment
	invert                   bool
}

func (w *window) parseWindow(source *value.Map) error {
	var problems []error
	bound := func(from *value.Map, key string) *moment {
		if !from.Has(key) {
			return nil
		}
		m, err := parseMoment(from.Get(key))
		if err != nil {
			problems = append(problems, fmt.Errorf("%s: %w", key, err))
		}
		return &m
	}
	span, now := source.Map("range"), time.Now()
	*w = window{bound(source, "after"), bound(source, "until"), bound(span, "start"), bound(span, "end"), span.Bool("invert")}
	if len(problems) == 0 && source.Has("range") && (w.start == nil || w.end == nil || !w.end.seenFrom(now).After(w.start.seenFrom(now))) {
		return errors.New("range needs a start and an end, in that order")
	}
	return errors.Join(problems...)
}

// Allows reports whether after, until and range let the entry run now.
func (w *window) Allows(now time.Time) bool {
	switch {
	case w.after != nil && !now.After(w.after.seenFrom(now)), w.until != nil && !now.Before(w.until.seenFrom(now)):
		return false
	case w.start == nil:
		return true
	}
	return w.invert == (now.Before(w.start.seenFrom(now)) || now.After(w.end.seenFrom(now)))
}
