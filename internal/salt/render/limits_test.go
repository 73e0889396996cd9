package render_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"brine/internal/py/jinja"
	"brine/internal/salt/realsalt/salttest"
	"brine/internal/salt/render"
)

type refusal struct{ text, want string }

func checkRefusals(t *testing.T, cases []refusal) {
	t.Helper()
	host := testHost(t)
	for _, c := range cases {
		if _, err := render.New().Data(t.Context(), host, appSLS(c.text)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.120q: got %.300v, want %q", c.text, err, c.want)
		}
	}
}

func TestErrorsNameTheCauseAndPlace(t *testing.T) {
	checkRefusals(t, []refusal{
		{"a: 1\nb: {{ nope }}", "'nope' is undefined; line 2 of app/init.sls"},
		{"{{ salt['cmd.run']('true') }}", "salt has no function 'cmd.run' here"},
		{"{% include 'nope' %}", "TemplateNotFound: nope"},
		{"#!py\n", `the renderer "py" is not supported`},
		{"#!yaml|gpg\n", `the renderer "yaml|gpg" is not supported`},
		{"{% for i in 'ab' %}k: 1\n{% endfor %}", "app/init.sls:2: found conflicting ID 'k'"},
	})
}

func TestLimitsAreNamed(t *testing.T) {
	checkRefusals(t, []refusal{
		{"{% set d = {} %}{% do salt['defaults.merge'](d, {'k': [d]}) %}", "contain itself"},
		{"{{ 'a' * 17 * 2**20 }}", "larger than the limit of 16 MiB"},
		{"#!jinja|json\n[{{ '0,' * 2**20 }}0]", "more than 1000000 values"},
		{"#!json\n" + strings.Repeat("[", 5000), "deeper than 200"},
	})
}

const endless = "{% set r = range(10**5) %}{% for a in r %}{% for b in r %}{% endfor %}{% endfor %}"

func TestCancellingEndsARender(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := render.New().Text(ctx, render.Host{}, appSLS(endless)); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

// A template may fail, but never by a bug of brine's, and it renders alike from the cache.
func FuzzTemplate(f *testing.F) {
	for _, text := range slices.Concat(salttest.Corpus(f, "testdata/same.txt"), salttest.Corpus(f, "testdata/failing.txt")) {
		f.Add(text)
	}
	host := testHost(f)
	f.Fuzz(func(t *testing.T, text string) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		renderer := render.New()
		first, err := renderer.Text(ctx, host, appSLS(text))
		if err != nil {
			if _, ok := errors.AsType[*jinja.Error](err); !ok || strings.Contains(err.Error(), "internal fault: runtime") {
				t.Fatal(err)
			}
			return
		}
		if second, err := renderer.Text(ctx, host, appSLS(text)); second != first && ctx.Err() == nil {
			t.Fatalf("got %q, then %q, %v", first, second, err)
		}
	})
}
