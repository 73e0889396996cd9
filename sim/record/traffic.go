package record

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"brine/internal/py/value"
	"brine/internal/salt/bus"
	"brine/internal/wire/pack"
)

const (
	maxJobs    = 1_000_000
	maxMinions = 1_000_000
	// maxFunctions is how many are told apart. Any further ones count as one.
	maxFunctions = 100
	longestSpan  = 700 * time.Hour
)

var errFull = errors.New("a recording holds at most a million jobs, a million minions and 29 days")

// traffic is what has been heard.
type traffic struct {
	minions map[string]bool
	// functions are in the order of their first job.
	functions []*function
	byName    map[string]*function
	byJID     map[string]published
	began     time.Time
	unnamed   int

	events, jobs, returns         int
	unreadable, orphaned, trimmed int
}

// function is the jobs that call one function.
type function struct {
	// name is safe to write.
	name            string
	jobs            []job
	times, sizes    sample
	returns, failed int
}

type job struct {
	at      time.Time
	targets int
}

type published struct {
	function *function
	at       time.Time
}

func newTraffic() *traffic {
	return &traffic{minions: map[string]bool{}, byName: map[string]*function{}, byJID: map[string]published{}}
}

// listen returns why it could not go on.
func (t *traffic) listen(source bus.Source) error {
	for {
		event, err := source.Next()
		switch {
		case errors.Is(err, bus.ErrUndecodable):
			t.unreadable++
		case err != nil:
			return err
		default:
			if err := t.take(event); err != nil {
				return err
			}
		}
	}
}

// stampOf goes by the master's clock. Releases before 3008 leave out the zone, which is UTC.
func stampOf(event bus.Event) (time.Time, error) {
	return time.Parse("2006-01-02T15:04:05", strings.TrimSuffix(event.Data.Text("_stamp"), "+00:00"))
}

func (t *traffic) take(event bus.Event) error {
	at, err := stampOf(event)
	if err != nil {
		t.unreadable++
		return nil //nolint:nilerr // One bad event does not end a recording.
	}
	if t.jobs >= maxJobs || t.jobs > 0 && at.Sub(t.began).Abs() > longestSpan {
		return errFull
	}
	t.events++
	switch parts := strings.SplitN(event.Tag, "/", 5); {
	case len(parts) == 4 && parts[0] == "salt" && parts[1] == "job" && parts[3] == "new":
		return t.takeJob(parts[2], at, event.Data)
	case len(parts) == 5 && parts[0] == "salt" && parts[1] == "job" && parts[3] == "ret":
		t.takeReturn(parts[2], at, event)
		return t.meet(parts[4])
	case event.Tag == "salt/auth" && event.Data.Text("act") == "accept":
		return t.meet(event.Data.Text("id"))
	case event.Tag == "salt/presence/present":
		return t.meet(event.Data.Strings("present")...)
	}
	return nil
}

func (t *traffic) meet(ids ...string) error {
	for _, id := range ids {
		if len(t.minions) >= maxMinions && !t.minions[id] {
			return errFull
		}
		t.minions[id] = true
	}
	return nil
}

func (t *traffic) takeJob(jid string, at time.Time, data *value.Map) error {
	targets := data.Strings("minions")
	if len(targets) == 0 {
		return nil
	}
	f := t.function(data.Text("fun"))
	f.jobs = append(f.jobs, job{at, len(targets)})
	t.byJID[jid] = published{f, at}
	if t.jobs++; t.jobs == 1 || at.Before(t.began) {
		t.began = at
	}
	return t.meet(targets...)
}

func (t *traffic) function(called string) *function {
	name, known := knownName(called)
	if known {
		called = name
	} else if t.byName[called] == nil && len(t.functions) >= maxFunctions {
		called = ""
	}
	if t.byName[called] == nil {
		if !known {
			t.unnamed++
			name = fmt.Sprint("other-", t.unnamed)
		}
		t.byName[called] = &function{name: name}
		t.functions = append(t.functions, t.byName[called])
	}
	return t.byName[called]
}

func (t *traffic) takeReturn(jid string, at time.Time, event bus.Event) {
	job, heard := t.byJID[jid]
	if !heard {
		t.orphaned++
		return
	}
	f, data := job.function, event.Data
	t.returns++
	f.returns++
	took := max(at.Sub(job.at).Seconds(), 0)
	if own, told := statesTook(data.Map("return")); told && f.name == stateRun {
		took = min(took, own)
	}
	f.times.add(took)
	failed := data.Bool("retcode") || data.Has("success") && !data.Bool("success")
	if failed {
		f.failed++
	}
	switch {
	case event.Trimmed:
		t.trimmed++
	// Of simulated failures, only a state run's has the drawn size.
	case !failed || f.name == stateRun:
		f.sizes.add(float64(sizeOf(data.Get("return"))))
	}
}

// statesTook sums the times that a state run gives, in seconds. They leave out its waits
// for the master, which a replay makes again.
func statesTook(results *value.Map) (seconds float64, told bool) {
	for name := range results.Named() {
		// Old releases give text, such as "1.5 ms".
		text := strings.TrimSuffix(value.Str(results.Map(name).Get("duration")), " ms")
		if milliseconds, err := strconv.ParseFloat(text, 64); err == nil && milliseconds >= 0 {
			seconds, told = seconds+milliseconds/1000, true
		}
	}
	return seconds, told
}

// sizeOf is a text's length, or the size on the wire of anything else.
func sizeOf(returned any) int {
	if text, ok := returned.(string); ok {
		return len(text)
	}
	packed, _ := pack.Encode(returned) // It was decoded a moment ago.
	return len(packed)
}

func (t *traffic) summary() []string {
	lines := []string{fmt.Sprintf("Heard %d jobs and %d returns, of %d minions.", t.jobs, t.returns, len(t.minions))}
	for _, left := range []struct {
		count int
		what  string
	}{
		{t.unreadable, "events that could not be read"},
		{t.orphaned, "returns whose publish was not heard, such as those of schedules"},
		{t.trimmed, "sizes of returns that the master trimmed"},
	} {
		if left.count > 0 {
			lines = append(lines, fmt.Sprintf("Left out: %d %s.", left.count, left.what))
		}
	}
	return lines
}
