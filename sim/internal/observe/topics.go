package observe

import (
	"context"
	"strings"
	"time"

	"brine/internal/event"
	"brine/internal/py/value"
	"brine/internal/salt/bus"
	"brine/internal/salt/match"
)

// presenceGap spaces the lists that are recorded. On TCP a master sends a whole one for each minion that connects.
const presenceGap = time.Second

// Topics are the events, beyond those of submissions, that checks want recorded.
type Topics struct {
	Counted  []Counted
	Presence bool
}

// Counted chooses events by a glob of their tag and, unless it is "", one of their fun. The drain waits for Least of them.
type Counted struct {
	Tag, Function string
	Least         int
}

func (c Counted) matches(heard *event.Heard) bool {
	return match.Glob(c.Tag, heard.Tag) && (c.Function == "" || match.Glob(c.Function, heard.Function))
}

// Watch has the topics recorded from now on.
func (l *Listener) Watch(topics Topics) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.topics, l.counts, l.listed = topics, make([]int, len(topics.Counted)), map[int]time.Duration{}
	for _, topic := range topics.Counted {
		l.recorder.Record(&event.Counting{Tag: topic.Tag, Function: topic.Function})
	}
}

func (l *Listener) takeTopics(master int, fired bus.Event) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if now := l.recorder.Now(); l.topics.Presence && fired.Tag == "salt/presence/present" && now-l.listed[master] >= presenceGap {
		l.listed[master] = now
		l.recorder.Record(&event.Present{Subject: event.Subject{Master: master}, Minions: fired.Data.Strings("present")})
	}
	heard, counted := &event.Heard{Subject: event.Subject{Master: master}, Tag: fired.Tag, Function: fired.Data.Text("fun")}, false
	for i, topic := range l.topics.Counted {
		if topic.matches(heard) {
			l.counts[i], counted = l.counts[i]+1, true
		}
	}
	if counted {
		heard.Minion = fired.Data.Text("id")
		l.recorder.Record(heard)
	}
}

// Step is a job's publish, or with a Minion that minion's return.
type Step struct{ Name, Minion string }

// maxSteps bounds what is kept for one word.
const maxSteps = 1 << 20

// following is what has been heard of one orchestration.
type following struct {
	steps []Step
	ended chan struct{}
}

// Follow keeps, in the bus's order, the events of each job whose first argument is the word, a dash and a name. The function
// returns them and stops, if need be after waiting for the end of the runner that has the word in its pillar.
func (l *Listener) Follow(word string) func(ctx context.Context, toEnd bool) (steps []Step, ended bool) {
	f := &following{ended: make(chan struct{}, 1)}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.followed[word] = f
	return func(ctx context.Context, toEnd bool) (_ []Step, ended bool) {
		if toEnd {
			select {
			case <-f.ended:
				ended = true
			case <-ctx.Done():
			}
		}
		l.mu.Lock()
		defer l.mu.Unlock()
		delete(l.followed, word)
		return f.steps, ended
	}
}

func (l *Listener) takeRunnerEnd(fired bus.Event) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, arg := range fired.Data.List("fun_args") {
		keywords, _ := arg.(*value.Map)
		if f := l.followed[keywords.Map("pillar").Text("word")]; f != nil && len(f.ended) == 0 {
			f.ended <- struct{}{}
		}
	}
}

func (l *Listener) takeStep(fired bus.Event) {
	args, minion := fired.Data.List("fun_args"), fired.Data.Text("id")
	if strings.HasSuffix(fired.Tag, "/new") {
		args, minion = fired.Data.List("arg"), ""
	} else if !strings.Contains(fired.Tag, "/ret/") {
		return
	}
	if len(args) == 0 {
		return
	}
	text, _ := args[0].(string)
	word, name, _ := strings.Cut(text, "-")
	l.mu.Lock()
	defer l.mu.Unlock()
	if f := l.followed[word]; f != nil && len(f.steps) < maxSteps {
		f.steps = append(f.steps, Step{name, minion})
	}
}
