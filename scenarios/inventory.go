package scenarios

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"os"
	"slices"
	"strings"

	"brine/internal/exit"
	"brine/internal/py/saltyaml"
	"brine/internal/py/value"
	"brine/internal/salt/match"
)

const maxInventorySize = 1 << 30

// someFailed is the line with which the salt command ends if a minion did not answer.
const someFailed = "ERROR: Minions returned with non-zero exit code"

const inventoryCommand = "salt '*' grains.items --out=json"

// Inventory is a fleet's ids and grains.
type Inventory struct {
	// Silent are the minions that it names with no grains, since they did not answer.
	Silent []string

	path   string
	grains map[string]*value.Map
}

// ReadInventory reads what `salt '*' grains.items --out=json` prints, with or without --static, or what salt-api answers.
func ReadInventory(path string) (*Inventory, error) {
	inventory := &Inventory{path: path, grains: map[string]*value.Map{}}
	if err := inventory.read(); err != nil {
		return nil, exit.Badf("the inventory %s: %w", path, err)
	}
	inventory.Silent = slices.DeleteFunc(inventory.Silent, func(id string) bool { return inventory.grains[id] != nil })
	return inventory, nil
}

func (v *Inventory) read() error {
	file, err := os.Open(v.path)
	if err != nil {
		return err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxInventorySize+1))
	if err != nil {
		return err
	} else if len(data) > maxInventorySize {
		return fmt.Errorf("it is above the limit of %v", Size(maxInventorySize))
	}
	text, err := saltyaml.Text("", data)
	if err != nil {
		return err
	}
	text = strings.TrimSuffix(strings.TrimSpace(text), someFailed)
	for decoder := json.NewDecoder(strings.NewReader(text)); ; {
		var document json.RawMessage
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			at := int64(len(text))
			if syntax, located := errors.AsType[*json.SyntaxError](err); located {
				at = min(syntax.Offset, at)
			}
			return fmt.Errorf("line %d is not JSON (%w); save what %s prints", 1+strings.Count(text[:at], "\n"), err, inventoryCommand)
		}
		parsed, err := value.ParseJSON(document)
		if err = cmp.Or(err, v.take(parsed)); err != nil {
			return err
		}
	}
	if len(v.grains) == 0 {
		return fmt.Errorf("it has the grains of no minion; save what %s prints", inventoryCommand)
	}
	return nil
}

func (v *Inventory) take(document any) error {
	byID, isMap := document.(*value.Map)
	if !isMap {
		return fmt.Errorf("expected grains by minion id, as %s prints them", inventoryCommand)
	}
	if answers := byID.List("return"); len(answers) == 1 && byID.Len() == 1 {
		return v.take(answers[0])
	}
	for id := range byID.Named() {
		grains := byID.Map(id)
		if grains.Has("ret") && grains.Has("retcode") { // So --full-return wraps each.
			grains = grains.Map("ret")
		}
		if id == "local" { // So salt-call names its minion.
			id = cmp.Or(grains.Text("id"), id)
		}
		switch {
		case grains.Len() == 0:
			v.Silent = append(v.Silent, id)
		case !usableID(id):
			return fmt.Errorf("the id %q must %s", id, idRule)
		default:
			v.grains[id] = grains
		}
	}
	return nil
}

// Load is the package's Load, with the inventory's minions as members. Each goes to the first group whose match
// takes it, or else to the first group if that has no match. A total other than 0 then resizes the fleet.
func (v *Inventory) Load(nameOrPath string, kinds Kinds, total int, overrides ...string) (*Scenario, error) {
	s, err := Load(nameOrPath, kinds, overrides...)
	if err != nil {
		return nil, err
	}
	dealt, err := v.deal(s.Minions)
	if err != nil {
		return nil, exit.Badf("the inventory %s: %w", v.path, err)
	}
	var counts []string
	for i, ids := range dealt {
		if group := &s.Minions[i]; len(ids) > 0 {
			group.Count, counts = len(ids), append(counts, fmt.Sprintf("minions.%s.count=%d", group.Name, len(ids)))
		}
	}
	if total > 0 {
		counts = s.Resized(total)
	}
	// A count among the overrides has the last word.
	counts = append(counts, slices.DeleteFunc(slices.Clone(overrides), func(o string) bool { return !strings.Contains(o, ".count=") })...)
	if s, err = Load(nameOrPath, kinds, slices.Concat(overrides, counts)...); err != nil {
		return nil, err
	}
	for i, ids := range dealt {
		if group := &s.Minions[i]; len(ids) > 0 {
			group.Members = v.evenlyMixed(ids)
			for _, id := range group.Members {
				group.inventoried = append(group.inventoried, v.grains[id])
			}
		}
	}
	if err := s.checkDistinctIDs(); err != nil {
		return nil, exit.Badf("with the inventory %s: %w", v.path, err)
	}
	return s, nil
}

// Inventoried reports whether any of the minions are an inventory's, which YAML leaves out.
func (s *Scenario) Inventoried() bool {
	return slices.ContainsFunc(s.Minions, func(g Group) bool { return len(g.inventoried) > 0 })
}

func (v *Inventory) deal(groups []Group) ([][]string, error) {
	dealt, left := make([][]string, len(groups)), slices.Sorted(maps.Keys(v.grains))
	for i, group := range groups {
		if group.Match == "" {
			continue
		}
		target, _ := match.Compile("compound", group.Match, match.Options{}) // The reader has compiled it.
		left = slices.DeleteFunc(left, func(id string) bool {
			taken := target.Match(match.Minion{ID: id, Grains: v.grains[id]})
			if taken {
				dealt[i] = append(dealt[i], id)
			}
			return taken
		})
		if len(dealt[i]) == 0 {
			return nil, fmt.Errorf("none of its minions is left for the match of the group %s, %q", group.Name, group.Match)
		}
	}
	switch {
	case groups[0].Match == "" && len(left) == 0:
		return nil, fmt.Errorf("none of its minions is left for the first group, %s; give that a match too", groups[0].Name)
	case groups[0].Match == "":
		dealt[0] = left
	case len(left) > 0:
		return nil, fmt.Errorf("no group matches %d of its minions, such as %s; end with a group that has match: '*'", len(left), left[0])
	}
	for i, group := range groups {
		if group.Real() && len(dealt[i]) > 0 {
			return nil, fmt.Errorf("its minions are simulated, and the group %s has kind: real", group.Name)
		}
	}
	return dealt, nil
}

// evenlyMixed orders ids so that the first few, however many, have the mix of all. It sorts
// like minions together, and then takes them at steps of the golden ratio, which never bunch.
func (v *Inventory) evenlyMixed(ids []string) []string {
	likeness := map[string]string{}
	for _, id := range ids {
		grains := v.grains[id]
		stem := strings.TrimRight(lastNumber.FindString(id), "0123456789")
		likeness[id] = value.Repr([]any{grains.Get("roles"), grains.Get("role"), stem, grains.Get("os"), grains.Get("osmajorrelease")})
	}
	slices.SortStableFunc(ids, func(a, b string) int { return cmp.Compare(likeness[a], likeness[b]) })
	mixed, taken := make([]string, 0, len(ids)), make([]bool, len(ids))
	for step := 0; len(mixed) < len(ids); step++ {
		_, place := math.Modf(float64(step) * math.Phi)
		if i := int(place * float64(len(ids))); !taken[i] {
			mixed, taken[i] = append(mixed, ids[i]), true
		}
	}
	return mixed
}
