package reports

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"brine/internal/event"
	"brine/sim/result"
)

const (
	// leastFlame is the share of a graph below which a frame is too narrow to see, and leastRole that of a profile below which a role has no graph.
	leastFlame, leastRole = 0.004, 0.01
	maxFlameDepth         = 120
)

// flame is a flame graph that grows downward. It is plain elements, so that the names stay text that can be searched.
type flame struct {
	Title string
	// Trunk has the callers that all stacks share, which are not drawn.
	Trunk []string
	Boxes []flameBox
	Depth int
}

// flameBox is one frame. Left and Width are in percent, and Tone is a class.
type flameBox struct {
	Name, Detail, Tone string
	Left, Width        float64
	Depth              int
}

type flameNode struct {
	name       string
	base, head float64
	callees    map[string]*flameNode
}

func (n *flameNode) add(frames []string, base, head float64) {
	n.base, n.head = n.base+base, n.head+head
	if len(frames) == 0 {
		return
	}
	if n.callees[frames[0]] == nil {
		n.callees[frames[0]] = &flameNode{name: frames[0], callees: map[string]*flameNode{}}
	}
	n.callees[frames[0]].add(frames[1:], base, head)
}

func (n *flameNode) sorted() []*flameNode {
	return slices.SortedFunc(maps.Values(n.callees), func(a, b *flameNode) int { return cmp.Or(cmp.Compare(b.head, a.head), cmp.Compare(a.name, b.name)) })
}

// flames gathers stacks by role. In a profile of one side, all is the head's.
type flames map[string]*flameNode

func (f flames) add(role string, stack result.StackCost) {
	if f[role] == nil {
		f[role] = &flameNode{name: role, callees: map[string]*flameNode{}}
	}
	f[role].add(stack.Frames[:min(len(stack.Frames), maxFlameDepth)], stack.Base, stack.Head)
}

func (f flames) observe(e event.Event) {
	if stack, ok := e.(*event.Profiled); ok {
		f.add(stack.Role, result.StackCost{Frames: strings.Split(stack.Frames, ";"), Head: float64(stack.Count)})
	}
}

// graphs has the busiest role first.
func (f flames) graphs(compared bool) (graphs []flame) {
	all := &flameNode{callees: f}
	for _, role := range f {
		all.head += role.head
	}
	for _, root := range all.sorted() {
		if root.head <= leastRole*all.head {
			break
		}
		graph := flame{Title: fmt.Sprintf("%s, %.0f%% of the samples", root.name, 100*root.head/all.head)}
		whole := root.head
		for callees := root.sorted(); len(callees) > 0 && len(callees[0].callees) > 0 && callees[0].head > (1-leastRole)*whole; callees = root.sorted() {
			root = callees[0]
			graph.Trunk = append(graph.Trunk, root.name)
		}
		graph.draw(root, 0, 0, root.head, compared)
		graphs = append(graphs, graph)
	}
	return graphs
}

func (g *flame) draw(n *flameNode, left float64, depth int, whole float64, compared bool) {
	box := flameBox{Name: n.name, Left: 100 * left / whole, Width: 100 * n.head / whole, Depth: depth}
	box.Detail = fmt.Sprintf("%.1f%%", box.Width)
	switch grown := n.head - n.base; {
	case !compared && strings.Contains(n.name, "(salt/"):
		box.Tone = "salt"
	case !compared:
	case grown > max(0.2*n.base, leastRole*whole):
		box.Tone = "grew"
	case -grown > max(0.2*n.base, leastRole*whole):
		box.Tone = "shrank"
	}
	if compared {
		box.Detail = fmt.Sprintf("%.3g ms a request, against %.3g", n.head, n.base)
	}
	g.Boxes, g.Depth = append(g.Boxes, box), max(g.Depth, depth+1)
	for _, callee := range n.sorted() {
		if callee.head >= leastFlame*whole {
			g.draw(callee, left, depth+1, whole, compared)
			left += callee.head
		}
	}
}

// profileTables has the costliest functions of each role that took a part of the time.
func profileTables(roles []result.RoleProfile, functions int) (tables []table) {
	var all int64
	for _, role := range roles {
		all += role.Samples
	}
	for _, role := range roles {
		if float64(role.Samples) <= leastRole*float64(all) {
			continue
		}
		t := table{Labels: 1}
		t.add(fmt.Sprintf("%s, %s", role.Role, plural(role.Samples, "sample")), "own", "with its calls")
		for _, f := range role.Functions[:min(len(role.Functions), functions)] {
			t.add(f.Name, fmt.Sprintf("%.1f%%", 100*f.Own), fmt.Sprintf("%.1f%%", 100*f.Total))
		}
		tables = append(tables, t)
	}
	return tables
}

// summaryFunctions is how many of a role's functions a summary names.
const summaryFunctions = 5

func textProfile(s *screen, roles []result.RoleProfile) {
	for i, t := range profileTables(roles, summaryFunctions) {
		if i == 0 {
			s.heading("Costliest functions")
		}
		s.table(2, t)
	}
}
