package jinja

import (
	"crypto"
	_ "crypto/md5" // Each of these makes its crypto.Hash available.
	_ "crypto/sha1"
	_ "crypto/sha256"
	_ "crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"net/netip"
	"path"
	"regexp"
	"slices"
	"strings"

	"brine/internal/py/pyre"
	"brine/internal/py/saltyaml"
	"brine/internal/py/shlex"
	"brine/internal/py/value"
)

var (
	regexpSpecial   = regexp.MustCompile(`[()\[\]{}?*+\-|^$\\.&~# \t\n\r\v\f]`)
	jsonHTMLEscaper = strings.NewReplacer("<", `\u003c`, ">", `\u003e`, "&", `\u0026`, "'", `\u0027`)
)

// quoting declares a filter whose result may be several times as long as its text.
func quoting(quote func(string) string) builtin {
	return def("text", func(c *call) any {
		text := c.str(c.args[0])
		c.reserve(len(text), len(`\u0000`))
		c.work(len(text))
		return quote(text)
	})
}

// textOnly guards a filter that in Salt fails on, or mangles, anything but plain text.
func textOnly(b builtin) builtin {
	body := b.body
	b.body = func(c *call) any {
		as(c.args[0], "plain text (try |string, or |tojson for |json)", is[string])
		return body(c)
	}
	return b
}

// notMarkup guards a filter that in Salt takes text and imported files, but not the result of |json or |yaml.
func notMarkup(b builtin) builtin {
	body := b.body
	b.body = func(c *call) any {
		if _, isMarkup := c.args[0].(markup); isMarkup {
			failf("expected plain text (try |tojson for |json)")
		}
		return body(c)
	}
	return b
}

func hashing(kind crypto.Hash) builtin {
	return def("instr", func(c *call) any {
		sum := kind.New()
		sum.Write([]byte(c.text(0)))
		return hex.EncodeToString(sum.Sum(nil))
	})
}

func addressFilter(fits func(netip.Addr) bool) builtin {
	return def("ip", func(c *call) any {
		text := c.text(0)
		address, err := netip.ParseAddr(text)
		if network, notNetwork := netip.ParsePrefix(text); notNetwork == nil {
			address, err = network.Addr(), nil
		} else if host, _, masked := strings.Cut(text, "/"); masked && strings.Count(text, ".") > strings.Count(host, ".") {
			failf("addresses with a netmask are not supported here; use a prefix length")
		}
		return err == nil && fits(address)
	})
}

// saltFilters are those of Salt's that turn values into text and back.
var saltFilters = map[string]builtin{
	"json": def("value sort_keys? indent?", func(c *call) any {
		return markup(c.newJSONWriter(c.or(2, nil), truth(c.or(1, true))).dumps(c.args[0]))
	}),
	"tojson": def("val indent? sort_keys? ensure_ascii? separators?", toJSON),
	"yaml":   def("value flow_style?", func(c *call) any { return c.dumpYAML(c.args[0], c.or(1, true)) }),
	"dict_to_sls_yaml_params": def("value flow_style?", func(c *call) any {
		params := new(list)
		for _, entry := range c.entries(asDict(c.args[0])) {
			params.items = append(params.items, c.update(c.newDict(), []any{tuple{entry}}, nil))
		}
		return c.dumpYAML(params, c.or(1, false))
	}),
	"yaml_dquote": quoting(saltyaml.Quote), "yaml_squote": quoting(saltyaml.QuoteSingle),
	"yaml_encode": def("data", func(c *call) any {
		if c.args[0] == nil || isNumber(c.args[0]) {
			return strings.TrimSpace(saltyaml.Dump(c.args[0]))
		}
		return c.filter("yaml_dquote", []any{c.text(0)}, nil)
	}),
	"load_yaml":     notMarkup(loading(func(text string) (any, error) { return saltyaml.Parse("", text) })),
	"load_json":     loading(saltyaml.ParseJSON),
	"load_text":     def("value", func(c *call) any { return c.document(c.args[0]) }),
	"quote":         textOnly(quoting(shlex.QuoteAsPython)),
	"regex_escape":  textOnly(quoting(func(text string) string { return regexpSpecial.ReplaceAllString(text, `\$0`) })),
	"regex_search":  searching(0),
	"regex_match":   searching(pyre.Anchored),
	"regex_replace": def("txt rgx val ignorecase? multiline?", regexReplace),
	"md5":           hashing(crypto.MD5), "sha1": hashing(crypto.SHA1), "sha256": hashing(crypto.SHA256), "sha512": hashing(crypto.SHA512),
	"base64_encode": def("instr", func(c *call) any { return base64.StdEncoding.EncodeToString([]byte(c.text(0))) }),
	"base64_decode": def("instr", func(c *call) any { return string(must(base64.StdEncoding.DecodeString(c.text(0)))) }),
	"is_ip":         addressFilter(netip.Addr.IsValid), "is_ipv4": addressFilter(netip.Addr.Is4), "is_ipv6": addressFilter(netip.Addr.Is6),
	"skip": def("data", func(*call) any { return "" }),
	"path_join": def("part *", func(c *call) any {
		return path.Clean(c.join(c.all(), "/", func(part any) string {
			if asText(part) == "" || strings.HasPrefix(asText(part), "//") {
				failf("path_join does not support a part that is empty or starts with //")
			}
			return asText(part)
		}))
	}),
	"to_bool": def("val", func(c *call) any {
		switch v := defined(c.args[0]).(type) {
		case string, markup:
			return slices.Contains([]string{"yes", "1", "true"}, lower(c.text(0)))
		case bool, int64, uint64:
			return asFloat(v) > 0
		case *list, *dict:
			return truth(v)
		}
		return false
	}),
	"to_num": def("text", toNumber), "str_to_num": def("text", toNumber),
	"contains_whitespace": def("text", func(c *call) any { return strings.ContainsFunc(c.text(0), isSpace) }),
}

func toNumber(c *call) any {
	text, ok := textOf(c.args[0])
	if !ok {
		return whole(asFloat(c.args[0]))
	}
	if n, ok := parseInt(text, 10); ok {
		return n
	}
	if f, ok := parseFloat(text); ok {
		return f
	}
	return text
}

func toJSON(c *call) any {
	w := c.newJSONWriter(c.or(1, nil), c.flag(2))
	w.ascii = truth(c.or(3, true))
	if separators := c.or(4, nil); separators != nil {
		pair := c.items(separators)
		if len(pair) != 2 {
			failf("separators must be a pair")
		}
		w.comma, w.colon = asText(pair[0]), asText(pair[1])
	}
	text := w.dumps(c.args[0])
	c.reserve(len(text), len(`\u0000`))
	return jsonHTMLEscaper.Replace(text)
}

func (r *run) dumpYAML(v, flow any) markup {
	style := saltyaml.Style{Flow: saltyaml.FlowNever}
	if flow == nil {
		style.Flow = saltyaml.FlowInnermost
	} else if truth(flow) {
		style.Flow = saltyaml.FlowAlways
	}
	b := r.newBridge()
	b.forYAML = true
	return markup(strings.TrimSpace(style.Dump(b.export(v, 0))))
}

// document returns text, or the output of an imported template.
func (r *run) document(v any) string {
	if m, ok := v.(*module); ok {
		return m.text
	}
	return asText(v)
}

func loading(parse func(string) (any, error)) builtin {
	return def("value", func(c *call) any {
		text := c.document(c.args[0])
		c.work(callSteps + len(text))
		data, err := parse(text)
		if err != nil {
			failf("Encountered error loading data: %w", err)
		}
		c.weigh(data)
		return c.adopt(data)
	})
}

// weigh charges for an outside value that the render has caused to be made.
func (r *run) weigh(v any) {
	r.allocate(itemBytes)
	switch v := v.(type) {
	case []any:
		for _, item := range v {
			r.weigh(item)
		}
	case *value.Map:
		for _, item := range v.All() {
			r.allocate(itemBytes)
			r.weigh(item)
		}
	}
}
