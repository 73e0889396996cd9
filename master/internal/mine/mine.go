// Package mine serves the Salt mine: data that minions leave on the master for each other.
package mine

import (
	"cmp"
	"slices"
	"strings"

	"brine/internal/py/value"
	"brine/master/internal/miniondata"
	"brine/master/internal/pattern"
	"brine/master/internal/targets"
)

// A minion that limits who may read an entry wraps it in a map with these keys.
const (
	wrappedMarker = "__saltmine_acl__"
	wrappedData   = "__data__"
)

// Mine answers the _mine requests. Each method takes the sender's id and its load.
type Mine struct {
	// Data is nil if the master keeps no mine.
	Data    *miniondata.Store
	Targets targets.Resolver
	// Readers is the option mine_get. Nil lets every minion read every function.
	Readers *value.Map
}

// Put adds to a minion's entries, or with "clear" replaces them.
func (m Mine) Put(id string, load *value.Map) (any, error) {
	if load.Map("data") == nil {
		return false, nil
	}
	return m.change(id, func(entries *value.Map) *value.Map {
		if load.Bool("clear") {
			return load.Map("data")
		}
		return entries.Update(load.Map("data"))
	})
}

// Delete removes one entry.
func (m Mine) Delete(id string, load *value.Map) (any, error) {
	return m.change(id, func(entries *value.Map) *value.Map {
		entries.Delete(load.Get("fun"))
		return entries
	})
}

// Flush removes all of a minion's entries.
func (m Mine) Flush(id string, _ *value.Map) (any, error) {
	return m.change(id, func(*value.Map) *value.Map { return value.NewMap() })
}

func (m Mine) change(id string, change func(entries *value.Map) *value.Map) (any, error) {
	if m.Data == nil {
		return true, nil
	}
	return true, m.Data.Update(miniondata.Mine, id, change)
}

// Get returns {minion: data} for one function, and {function: {minion: data}} for a list.
func (m Mine) Get(reader string, load *value.Map) (any, error) {
	found := value.NewMap()
	functions, several := load.Strings("fun"), true
	if text, ok := load.Get("fun").(string); ok {
		functions = slices.Compact(slices.Sorted(strings.SplitSeq(text, ",")))
		several = len(functions) > 1
	}
	target := targets.Target{Expression: load.Get("tgt"), Kind: strings.ToLower(cmp.Or(load.Text("tgt_type"), load.Text("expr_form")))}
	if m.Data == nil || target.CheckNoProbe() != nil {
		return found, nil //nolint:nilerr // A probe learns nothing, not even that it was refused.
	}
	owners, err := m.Targets.Certain(target)
	if err != nil {
		return found, nil //nolint:nilerr // As in Salt, an invalid target matches nobody.
	}
	allowed := map[string]bool{}
	for _, function := range functions {
		if m.Readers != nil && !pattern.AnyPrefix(pattern.Granted(m.Readers, reader), function) {
			continue
		}
		byMinion := m.collect(reader, function, owners, allowed)
		if !several {
			return byMinion, nil
		}
		if byMinion.Len() > 0 {
			found.Set(function, byMinion)
		}
	}
	return found, nil
}

// collect remembers in allowed what each allow_tgt says of the reader, for owners tend to share one.
func (m Mine) collect(reader, function string, owners []string, allowed map[string]bool) *value.Map {
	byMinion := value.NewMap()
	for _, owner := range owners {
		data, ok := m.Data.Get(miniondata.Mine, owner).Lookup(function)
		if wrapper, _ := data.(*value.Map); wrapper.Has(wrappedMarker) {
			data = wrapper.Get(wrappedData)
			ok = !wrapper.Has("allow_tgt") || m.admits(wrapper, reader, allowed)
		}
		if ok {
			byMinion.Set(owner, data)
		}
	}
	return byMinion
}

func (m Mine) admits(wrapper *value.Map, reader string, allowed map[string]bool) bool {
	target := targets.Target{Expression: wrapper.Get("allow_tgt"), Kind: wrapper.Text("allow_tgt_type")}
	key := target.Kind + " " + value.Repr(target.Expression)
	if _, known := allowed[key]; !known {
		readers, _ := m.Targets.Certain(target) // An invalid target admits nobody.
		allowed[key] = slices.Contains(readers, reader)
	}
	return allowed[key]
}
