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
	Options
	minions map[string]bool
	groups  map[string][]string
	// renders has, for each minion, when it had its pillar rendered other than by a state run or its start.
	renders map[string][]time.Time
	mine    mineUpdates
	sawMine bool
	// functions are in the order of their first job.
	functions []*function
	byName    map[identity]*function
	byJID     map[string]published
	began     time.Time
	unnamed   int

	events, jobs, returns, unasked, rendered int
	unreadable, orphaned, trimmed            int
}

// function is the jobs that call one function.
type function struct {
	called
	jobs            []job
	times, sizes    sample
	returns, failed int
}

// identity tells functions apart, also those that have no name to write.
type identity struct {
	called
	secret string
}

type job struct {
	at      time.Time
	targets int
	audience
}

// audience is the groups that a job's minions are in, and whether they started it by themselves.
type audience struct {
	groups  string
	unasked bool
}

type published struct {
	function *function
	at       time.Time
}

func newTraffic(options Options) *traffic {
	return &traffic{
		Options: options, minions: map[string]bool{}, groups: map[string][]string{}, renders: map[string][]time.Time{},
		byName: map[identity]*function{}, byJID: map[string]published{},
	}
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
	if t.jobs+t.rendered >= maxJobs || t.jobs > 0 && at.Sub(t.began).Abs() > longestSpan {
		return errFull
	}
	t.events++
	switch parts := strings.SplitN(event.Tag, "/", 5); {
	case len(parts) == 4 && parts[0] == "salt" && parts[1] == "job" && parts[3] == "new":
		return t.takeJob(parts[2], at, event.Data)
	case len(parts) == 5 && parts[0] == "salt" && parts[1] == "job" && parts[3] == "ret":
		err := t.meet(parts[4])
		t.takeReturn(parts[2], parts[4], at, event)
		return err
	case len(parts) == 3 && parts[0] == "minion" && parts[1] == "refresh":
		t.renders[parts[2]], t.rendered = append(t.renders[parts[2]], at), t.rendered+1
		return t.meet(parts[2])
	case len(parts) == 4 && parts[0] == "salt" && parts[1] == "minion" && parts[3] == "start":
		t.claimRender(parts[2])
	case event.Tag == "salt/auth" && event.Data.Text("act") == "accept":
		return t.meet(event.Data.Text("id"))
	case event.Tag == "salt/presence/present":
		return t.meet(event.Data.Strings("present")...)
	}
	return nil
}

// claimRender takes off a minion's last pillar, which the replay of what it did then will fetch again.
func (t *traffic) claimRender(id string) {
	if last := len(t.renders[id]) - 1; last >= 0 {
		t.renders[id], t.rendered = t.renders[id][:last], t.rendered-1
	}
}

func (t *traffic) takeJob(jid string, at time.Time, data *value.Map) error {
	targets := data.Strings("minions")
	if len(targets) == 0 {
		return nil
	}
	err := t.meet(targets...)
	f := t.function(data.Text("fun"), data.List("arg"))
	t.addJob(f, job{at, len(targets), audience{groups: t.groupsOf(targets...)}})
	t.byJID[jid] = published{f, at}
	return err
}

func (t *traffic) addJob(f *function, j job) {
	f.jobs = append(f.jobs, j)
	if t.jobs++; t.jobs == 1 || j.at.Before(t.began) {
		t.began = j.at
	}
}

func (t *traffic) function(name string, arg []any) *function {
	id := identity{called: calledIn(name, arg, t.KeepFunctions)}
	if id.name == "" {
		id.secret = name
	}
	if t.byName[id] == nil && len(t.functions) >= maxFunctions {
		id = identity{called: calledIn(name, arg, false)}
	}
	if t.byName[id] == nil {
		f := &function{called: id.called}
		if f.name == "" {
			t.unnamed++
			f.name = fmt.Sprint("other-", t.unnamed)
		}
		t.byName[id], t.functions = f, append(t.functions, f)
	}
	return t.byName[id]
}

func (t *traffic) takeReturn(jid, minion string, at time.Time, event bus.Event) {
	data := event.Data
	cause, heard := t.byJID[jid]
	// The master makes a minion the target of what it returns unasked, as from salt-call.
	if !heard && (data.Has("schedule") || data.Text("tgt") == minion) {
		seconds, _ := statesTook(data.Map("return"))
		cause, heard = published{t.function(data.Text("fun"), data.List("fun_args")), at.Add(-time.Duration(seconds * float64(time.Second)))}, true
		t.addJob(cause.function, job{cause.at, 1, audience{t.groupsOf(minion), true}})
		t.unasked++
	}
	if !heard {
		t.orphaned++
		return
	}
	f := cause.function
	if f.appliesStates() {
		t.claimRender(minion)
	}
	t.returns++
	f.returns++
	took := max(at.Sub(cause.at).Seconds(), 0)
	if own, told := statesTook(data.Map("return")); told && f.appliesStates() {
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
	case !failed || f.appliesStates():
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
	if t.unasked+t.rendered+len(t.mine.times) > 0 {
		lines = append(lines, fmt.Sprintf("The minions started %d of the jobs by themselves, and had %d further pillars rendered and %d mine updates stored.", t.unasked, t.rendered, len(t.mine.times)))
	}
	if !t.sawMine {
		lines = append(lines, "Left out: mine updates, which bring no event; only --master-config shows them.")
	}
	for _, left := range []struct {
		count int
		what  string
	}{
		{t.unreadable, "events that could not be read"},
		{t.orphaned, "returns whose publish was not heard"},
		{t.trimmed, "sizes of returns that the master trimmed"},
	} {
		if left.count > 0 {
			lines = append(lines, fmt.Sprintf("Left out: %d %s.", left.count, left.what))
		}
	}
	return lines
}
