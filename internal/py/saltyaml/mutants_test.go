//go:build long

package saltyaml_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"brine/internal/salt/realsalt/salttest"
)

func TestSaltAgreesOnEveryMutantThatLoads(t *testing.T) {
	// Integers beyond 64 bits are text here.
	cases := slices.DeleteFunc(salttest.Corpus(t, "testdata/documents.txt"), func(text string) bool { return strings.Contains(text, "92233720") })
	pieces := strings.Split(" ~\n~\n  ~\t~\r\n~: ~:~- ~-~?~? ~,~[~]~{~}~'~\"~\\~#~ #~|~>~&a ~*a~!~0~1~.~_~e~---~<<: ", "~")
	var questions [][]string
	for _, text := range salttest.Mutants(cases, regexp.MustCompile(`(?s).`), pieces, 20_000) {
		// yaml.v3 lets a tab indent a comment that follows another, and Salt does not.
		if !strings.Contains(text, "\t#") {
			questions = append(questions, []string{"load", text})
		}
	}
	compared, refused := 0, 0
	for i, salt := range salttest.Ask(t, "testdata/oracle.py", questions) {
		got, err := ours("load", questions[i][1])
		switch {
		case err == nil && got != salt.Text:
			t.Errorf("%q\nbrine: %s\n salt: %s %.120q", questions[i][1], got, salt.Text, salt.Error)
		case err == nil:
			compared++
		case salt.Error == "":
			refused++
		}
	}
	if t.Logf("%d read alike, %d refused by brine alone", compared, refused); compared < 10*refused || compared == 0 {
		t.Error("too few were read")
	}
}
