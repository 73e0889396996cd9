package judge

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/HdrHistogram/hdrhistogram-go"

	"brine/internal/event"
	"brine/sim/history"
	"brine/sim/result"
)

// maxRequestClasses bounds the memory for a history with any number of commands and parts. Further ones count as others.
const maxRequestClasses = 4096

// The names of what has none of its own.
const (
	callers     = "(callers)"
	unknown     = "(unknown)"
	others      = "(others)"
	pillarPart  = "(pillar)"
	returnsPart = "(returns)"
	listsPart   = "(file lists)"
)

// requests sums up what the masters were asked.
type requests struct {
	groupOf map[string]string
	loading bool
	atStart int64
	classes map[requestClass]*result.RequestShare
	// waits are in microseconds, by class without its part.
	waits map[requestClass]*hdrhistogram.Histogram
	// lastPart has, for each minion in a state run, that of the last file that it asked about.
	lastPart map[string]string
	// publishing has when each job was sent whose jid is not yet known.
	publishing map[int64]time.Duration
}

type requestClass struct{ group, command, part string }

func newRequests(layout history.Layout) *requests {
	r := &requests{
		groupOf: map[string]string{}, classes: map[requestClass]*result.RequestShare{}, waits: map[requestClass]*hdrhistogram.Histogram{},
		lastPart: map[string]string{}, publishing: map[int64]time.Duration{},
	}
	for _, group := range layout.Groups {
		for _, id := range group.IDs {
			r.groupOf[id] = group.Name
		}
	}
	return r
}

func (r *requests) observe(e event.Event) {
	switch e := e.(type) {
	case *event.PhaseBegan:
		r.loading = e.Phase == history.PhaseLoad || e.Phase == history.PhaseDrain
	case *event.Sent:
		r.publishing[e.Submission] = e.At
	case *event.Published:
		if sent, known := r.publishing[e.Submission]; known {
			r.add(requestClass{callers, "publish", others}, e.At-sent, true)
		}
	case *event.Done:
		delete(r.publishing, e.Submission)
	case *event.Requested:
		if r.loading {
			r.add(requestClass{cmp.Or(r.groupOf[e.Minion], unknown), e.Command, r.partOf(e)}, e.Wait, e.Outcome != history.Unknown)
		} else if len(r.classes) == 0 {
			r.atStart++
		}
	}
}

// partOf lays a listing of the whole tree to the formula that was being rendered or applied.
func (r *requests) partOf(e *event.Requested) string {
	switch {
	case e.Part == "top" || e.Command == "_return":
		delete(r.lastPart, e.Minion)
		return cmp.Or(e.Part, returnsPart)
	case e.Part != "":
		r.lastPart[e.Minion] = e.Part
		return e.Part
	case e.Command == "_pillar":
		return pillarPart
	case slices.Contains([]string{"_file_list", "_dir_list", "_symlink_list", "_file_list_emptydirs"}, e.Command):
		// Those that look for custom modules follow the files in _modules and its like.
		if part := r.lastPart[e.Minion]; part != "" && part[0] != '_' {
			return part
		}
		return listsPart
	}
	return others
}

func (r *requests) add(class requestClass, wait time.Duration, answered bool) {
	if r.classes[class] == nil && len(r.classes) >= maxRequestClasses {
		class = requestClass{others, others, others}
	}
	share := r.classes[class]
	if share == nil {
		share = &result.RequestShare{}
		r.classes[class] = share
	}
	share.Count++
	share.WaitSeconds += wait.Seconds()
	if class.part = ""; !answered {
		share.Unanswered++
		return
	}
	if r.waits[class] == nil {
		r.waits[class] = hdrhistogram.New(1, longestLatency.Microseconds(), 2)
	}
	_ = r.waits[class].RecordValue(min(max(wait, 0), longestLatency).Microseconds()) // In range, so it cannot fail.
}

func (r *requests) report(into *result.Result) {
	// A history from before requests were recorded has none at the start either.
	if r.atStart == 0 && !slices.ContainsFunc(slices.Collect(maps.Keys(r.classes)), func(c requestClass) bool { return c.group != callers }) {
		return
	}
	into.Requests = &result.Requests{
		AtStart:   r.atStart,
		ByCommand: r.by(func(c requestClass) string { return c.command }),
		ByPart:    r.by(func(c requestClass) string { return c.part }),
		ByGroup:   r.by(func(c requestClass) string { return c.group }),
	}
}

func (r *requests) by(nameOf func(requestClass) string) []result.RequestShare {
	sums := map[string]result.RequestShare{}
	// Sums of floats depend on their order.
	for _, class := range slices.SortedFunc(maps.Keys(r.classes), func(a, b requestClass) int {
		return cmp.Or(cmp.Compare(a.group, b.group), cmp.Compare(a.command, b.command), cmp.Compare(a.part, b.part))
	}) {
		share, sum := r.classes[class], sums[nameOf(class)]
		sum.Name, sum.Count, sum.Unanswered, sum.WaitSeconds = nameOf(class), sum.Count+share.Count, sum.Unanswered+share.Unanswered, sum.WaitSeconds+share.WaitSeconds
		if waits := r.waits[requestClass{class.group, class.command, ""}]; waits != nil {
			const quarter = 25
			sum.MasterSeconds += float64(share.Count) * float64(max(waits.ValueAtPercentile(quarter), waits.Min())) / 1e6
		}
		sums[sum.Name] = sum
	}
	return append([]result.RequestShare{}, slices.SortedFunc(maps.Values(sums), func(a, b result.RequestShare) int {
		return cmp.Or(cmp.Compare(b.MasterSeconds, a.MasterSeconds), cmp.Compare(a.Name, b.Name))
	})...)
}
