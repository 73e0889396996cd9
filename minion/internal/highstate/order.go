package highstate

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"brine/internal/py/value"
)

// lastOffset puts "order: last", and negative orders, beyond all others.
const lastOffset = 1_000_000

// dependents reverses the graph: each Need names a chunk that needs the key.
func dependents(chunks []*Chunk) map[*Chunk][]Need {
	reversed := map[*Chunk][]Need{}
	for _, chunk := range chunks {
		for _, need := range chunk.Needs {
			reversed[need.Chunk] = append(reversed[need.Chunk], Need{need.Kind, chunk})
		}
	}
	return reversed
}

// candidate is a chunk whose requisites have all been placed.
type candidate struct {
	chunk        *Chunk
	urgency, own float64
	label, key   string
}

func compareCandidates(a, b candidate) int {
	return cmp.Or(cmp.Compare(a.urgency, b.urgency), cmp.Compare(a.own, b.own), cmp.Compare(a.label, b.label), cmp.Compare(a.key, b.key))
}

// order sorts chunks as Salt 3008 does, and leaves out those that a cycle holds up.
func order(chunks []*Chunk) []*Chunk {
	after, ceiling := dependents(chunks), orderCeiling(chunks)
	waiting := map[*Chunk]int{}
	// ready is kept in reverse, so that the next to run is cheap to take.
	var ready []candidate
	offer := func(chunk *Chunk) {
		if waiting[chunk] == 0 {
			next := rank(chunk, after[chunk], ceiling)
			at, _ := slices.BinarySearchFunc(ready, next, func(a, b candidate) int { return compareCandidates(b, a) })
			ready = slices.Insert(ready, at, next)
		}
	}
	for _, chunk := range slices.Backward(chunks) {
		waiting[chunk] = len(chunk.Needs)
		offer(chunk)
	}
	ordered := make([]*Chunk, 0, len(chunks))
	for len(ready) > 0 {
		next := ready[len(ready)-1].chunk
		ready, ordered = ready[:len(ready)-1], append(ordered, next)
		for _, dependent := range after[next] {
			waiting[dependent.Chunk]--
			offer(dependent.Chunk)
		}
	}
	return ordered
}

// orderCeiling is the order of a state that has none: past every numbered one.
func orderCeiling(chunks []*Chunk) float64 {
	ceiling := int64(1)
	for _, chunk := range chunks {
		if n, ok := chunk.Args.Int("order"); ok && n >= ceiling {
			ceiling = n + 100
		}
	}
	return float64(ceiling)
}

func (c *Chunk) statedOrder(ceiling float64) float64 {
	stated := c.Args.Get("order")
	if n, ok := stated.(int64); ok {
		return float64(n)
	}
	if f, ok := stated.(float64); ok {
		return f
	}
	switch stated {
	case "first":
		return 0
	case "last":
		return ceiling + lastOffset
	}
	return ceiling
}

// rank lets a state run as early as a state that directly needs it. Salt skips a
// dependent whose requisite is weaker than one that it has met already.
func rank(chunk *Chunk, dependents []Need, ceiling float64) candidate {
	own := chunk.statedOrder(ceiling) + float64(chunk.position)/10000
	if own < 0 {
		own += ceiling + lastOffset
	}
	if chunk.Args.Set("order", own); own == math.Trunc(own) {
		chunk.Args.Set("order", int64(own))
	}
	weakestFirst := []string{"onfail", "onfail_any", "onfail_all", "require", "require_any", "onchanges", "onchanges_any", "watch", "watch_any"}
	urgency, strongest := own, 0
	for _, dependent := range dependents {
		if strength := slices.Index(weakestFirst, dependent.Kind); strength >= strongest {
			urgency, strongest = min(urgency, dependent.Chunk.statedOrder(ceiling)), strength
		}
	}
	return candidate{chunk, urgency, own, chunk.Module + value.Str(chunk.Name) + chunk.Function, chunk.Key()}
}

// describeCycle lists the edges of the first cycle that a depth-first search meets.
func describeCycle(chunks []*Chunk) string {
	after := dependents(chunks)
	cleared := map[*Chunk]bool{}
	var path []*Chunk
	var edges []string
	var search func(*Chunk) bool
	search = func(chunk *Chunk) bool {
		if at := slices.Index(path, chunk); at >= 0 {
			edges = edges[at:]
			return true
		}
		if cleared[chunk] {
			return false
		}
		path = append(path, chunk)
		for _, next := range after[chunk] {
			edges = append(edges, fmt.Sprintf("(%s, '%s', %s)", next.Chunk.brief(), next.Kind, chunk.brief()))
			if search(next.Chunk) {
				return true
			}
			edges = edges[:len(edges)-1]
		}
		path, cleared[chunk] = path[:len(path)-1], true
		return false
	}
	_ = slices.ContainsFunc(chunks, search)
	return strings.Join(edges, ", ")
}

func (c *Chunk) brief() string {
	fields := value.NewMap("SLS", c.SLS, "ID", c.ID)
	if c.Name != c.ID {
		fields.Set("NAME", c.Name)
	}
	return fields.String()
}
