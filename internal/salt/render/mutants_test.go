//go:build long

package render_test

import (
	"regexp"
	"strings"
	"testing"

	"brine/internal/salt/realsalt/salttest"
	"brine/internal/salt/render"
)

func TestSaltAgreesOnEveryMutantThatRenders(t *testing.T) {
	var cases []string
	for _, text := range salttest.Corpus(t, "testdata/same.txt") {
		if strings.Contains(text, "{%") {
			cases = append(cases, text)
		} else {
			cases = append(cases, regexp.MustCompile(`\{\{ .*? \}\}`).FindAllString(text, -1)...)
		}
	}
	pieces := strings.Split("0;1;-1;2.5;none;true;false;'';'a';'1';' ';[];[1];{};(1,2);nope;pillar.order;-; not ;|list;|string;|first;|json", ";")
	host, renderer := testHost(t), render.New()
	var templates, texts []string
	for _, template := range salttest.Mutants(cases, regexp.MustCompile(`(?s)'[^']*'|[\w.]+|.`), pieces, 15_000) {
		if text, err := renderer.Text(t.Context(), host, appSLS(template)); err == nil && text != template {
			templates, texts = append(templates, template), append(texts, text)
		} else if err != nil && strings.Contains(err.Error(), "internal fault") {
			t.Errorf("%q: %v", template, err)
		}
	}
	for i, salt := range salttest.Ask(t, "testdata/oracle.py", templates) {
		if salt.Error != "" || salt.Text != texts[i] {
			t.Errorf("%q\nbrine: %q\n salt: %q %.120q", templates[i], texts[i], salt.Text, salt.Error)
		}
	}
	t.Logf("%d compared", len(templates))
}
