package check

import (
	"cmp"
	"slices"
	"sort"
	"time"
)

// span is a stretch of the run's clock.
type span struct{ from, to time.Duration }

func (s span) length() time.Duration { return s.to - s.from }

func (s span) touches(other span) bool { return s.from <= other.to && other.from <= s.to }

// coverage is a set of moments, for asking how much of a span lies within it.
type coverage struct {
	spans []span
	// before[i] is the length of all the spans before spans[i].
	before []time.Duration
}

// covered returns the moments at which at least depth of the spans are open.
func covered(spans []span, depth int) coverage {
	type edge struct {
		at    time.Duration
		delta int
	}
	edges := make([]edge, 0, 2*len(spans))
	for _, s := range spans {
		if s.length() > 0 {
			edges = append(edges, edge{s.from, 1}, edge{s.to, -1})
		}
	}
	slices.SortFunc(edges, func(a, b edge) int { return cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(a.delta, b.delta)) })
	var c coverage
	var from, total time.Duration
	open := 0
	for _, e := range edges {
		open += e.delta
		switch {
		case e.delta > 0 && open == depth:
			from = e.at
		case e.delta < 0 && open == depth-1:
			c.spans, c.before = append(c.spans, span{from, e.at}), append(c.before, total)
			total += e.at - from
		}
	}
	return c
}

// within returns how much of s is covered.
func (c coverage) within(s span) time.Duration { return c.until(s.to) - c.until(s.from) }

func (c coverage) until(moment time.Duration) time.Duration {
	i := sort.Search(len(c.spans), func(i int) bool { return c.spans[i].from > moment }) - 1
	if i < 0 {
		return 0
	}
	return c.before[i] + min(moment, c.spans[i].to) - c.spans[i].from
}
