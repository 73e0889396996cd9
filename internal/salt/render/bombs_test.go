//go:build long && linux && !race

package render_test

import (
	"runtime/debug"
	"strings"
	"syscall"
	"testing"
)

func TestBombsAreRefusedWithinAGibibyte(t *testing.T) {
	const (
		tooLarge, tooLong = "MiB of text and data", "too much work"
		forever           = "{% set l = [] %}{% set r = range(10**5) %}{% for a in r %}{% for b in r %}BODY{% endfor %}{% endfor %}"
		doubled           = "{% set n = namespace(v=[1]) %}{% for i in range(99) %}{% set n.v = [n.v, n.v] %}{% endfor %}"
		large             = "{% set d = {} %}{% for i in range(9999) %}{% do d.update({i: {}}) %}{% endfor %}"
	)
	repeating := func(body string) string { return strings.Replace(forever, "BODY", body, 1) }
	for name, c := range map[string]refusal{
		"loop":      {endless, tooLong},
		"output":    {repeating(strings.Repeat("x", 1000)), tooLarge},
		"text":      {"{% set n = namespace(v='a') %}{% for i in range(99) %}{% set n.v = n.v ~ n.v %}{% endfor %}", tooLarge},
		"dicts":     {repeating("{% do l.append({1: 2}) %}"), tooLarge},
		"closures":  {repeating("{% macro m() %}{% endmacro %}{% do l.append(m) %}"), tooLarge},
		"joiners":   {repeating("{% do l.append(joiner()) %}"), "the template"},
		"copies":    {large + repeating("{% do l.append(salt['defaults.deepcopy'](d)) %}"), tooLarge},
		"printed":   {doubled + "{{ n.v }}", "the template"},
		"compared":  {doubled + "{{ n.v == n.v }}", tooLong},
		"dumped":    {doubled + "{{ n.v | yaml }}", tooLarge},
		"passed":    {doubled + "{{ salt['pillar.get']('a', n.v) }}", tooLarge},
		"runes":     {"{{ ('a' * 10**8) | reverse | list }}", "the template"},
		"macros":    {"{% macro m(n) %}{% if n %}{{ m(n - 1) }}{{ m(n - 1) }}{% endif %}{% endmacro %}{{ m(99) }}", "the template"},
		"pattern":   {`{{ ('a' * 60 ~ '-!') | regex_match('(\\w+\\s?)+(?<!x)\\1!$') }}`, "simplify it"},
		"tokens":    {strings.Repeat("{{1}}", 3<<20), "words and symbols"},
		"yaml keys": {"{ {{ 'a,' * 999990 }} }", "conflicting ID"},
	} {
		t.Run(name, func(t *testing.T) {
			debug.FreeOSMemory()
			checkRefusals(t, []refusal{c})
			var usage syscall.Rusage
			if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil || usage.Maxrss > 1<<20 {
				t.Errorf("the peak was %d MiB, %v", usage.Maxrss>>10, err)
			}
			t.Logf("so far: a peak of %d MiB, %d s of user time", usage.Maxrss>>10, usage.Utime.Sec)
		})
	}
}
