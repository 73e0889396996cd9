package modules

import (
	"cmp"

	"brine/internal/py/pycall"
	"brine/internal/py/value"
)

func mineModule() module {
	return module{
		"mine.delete": {"fun", "Remove one of this minion's entries from the mine.", mineDelete},
		"mine.flush":  {"", "Remove all of this minion's entries from the mine.", mineFlush},
		"mine.get":    {"tgt, fun, tgt_type='glob', exclude_minion=False", "Return an entry of each minion that matches.", mineGet},
		"mine.send":   {"name, *args, **kwargs", "Run a function and put its result in the mine.", mineSend},
		"mine.update": {"clear=False, mine_functions=None", "Run the mine functions and put their results in the mine.", mineUpdate},
	}
}

func (s *session) tellMaster(cmd string, fields *value.Map) (any, error) {
	_, err := s.host.Request(s.ctx, cmd, fields)
	return true, err
}

func mineDelete(s *session, a pycall.Args) (any, error) {
	return s.tellMaster("_mine_delete", a.Pick("fun"))
}

func mineFlush(s *session, _ pycall.Args) (any, error) { return s.tellMaster("_mine_flush", nil) }

func mineGet(s *session, a pycall.Args) (any, error) {
	reply, err := s.host.Request(s.ctx, "_mine_get", a.Pick("tgt", "fun", "tgt_type"))
	if entries, ok := reply.(*value.Map); ok && a.Bool("exclude_minion") {
		entries.Delete(s.host.ID())
	}
	return reply, err
}

func mineSend(s *session, a pycall.Args) (any, error) {
	entry, ok := s.mineEntry(a.Text("name"), a.Rest, a.Extra)
	if !ok {
		return false, nil
	}
	return s.tellMaster("_mine", value.NewMap("data", value.NewMap(a.Text("name"), entry), "clear", false))
}

func mineUpdate(s *session, a pycall.Args) (any, error) {
	definitions := s.mineFunctions(a)
	if definitions.Len() == 0 {
		return nil, nil
	}
	data := value.NewMap()
	for name, definition := range definitions.Named() {
		var args []any
		kwargs := value.NewMap()
		for _, item := range pycall.Listed(value.Clone(definition)) {
			if keywords, ok := item.(*value.Map); ok {
				kwargs.Update(keywords)
			} else {
				args = append(args, item)
			}
		}
		if entry, ok := s.mineEntry(name, args, kwargs); ok {
			data.Set(name, entry)
		}
	}
	return s.tellMaster("_mine", value.NewMap("data", data, "clear", a.Bool("clear")))
}

func (s *session) mineFunctions(a pycall.Args) *value.Map {
	if !a.Bool("mine_functions") {
		return s.pillar().Map("mine_functions").Copy().Update(s.options().Map("mine_functions"))
	}
	if definitions, ok := a.Get("mine_functions").(*value.Map); ok {
		return definitions
	}
	definitions := value.NewMap()
	for _, name := range a.Texts("mine_functions") {
		definitions.Set(name, nil)
	}
	return definitions
}

// mineEntry runs one mine function. As in Salt, one that fails is logged and left out.
func (s *session) mineEntry(name string, args []any, kwargs *value.Map) (any, bool) {
	function, access := cmp.Or(kwargs.Text("mine_function"), name), subset(kwargs, []any{"allow_tgt", "allow_tgt_type"})
	for _, key := range append(access.Names(), "mine_function") {
		kwargs.Delete(key)
	}
	result, _, err := s.Call(function, args, kwargs)
	if err != nil {
		s.host.Logger().Error("a mine function failed", "name", name, "fun", function, "error", err)
		return nil, false
	}
	if access.Bool("allow_tgt") {
		return value.NewMap("__data__", result, "__saltmine_acl__", 1).Update(access), true
	}
	return result, true
}
