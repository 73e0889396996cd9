package highstate

import (
	"slices"
	"strings"

	"brine/internal/py/pycall"
	"brine/internal/py/value"
	"brine/internal/salt/match"
)

// Requisites names the supported requisites, in the order in which Salt links them.
func Requisites() []string {
	return []string{"require", "require_any", "watch", "watch_any", "onfail", "onfail_any", "onfail_all", "onchanges", "onchanges_any"}
}

// index finds chunks by what a requisite may call them.
type index struct {
	chunks []*Chunk
	exact  map[reference][]*Chunk
}

// reference is a requisite's target. Its kind is a module, "id" or "sls".
type reference struct{ kind, name string }

func (c *Chunk) references() []reference {
	name := value.Str(c.Name)
	references := []reference{{c.Module, c.ID}, {c.Module, name}, {"id", c.ID}, {"id", name}, {"sls", c.SLS}}
	for _, sls := range c.includedFrom {
		references = append(references, reference{"sls", sls})
	}
	return references
}

func (x index) find(wanted reference) (chunks []*Chunk, ok bool) {
	if !strings.ContainsAny(wanted.name, "*?[]") {
		return x.exact[wanted], len(x.exact[wanted]) > 0
	}
	for _, chunk := range x.chunks {
		if slices.ContainsFunc(chunk.references(), func(r reference) bool { return r.kind == wanted.kind && match.Glob(wanted.name, r.name) }) {
			chunks = append(chunks, chunk)
		}
	}
	// Salt lets a glob of SLS names match nothing.
	return chunks, len(chunks) > 0 || wanted.kind == "sls"
}

// link fills in each chunk's Needs.
func link(chunks []*Chunk, reacts func(module string) bool) Problems {
	x := index{chunks, map[reference][]*Chunk{}}
	for _, chunk := range chunks {
		for _, r := range chunk.references() {
			x.exact[r] = append(x.exact[r], chunk)
		}
	}
	var problems Problems
	for _, chunk := range chunks {
		if !reacts(chunk.Module) {
			chunk.demote("watch", "require")
			chunk.demote("watch_any", "require_any")
		}
		x.linkOne(chunk, &problems)
	}
	return problems
}

func (c *Chunk) demote(from, to string) {
	if c.Args.Has(from) {
		c.Args.Set(to, slices.Concat(c.Args.List(to), c.Args.List(from))).Delete(from)
	}
}

// linkOne stops at a chunk's first bad requisite, as Salt does.
func (x index) linkOne(chunk *Chunk, problems *Problems) {
	linked := map[Need]bool{}
	for _, requisite := range Requisites() {
		for _, entry := range pycall.Listed(chunk.Args.Get(requisite)) {
			kind, name, ok := firstEntry(entry)
			if !ok {
				kind, name = "id", entry
			}
			found, ok := x.find(reference{kind, value.Str(name)})
			switch {
			case name == nil:
				continue
			case !isText(name):
				problems.addf("Requisite [%s: %s] in state [%v] in SLS [%s] must have a string as the value", requisite, kind, chunk.Name, chunk.SLS)
				return
			case !ok:
				problems.addf("Referenced state does not exist for requisite [%s: (%s: %s)] in state [%v] in SLS [%s]", requisite, kind, name, chunk.Name, chunk.SLS)
				return
			}
			chunk.addNeeds(requisite, found, linked)
		}
	}
}

func (c *Chunk) addNeeds(kind string, others []*Chunk, linked map[Need]bool) {
	for _, other := range others {
		if need := (Need{kind, other}); !linked[need] {
			linked[need] = true
			c.Needs = append(c.Needs, need)
		}
	}
}
