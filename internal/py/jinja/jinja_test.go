package jinja_test

import (
	"context"
	"errors"
	"io/fs"
	"strings"
	"testing"

	"brine/internal/py/jinja"
	"brine/internal/py/value"
)

// The render package compares a far larger corpus with real Salt. These cases need none.

func testEnv() jinja.Env {
	files := map[string]string{
		"layout": "<{% block body %}base{% endblock %}>", "part": "[{{ name }}]", "self": "{% include 'self' %}",
		"lib": "{% set port = 80 %}{% macro twice(x) %}{{ x }}{{ x }}{% endmacro %}", "data.yaml": "a: [1, {{ 1 + 1 }}]", "broken": "\n{{ nope }}",
	}
	return jinja.Env{
		Vars: value.NewMap("name", "web", "ports", []any{int64(443), int64(80)}, "pillar", value.NewMap("z", 1, "a", nil)),
		Load: func(path string) (string, error) {
			if text, found := files[path]; found {
				return text, nil
			}
			return "", fs.ErrNotExist
		},
		Salt: func(name string) (jinja.Func, bool) {
			return func(args []any, kwargs *value.Map) (any, error) { return []any{args, kwargs}, nil }, name == "test.arg"
		},
		Cache: jinja.NewCache(),
	}
}

func TestTemplatesRenderAsInSalt(t *testing.T) {
	env := testEnv()
	for _, c := range []struct{ template, want string }{
		{"{{ 7 // 2 }} {{ -7 % 3 }} {{ 1 / 2 }} {{ 2 ** 10 }} {{ 1.0 }} {{ 1 < 2 < 2 }}", "3 2 0.5 1024 1.0 False"},
		{"{{ pillar }} {{ (1,) }} {{ [true, 'it\\'s'] }}", `{'z': 1, 'a': None} (1,) [True, "it's"]`},
		{"{{ name[::-1] }} {{ ports[-1] }} {{ pillar.get('q', 5) }} {{ 'a' if pillar.a else 'b' }}", "bew 80 5 b"},
		{"{{ '%s:%03d' % (name, 7) }} {{ '{}-{x}'.format(1, x=2) }} {{ 'a,b'.split(',') }}", "web:007 1-2 ['a', 'b']"},
		{"{{ nope | default('x') }} {{ nope is defined }} {{ name is string }}", "x False True"},
		{"{{ ports | sort | join('+') }} {{ ports | select('even') | list }} {{ ports | sum }}", "80+443 [80] 523"},
		{"{{ pillar | json }} {{ ports | yaml }} {{ ('a: 1' | load_yaml).a }}", `{"a": null, "z": 1} [443, 80] 1`},
		{`{{ 'a=b' | quote }} {{ '' | quote }} {{ "it's" | quote }}`, `a=b '' 'it'"'"'s'`},
		{`{{ 'web12' | regex_replace('([a-z]+)', '\\1-') }}`, "web-12"},
		{"{% for k, v in pillar.items() if v %}{{ loop.index }}{{ k }}{% endfor %}{% for x in [] %}{% else %}!{% endfor %}", "1z!"},
		{"{% set a = 1 %}{% set n = namespace(a=1) %}{% for p in ports %}{% set a = p %}{% set n.a = p %}{% endfor %}{{ a }} {{ n.a }}", "1 80"},
		{"{% do ports.append(1) %}{% do pillar.update(z=2) %}{{ ports }} {{ pillar.z }}", "[443, 80, 1] 2"},
		{"{% macro m(a, b=2) %}{{ a }}{{ b }}{{ caller() }}{% endmacro %}{% call m(1) %}3{% endcall %}", "123"},
		{"{% extends 'layout' %}{% block body %}{{ super() }}!{% endblock %}", "<base!>"},
		{"{% include 'part' %}{% include 'nope' ignore missing %}", "[web]"},
		{"{% from 'lib' import twice, port %}{% import_yaml 'data.yaml' as d %}{{ twice(port) }} {{ d.a }}", "8080 [1, 2]"},
		{"{{ salt['test.arg'](1, k=name) }} {{ salt.test.arg() }}", "[[1], {'k': 'web'}] [[], {}]"},
		{"a {#- b #} {%- raw %}{{ c }}{% endraw -%} d\n", "a{{ c }}d\n"},
		{"#jinja2: {\"trim_blocks\": true}\n{% if 1 %}\na{% endif %}", "a"},
	} {
		// The second render is from the cache, and would show what the first changed.
		for range 2 {
			if got, err := jinja.Render(t.Context(), "t", c.template, env); got != c.want || err != nil {
				t.Errorf("%s\n got %q, %v\nwant %q", c.template, got, err, c.want)
			}
		}
	}
}

func TestAnErrorNamesItsCauseAndPlace(t *testing.T) {
	const tooDeep, tooLarge = "macros and templates nest deeper than 250", "MiB of text and data"
	for _, c := range []struct{ template, want string }{
		{"a\n{{ nope }}", "'nope' is undefined; line 2 of t"},
		{"{% include 'broken' %}", "'nope' is undefined; line 2 of broken"},
		{"{% include 'nope' %}", "TemplateNotFound: nope"},
		{"\n\n{% if 1 %}{% endfor %}", "unknown tag 'endfor'; line 3 of t"},
		{"{{ 'a' | wordwrap }}", "'wordwrap' is supported"},
		{"{{ salt['cmd.run']('true') }}", "salt has no function 'cmd.run' here"},
		{"#jinja2: {\"variable_start_string\": \"<<\"}\n", "variable_start_string is not supported"},
		{"{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}", tooDeep},
		{"{% include 'self' %}", tooDeep},
		{"{% extends 'self' %}", tooDeep},
		{"{% for x in [1] recursive %}{{ loop([1]) }}{% endfor %}", tooDeep},
		{"{% set n = namespace(g=[1]) %}{% for i in range(999) %}{% set n.g = n.g | select %}{% endfor %}{{ n.g | list }}", tooDeep},
		{"{{ " + strings.Repeat("(", 5000) + strings.Repeat(")", 5000) + " }}", "deeper than 500"},
		{"{{ 1" + strings.Repeat("+1", 5000) + " }}", "deeper than 500"},
		{strings.Repeat("{% if 1 %}", 5000), "deeper than 500"},
		{"{% set l = [] %}{% do l.append(l) %}{{ l }}", "contains itself"},
		{"{% set d = {} %}{% do d.update(d=d) %}{{ d | yaml }}", "contains itself"},
		{"{{ 'a' * 10**12 }}", tooLarge},
		{"{{ [1] * 10**9 }}", tooLarge},
		{"{{ '%999999999999s' % 1 }}", tooLarge},
		{"{{ 'a' | center(10**12) }}", tooLarge},
		{"{{ ('a' * 10**5).replace('a', 'b' * 10**5) }}", tooLarge},
		{"{{ 9 ** 999999999 }}", "beyond 64 bits"},
		{"{{ range(10**9) }}", "Range too big"},
	} {
		text, err := jinja.Render(t.Context(), "t", c.template, testEnv())
		if _, ok := errors.AsType[*jinja.Error](err); !ok || text != "" || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.120q: got %.300v, want %q", c.template, err, c.want)
		}
	}
}

func TestCancellingEndsARender(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	const endless = "{% set r = range(10**5) %}{% for a in r %}{% for b in r %}{% endfor %}{% endfor %}"
	if _, err := jinja.Render(ctx, "t", endless, jinja.Env{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
