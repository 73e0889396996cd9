package admin

import (
	"crypto"
	"errors"
	"fmt"
	"slices"

	"brine/internal/py/value"
	"brine/internal/salt/match"
	"brine/internal/wire/crypt"
	"brine/master/internal/keys"
	"brine/master/internal/miniondata"
)

// Keys changes minions' keys, with all that follows from a change.
type Keys struct {
	Store *keys.Store
	// Data loses what it holds of a minion that has no key left. Nil preserves it.
	Data *miniondata.Store
	Hash crypto.Hash
	// Fire announces an event.
	Fire func(tag string, data *value.Map)
	// Revoked is called once a minion that may know the shared key has lost its right to it.
	Revoked func() error
}

// selection holds ids by the state of their keys.
type selection map[keys.State][]string

// selector finds the keys that a "match" argument means.
type selector func(match any) (selection, error)

func (s selection) toValue() *value.Map {
	shown := value.NewMap()
	for _, state := range keys.States() {
		if len(s[state]) > 0 {
			shown.Set(string(state), s[state])
		}
	}
	return shown
}

// matching selects by globs.
func (k *Keys) matching(patterns any) (selection, error) {
	found := selection{}
	for _, state := range keys.States() {
		ids, err := k.Store.List(state)
		if err != nil {
			return nil, err
		}
		found[state] = globbed(ids, words(patterns))
	}
	return found, nil
}

func globbed(names, patterns []string) []string {
	return slices.DeleteFunc(names, func(name string) bool { return !anyGlob(patterns, name) })
}

func anyGlob(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return match.Glob(pattern, name) })
}

// named selects by a map from states to exact ids.
func (k *Keys) named(given any) (selection, error) {
	byState, ok := given.(*value.Map)
	if !ok {
		return nil, errors.New("match must map key folders, such as minions_pre, to lists of ids")
	}
	found := selection{}
	for folder, ids := range byState.Named() {
		state := keys.State(folder)
		if !slices.Contains(keys.States(), state) {
			return nil, fmt.Errorf("%q is not one of the key folders %v", folder, keys.States())
		}
		found[state] = k.present(state, words(ids))
	}
	return found, nil
}

func (k *Keys) present(state keys.State, ids []string) []string {
	return slices.DeleteFunc(slices.Clone(ids), func(id string) bool {
		_, err := k.Store.Stat(state, id)
		return err != nil
	})
}

// after returns where the selected ids are now, which is what Salt answers to a change.
func (k *Keys) after(before selection) *value.Map {
	var ids []string
	for _, some := range before {
		ids = append(ids, some...)
	}
	keys.Sort(ids)
	ids = slices.Compact(ids)
	now := selection{}
	for _, state := range keys.States() {
		now[state] = k.present(state, ids)
	}
	return now.toValue()
}

func (k *Keys) mover(to keys.State, choose selector) func(args *value.Map) (any, error) {
	return func(args *value.Map) (any, error) {
		found, err := choose(args.Get("match"))
		included := map[keys.State]bool{
			keys.Pending:  true,
			keys.Rejected: flag(args, "include_rejected", false),
			keys.Accepted: flag(args, "include_accepted", false),
			keys.Denied:   flag(args, "include_denied", false),
		}
		revoked := false
		for _, from := range keys.States() {
			if !included[from] {
				continue
			}
			for _, id := range found[from] {
				revoked = revoked || len(k.present(keys.Accepted, []string{id})) > 0
				err = errors.Join(err, k.move(id, from, to))
			}
		}
		if revoked {
			err = errors.Join(err, k.Revoked())
		}
		return k.after(found), err
	}
}

func (k *Keys) move(id string, from, to keys.State) error {
	pem, err := k.Store.Read(from, id)
	if err == nil && to == keys.Accepted {
		_, err = crypt.ParsePublicKey(pem)
	}
	if err == nil {
		err = k.Store.Decide(id, from, to)
	}
	if err != nil {
		return fmt.Errorf("%s the key of %s: %w", to.Act(), id, err)
	}
	// Salt 3008 words this event in the past tense, unlike salt/auth.
	k.Fire("salt/key", value.NewMap("result", true, "act", to.Act()+"ed", "id", id, "pub", pem))
	return nil
}

func (k *Keys) deleter(choose selector) func(args *value.Map) (any, error) {
	return func(args *value.Map) (any, error) {
		found, err := choose(args.Get("match"))
		err = errors.Join(err, k.delete(found))
		return k.after(found), err
	}
}

// Delete removes the accepted keys of ids.
func (k *Keys) Delete(ids ...string) error {
	return k.delete(selection{keys.Accepted: k.present(keys.Accepted, ids)})
}

func (k *Keys) delete(found selection) (err error) {
	for _, state := range keys.States() {
		for _, id := range found[state] {
			if failed := k.Store.Remove(state, id); failed != nil {
				err = errors.Join(err, failed)
				continue
			}
			k.Fire("salt/key", value.NewMap("result", true, "act", "delete", "id", id))
			if k.Data != nil && !k.Store.Known(id) {
				err = errors.Join(err, k.Data.Forget(id))
			}
		}
	}
	if len(found[keys.Accepted]) > 0 {
		err = errors.Join(err, k.Revoked())
	}
	return err
}
