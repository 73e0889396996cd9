package check

import (
	"slices"
	"strings"

	"brine/internal/event"
)

// maxStacks bounds the stacks that are kept, and shownStacks those of one violation.
const maxStacks, shownStacks = 2000, 3

// stacks are what processes were caught doing.
type stacks []*event.Caught

func (s *stacks) observe(e event.Event) {
	if caught, ok := e.(*event.Caught); ok && len(*s) < maxStacks {
		*s = append(*s, caught)
	}
}

// of has the first stack of each process that is concerned.
func (s stacks) of(concerned func(*event.Caught) bool) string {
	var pids []int64
	var texts []string
	for _, caught := range s {
		if len(texts) < shownStacks && concerned(caught) && !slices.Contains(pids, caught.PID) {
			pids, texts = append(pids, caught.PID), append(texts, caught.Stack)
		}
	}
	return strings.Join(texts, "\n")
}

// explain gives a stack to the examples that stand for a violation.
func (f *finding) explain(v violation, stack string) {
	for i, example := range f.Examples {
		if example.AtSeconds == v.at.Seconds() && example.Minion == v.minion && example.Submission == v.submission {
			f.Examples[i].Stack = stack
		}
	}
}
