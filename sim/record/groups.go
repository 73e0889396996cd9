package record

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

const (
	maxGroups = 32
	// wholeFleet is the one group, or with groups kept that of the ids which fit no other.
	wholeFleet = "fleet"
)

// groupOf names a minion's group, which it adds if there is room.
func (t *traffic) groupOf(id string) string {
	name := strings.ToLower(firstWord.FindString(id))
	if !t.KeepGroups || name == "" || (t.groups[name] == nil && len(t.groups) >= maxGroups) {
		return wholeFleet
	}
	return name
}

func (t *traffic) meet(ids ...string) error {
	for _, id := range ids {
		if t.minions[id] {
			continue
		} else if len(t.minions) >= maxMinions {
			return errFull
		}
		group := t.groupOf(id)
		t.minions[id], t.groups[group] = true, append(t.groups[group], id)
	}
	return nil
}

// groupsOf lists the groups that any of these minions is in.
func (t *traffic) groupsOf(ids ...string) string {
	names := map[string]bool{}
	for _, id := range ids {
		names[t.groupOf(id)] = true
	}
	return strings.Join(slices.Sorted(maps.Keys(names)), ", ")
}

func (t *traffic) sizeOfGroups(list string) (count int) {
	for name := range strings.SplitSeq(list, ", ") {
		count += len(t.groups[name])
	}
	return count
}

func (t *traffic) everyGroup() string { return strings.Join(slices.Sorted(maps.Keys(t.groups)), ", ") }

func (t *traffic) writeGroups(text *strings.Builder, behaviours string) {
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(t.groups)), func(name string) bool { return name == wholeFleet })
	if t.groups[wholeFleet] != nil { // First, where it takes what an inventory has left.
		names = slices.Insert(names, 0, wholeFleet)
	}
	for _, name := range names {
		// What the minions ran unasked is among the workloads, and a pillar must not schedule it again.
		fmt.Fprintf(text, "  - name: %s\n    count: %d\n    skip_own_jobs: true\n", name, len(t.groups[name]))
		if name != wholeFleet {
			fmt.Fprintf(text, "    match: 'E@(?i)%s([^a-z]|$)'\n", name)
		}
		if t.KeepIDs {
			text.WriteString("    members:\n")
			for _, id := range slices.Sorted(slices.Values(t.groups[name])) {
				fmt.Fprintf(text, "      - %q\n", id)
			}
		}
		if behaviours != "" {
			text.WriteString("    behaviour:\n" + behaviours)
		}
	}
}
