package check

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"time"
)

// Command is a check of the user's own. It is run elsewhere, so that checks stay functions of the history and of nothing else.
type Command struct {
	Run     string        `yaml:"run" required:"" doc:"A shell command. It reads the history on stdin, and prints its answer as JSON."`
	Name    string        `yaml:"name" doc:"Names it in the text of what it finds."`
	Timeout time.Duration `yaml:"timeout" min:"1s" max:"24h" doc:"How long it may take."`

	answer  *commandAnswer
	problem error
}

type commandAnswer struct {
	Examined   *int64
	Undecided  string
	Violations []struct {
		Text, Cause, Minion, JID string
		Submission               int64
		At                       time.Duration
	}
}

// Commands lists what it runs.
func (c Command) Commands() []string { return []string{c.Run} }

// Answered returns the check with what its command printed, or with why that failed.
func (c Command) Answered(printed []byte, failure error) *Command {
	if c.problem = failure; failure != nil {
		return &c
	}
	// A key that is misspelt must not read as no violations.
	decoder := json.NewDecoder(bytes.NewReader(printed))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&c.answer); err != nil {
		c.problem = fmt.Errorf("its answer cannot be read: %w", err)
	} else if c.answer == nil || c.answer.Examined == nil || *c.answer.Examined < 0 || decoder.More() {
		c.problem = errors.New(`its answer must be one object, such as {"examined": 10, "violations": []}`)
	}
	return &c
}

func (c Command) start(_ *facts, found *finding) examination {
	return examination{unit: "items", finish: func() {
		who := cmp.Or(c.Name, "the command")
		if c.problem != nil {
			found.doubt(fmt.Sprintf("%s gave no verdict: %.500s", who, c.problem.Error()))
			return
		} else if c.answer == nil {
			found.doubt(who + " was not run; give --allow-code")
			return
		}
		if found.Examined = *c.answer.Examined; c.answer.Undecided != "" {
			found.doubt(fmt.Sprintf("%s says: %.500s", who, c.answer.Undecided))
		}
		for _, v := range c.answer.Violations {
			found.violated(violation{v.At, v.Submission, v.Minion, v.JID, fmt.Sprintf("%.60s", cmp.Or(v.Cause, c.Name, "violation"))}, "%s says: %.500s", who, v.Text)
		}
	}}
}
