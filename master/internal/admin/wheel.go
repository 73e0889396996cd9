package admin

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"brine/internal/exit"
	"brine/internal/py/value"
	"brine/internal/wire/crypt"
	"brine/master/internal/keys"
)

// Wheel returns the key.* functions.
func (k *Keys) Wheel() Functions {
	immediate := func(params string, run func(args *value.Map) (any, error)) function {
		return function{params, func(_ context.Context, args *value.Map) (any, error) { return run(args) }}
	}
	matching := immediate("match", func(args *value.Map) (any, error) {
		found, err := k.matching(args.Get("match"))
		return found.toValue(), err
	})
	return Functions{
		"key.list":           immediate("match", k.listStatus),
		"key.list_all":       immediate("", func(*value.Map) (any, error) { return k.listAll() }),
		"key.name_match":     matching,
		"key.glob_match":     matching,
		"key.accept":         immediate("match include_rejected? include_denied?", k.mover(keys.Accepted, k.matching)),
		"key.accept_dict":    immediate("match include_rejected? include_denied?", k.mover(keys.Accepted, k.named)),
		"key.reject":         immediate("match include_accepted? include_denied?", k.mover(keys.Rejected, k.matching)),
		"key.reject_dict":    immediate("match include_accepted? include_denied?", k.mover(keys.Rejected, k.named)),
		"key.delete":         immediate("match", k.deleter(k.matching)),
		"key.delete_dict":    immediate("match", k.deleter(k.named)),
		"key.print":          immediate("match", k.print),
		"key.finger":         immediate("match hash_type?", k.finger),
		"key.finger_master":  immediate("hash_type?", k.fingerMaster),
		"key.master_key_str": immediate("", k.masterKey),
		"key.gen":            immediate("id_? keysize?", func(args *value.Map) (any, error) { return generate(args) }),
		"key.gen_accept":     immediate("id_ keysize? force?", k.generateAccepted),
	}
}

func (k *Keys) listAll() (*value.Map, error) {
	all := value.NewMap()
	for _, state := range keys.States() {
		ids, err := k.Store.List(state)
		if err != nil {
			return nil, err
		}
		all.Set(string(state), ids)
	}
	local, err := k.Store.Local()
	return all.Set("local", local), err
}

func (k *Keys) listStatus(args *value.Map) (any, error) {
	all, err := k.listAll()
	asked := args.Text("match")
	if strings.HasPrefix(asked, "all") {
		return all, err
	}
	prefixes := map[string]keys.State{"acc": keys.Accepted, "pre": keys.Pending, "un": keys.Pending, "rej": keys.Rejected, "den": keys.Denied}
	for prefix, state := range prefixes {
		if strings.HasPrefix(asked, prefix) {
			return value.NewMap(string(state), all.Get(string(state))), err
		}
	}
	return nil, exit.Badf("%q is not one of accepted, unaccepted, rejected, denied and all", asked)
}

func (k *Keys) print(args *value.Map) (any, error) {
	return k.describe(args.Get("match"), func(pem string) string { return pem })
}

func (k *Keys) finger(args *value.Map) (any, error) {
	finger, err := k.fingerprinter(args)
	if err != nil {
		return nil, err
	}
	fingers, err := k.describe(args.Get("match"), finger)
	if err != nil {
		return nil, err
	}
	names, err := k.Store.Local()
	local := value.NewMap()
	for _, name := range globbed(names, words(args.Get("match"))) {
		pem, err := k.Store.ReadLocal(name)
		if err != nil {
			return nil, err
		}
		fingers.Set("local", local.Set(name, finger(pem)))
	}
	return fingers, err
}

func (k *Keys) fingerMaster(args *value.Map) (any, error) {
	finger, err := k.fingerprinter(args)
	if err != nil {
		return nil, err
	}
	pem, err := k.Store.ReadLocal("master.pub")
	return value.NewMap("local", value.NewMap("master.pub", finger(pem))), err
}

func (k *Keys) masterKey(*value.Map) (any, error) {
	pem, err := k.Store.ReadLocal("master.pub")
	return value.NewMap("local", value.NewMap("master.pub", crypt.CleanKey(pem))), err
}

func (k *Keys) fingerprinter(args *value.Map) (func(pem string) string, error) {
	hash := k.Hash
	if name := args.Text("hash_type"); name != "" {
		var err error
		if hash, err = crypt.HashType(name); err != nil {
			return nil, exit.Badf("%w", err)
		}
	}
	return func(pem string) string { return crypt.Fingerprint(pem, hash) }, nil
}

// describe maps each state, then each id that matches, to what show makes of its key.
func (k *Keys) describe(patterns any, show func(pem string) string) (*value.Map, error) {
	found, err := k.matching(patterns)
	described := value.NewMap()
	for _, state := range keys.States() {
		shown := value.NewMap()
		for _, id := range found[state] {
			pem, err := k.Store.Read(state, id)
			if err != nil {
				return nil, err
			}
			described.Set(string(state), shown.Set(id, show(pem)))
		}
	}
	return described, err
}

func generate(args *value.Map) (*value.Map, error) {
	bits := crypt.KeyBits
	if given := args.Get("keysize"); given != nil {
		var err error
		if bits, err = strconv.Atoi(value.Str(given)); err != nil {
			return nil, fmt.Errorf("keysize: %s is not a number", value.Repr(given))
		}
	}
	key, err := crypt.GenerateKeySized(bits)
	if err != nil {
		return nil, err
	}
	return value.NewMap("priv", string(key.PEM()), "pub", key.Public().PEM()+"\n"), nil
}

func (k *Keys) generateAccepted(args *value.Map) (any, error) {
	id := value.Str(args.Get("id_"))
	if !keys.ValidID(id) {
		return nil, fmt.Errorf("%q is not a valid minion id", id)
	}
	if k.Store.Known(id) && !flag(args, "force", false) {
		return value.NewMap(), nil
	}
	pair, err := generate(args)
	if err != nil {
		return nil, err
	}
	return pair, k.Store.Replace(id, pair.Text("pub"))
}
