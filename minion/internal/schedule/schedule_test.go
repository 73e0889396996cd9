package schedule_test

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"brine/internal/py/saltyaml"
	"brine/internal/py/value"
	"brine/minion/internal/schedule"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func parseEntry(text string) ([]*schedule.Entry, error) {
	return schedule.Parse(value.NewMap("entry", must(saltyaml.Parse("", "{function: test.ping, "+text+"}"))))
}

func TestWindowsHoldAnEntryBack(t *testing.T) {
	noon := time.Date(2030, 1, 1, 12, 0, 0, 0, time.Local)
	for text, wanted := range map[string]bool{
		"after: '11:00'": true, "after: 1pm": false, "until: '2030-01-02 00:00'": true, "until: 2030-01-01 11:00:00": false,
		"range: {start: 8am, end: 5pm}": true, "range: {start: 1pm, end: 5pm}": false,
		"range: {start: 8am, end: 5pm, invert: True}": false, "range: {start: 1pm, end: 5pm, invert: True}": true,
	} {
		if must(parseEntry("seconds: 1, " + text))[0].Allows(noon) != wanted {
			t.Errorf("%s: allowed at noon should be %v", text, wanted)
		}
	}
}

func TestWhenScheduledJobsAreDue(t *testing.T) {
	now, random := time.Date(2030, 1, 1, 12, 0, 0, 0, time.Local), rand.New(rand.NewPCG(1, 1))
	const never = -1
	for text, wanted := range map[string][2]time.Duration{
		"minutes: 1, seconds: 30":                {0, 90 * time.Second},
		"hours: 1, run_on_start: False":          {time.Hour, time.Hour},
		"seconds: 10, splay: {start: 3, end: 3}": {3 * time.Second, 13 * time.Second},
		"cron: '15 * * * *'":                     {15 * time.Minute, 15 * time.Minute},
		"cron: '0 13 * * *', run_on_start: True": {0, time.Hour},
		"once: '2030-01-01T12:00:05'":            {5 * time.Second, 5 * time.Second},
		"when: [11:00am, 5:00pm]":                {5 * time.Hour, 5 * time.Hour},
		"when: '12:00'":                          {24 * time.Hour, 24 * time.Hour},
		"when: Wednesday 1pm":                    {25 * time.Hour, 25 * time.Hour},
		"when: tue 11:00":                        {167 * time.Hour, 167 * time.Hour},
		"once: '2029-01-01T12:00:00'":            {never, never},
	} {
		entry := must(parseEntry(text))[0]
		for i, first := range []bool{true, false} {
			delay, due := entry.Next(now, first, random)
			if !due {
				delay = never
			}
			if delay != wanted[i] {
				t.Errorf("%s, first %v: due in %v, not %v", text, first, delay, wanted[i])
			}
		}
	}
}

func TestABadScheduleEntryIsLeftOutAndNamed(t *testing.T) {
	for text, wanted := range map[string]string{
		"seconds: 1, returner: smtp": "returner", "seconds: -1": "seconds", "seconds: 1, cron: '* * * * *'": "exactly one",
		"cron: often": "cron", "once: noon": "once", "seconds: 1, maxrunning: 0": "maxrunning", "seconds: 1, args: a": "args",
		"seconds: 1, splay: {start: 2, end: 1}": "splay", "when: 17:00": "1020 is not a time", "when: 5pm, once: 5pm": "exactly one",
		"seconds: 1, range: {start: 5pm, end: 8am}": "range", "seconds: 1, until: later": "until",
	} {
		if entries, err := parseEntry(text); len(entries) > 0 || err == nil || !strings.Contains(err.Error(), wanted) {
			t.Errorf("%s: %v", text, err)
		}
	}
}
