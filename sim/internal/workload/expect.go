package workload

import (
	"regexp"
	"strings"

	"brine/internal/event"
	"brine/internal/py/value"
	"brine/scenarios"
	"brine/sim/history"
)

// rightResult is the check that judges what a workload expects.
const rightResult = "right-result"

// maxShown bounds a result in the history.
const maxShown = 300

// expectation is what the user says that a function gives.
type expectation struct {
	Result  any    `yaml:"result" doc:"The result. A map needs only the keys given here."`
	Matches string `yaml:"matches" doc:"A regular expression that is found in the result, as Python prints it."`
	Fails   bool   `yaml:"fails" doc:"The function is to fail. Otherwise it is to succeed."`

	pattern *regexp.Regexp
}

func (e *expectation) Validate(*scenarios.Scenario) (err error) {
	if e.pattern, err = regexp.Compile(e.Matches); err != nil {
		return &scenarios.KeyError{Key: "matches", Problem: err.Error()}
	}
	return nil
}

// stated is true once the scenario has the key, even with nothing in it.
func (e *expectation) stated() bool { return e.pattern != nil }

func (e *expectation) compares() []string {
	if e.stated() {
		return []string{rightResult}
	}
	return nil
}

// judge records the comparison, and reports whether the call counts as a success.
func (e *expectation) judge(recorder event.Recorder, function string, about event.Subject, result any, succeeded bool) bool {
	if !e.stated() {
		return succeeded
	}
	statuses := map[bool]string{true: "a success", false: "a failure"}
	shown := func(v any) string {
		text := recorder.Redact(value.Repr(v))
		return strings.ToValidUTF8(text[:min(len(text), maxShown)], "")
	}
	// A fault can keep a result from coming, but is no reason for another one.
	c := &event.Compared{Subject: about, Check: rightResult, Cause: "unexpected-result", What: "the result of " + function, Outcome: history.Failed}
	if about.Minion != "" {
		c.What += " on " + about.Minion
	}
	switch {
	case e.Result != nil && !includes(result, e.Result):
		c.Observed, c.Expected = shown(result), "one that is or includes "+shown(e.Result)
	case !e.pattern.MatchString(value.Str(result)):
		c.Observed, c.Expected = shown(result), "one that matches "+e.Matches
	case succeeded == e.Fails:
		c.Cause, c.Observed, c.Expected = "unexpected-status", statuses[succeeded]+", "+shown(result), statuses[!e.Fails]
	}
	recorder.Record(c)
	return c.Expected == ""
}

func includes(result, wanted any) bool {
	some, isMap := wanted.(*value.Map)
	all, alsoMap := result.(*value.Map)
	if !isMap || !alsoMap || some.Len() == 0 {
		return value.Equal(result, wanted)
	}
	for key, item := range some.Named() {
		if found, has := all.Lookup(key); !has || !includes(found, item) {
			return false
		}
	}
	return true
}
